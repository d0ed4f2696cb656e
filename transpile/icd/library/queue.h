// Queues, and the commands in them. Every command is an event, whether or not the application asks.
//
// A command is pending until all that it waits for has ended, or stands before it on the GPU. Then
// it is started: on the CPU it runs, and on a GPU it is put on the queue's stream and is in flight.
// The thread that enqueues starts what it can without waiting, and a crew of ours does the rest.
#pragma once

#include "memory.h"

typedef void (*event_call)(cl_event, cl_int status, void *data);

// Part of a memory object that a command reads or writes.
typedef struct {
    cl_mem memory;  // held
    size_t start, bytes;
    bool writes;
    size_t argument;  // of a launch: its position
} use;

typedef struct {
    cl_event first, last;
} event_list;

enum { QUEUED, SUBMITTED, STARTED, ENDED };

struct event {
    object base;
    cl_command_queue queue;  // held; NULL for a user event
    size_t number;  // in its queue, from 1
    cl_uint type;
    cl_int status;
    cl_ulong times[4];
    struct event_callback *callbacks;
    bool has_dependents;  // a command has it in its wait list
    bool watched;  // its end must be noticed, though nobody may ask
    bool in_flight;
    void *markers[2];  // on a GPU: before it, if it is timed, and after it
    cl_event next;

    // Until it ends.
    cl_int (*run)(cl_event);  // without the lock; NULL for a command that only orders others
    bool follows_all, precedes_all;  // in a queue that is out of order
    bool stalls;  // a GPU's driver makes the thread that starts it wait
    size_t wait_count, use_count;
    cl_event *waits;  // held
    use *uses, two_uses[2];
    void *kept;  // an object that it holds
    void *data;  // freed
    box box;
    size_t pattern_length;  // of a fill, whose `data` is the pattern
};

struct queue {
    object base;
    cl_device_id device;
    cl_bitfield properties;
    cl_ulong property_list[3];
    size_t property_count;
    void *stream;
    event_list pending, flying;
    cl_event starting;  // the one command that a thread is starting now
    cl_event last_timed;  // held while later ones are in flight: their times follow from its own
    size_t enqueued, watched;  // so far; and of those in flight
    bool summoned;
    bool has_printed;  // a kernel that calls printf has been enqueued
    cl_int failure;  // of a command, until a call that waits has returned it
    cl_command_queue next, next_summoned;
};

// The last three parameters of every clEnqueue function.
#define EVENTS cl_uint wait_count, const cl_event *waits, cl_event *event

// scheduler.c. All need the lock, and those that may wait release it meanwhile.
extern cl_command_queue all_queues;
cl_int submit(cl_event command, bool blocking, cl_event *event);  // takes over the caller's hold
void end_command(cl_event, cl_int status);
void watch(cl_event);
void watch_context(cl_context);
bool advance_gpus(void);  // waits for some command of a GPU to move on, if any can
void poll_event(cl_event);
void wait_for(cl_event);
bool has_startable(cl_command_queue);  // or starting
void await_progress(void);
void note_progress(void);
cl_int finish(cl_command_queue);
void forget_threads(void);  // in the child of a fork

// event.c
void call_back(cl_event);  // those that its status has made due
void await_callbacks(void);
void forget_callback_thread(void);
cl_int check_events(cl_context, cl_uint count, const cl_event *events);

// command.c. A command is made, told what it uses, and then enqueued; each step passes on a
// failure.
typedef struct {
    cl_event command;
    cl_int code;
} draft;
draft draft_command(cl_command_queue, cl_uint type, cl_uint wait_count, const cl_event *waits);
char *add_use(
    draft *, cl_mem, size_t start, size_t bytes, bool writes);  // where it is on the device
void expect_uses(draft *, size_t count);  // before more than two are added
void add_data(draft *, const void *bytes, size_t size);
cl_int enqueue(draft, cl_int (*run)(cl_event), bool blocking, cl_event *event);
cl_int check_operand(cl_command_queue, cl_mem, bool image);  // both handles, and their context
