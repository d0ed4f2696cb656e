// Launch plans: from the cache, or else from the resident compiler, toolchain/worker.py.
// Unless it says otherwise, none of this may be called with the lock.
#pragma once

#include "device.h"

enum { DIGEST = 32, KEY = 2 * DIGEST + 1, MOST_VARIABLES = 8 };

// What icd/install.py has written beside this library.
extern struct settings {
    const char *python, *fingerprint, *package_file, *version, *opencl_version, *extensions,
        *features;
    size_t variable_count;
    const char *variables[MOST_VARIABLES];  // of Python's, as NAME=value
    size_t choice;  // from CL2CUDA_TUNING
} settings;

typedef struct {
    char *data;  // from malloc
    size_t size;
} bytes;

// Translation units in the form that the worker takes: source, options, name and files of each.
typedef struct {
    size_t count;
    bytes all;
} units;

typedef enum { DONE, INVALID, UNAVAILABLE, FAILED, BAD_OPTIONS } outcome;

// A module that is asked for.
typedef struct {
    cl_device_id device;
    const units *program;
    const cl2cuda_outline *outline;
    const char *kernel;  // empty for all
    cl2cuda_facts facts;
    size_t choice;
} wish;

// A module that is compiled in the background.
typedef struct compilation {
    bool started, ended;
    bytes result;  // no data if it failed
    void (*on_end)(struct compilation *);  // called with the lock, on another thread
    void *owner;
    char key[KEY];
    int architecture;
    cl2cuda_writer request;
    cl_ulong start;  // it waits until then
    struct compilation *next;
} compilation;

// Keeps the first string of a reply, in the reply's own memory.
static inline void keep_first(bytes *reply, cl2cuda_string first)
{
    memmove(reply->data, first.data, first.size);
    reply->size = first.size;
}

// cache.c
void sha256(unsigned char digest[DIGEST], const void *data, size_t size);
bytes read_file(const char *path);  // no data if it cannot be read
bool read_settings(void);
cl2cuda_writer start_key(const char *fingerprint);
void write_text(cl2cuda_writer *, const char *text);
void finish_key(char key[KEY], cl2cuda_writer *parts);
bytes fetch(const char *key);
void store(const char *key, bytes payload);  // a failure is forgotten

// worker.c. It frees the request. After DONE, `fields` reads what follows the status in `reply`.
// Otherwise `reply` is the text that says why.
outcome ask_compiler(cl2cuda_writer *request, bytes *reply, cl2cuda_reader *fields);
void stop_compiler(void);
void forget_compiler(void);  // in the child of a fork
// Each thread of jobs.c has a worker in a place of its own.
void start_background_worker(size_t place, int architecture);
bytes ask_in_background(size_t place, int architecture, const cl2cuda_writer *request);
void stop_background_worker(size_t place);  // may hold the lock
// If the process ends while any request is overdue, a worker lingers to fill the cache. These two
// need the lock.
void add_overdue(const cl2cuda_writer *request);
void remove_overdue(void);

// jobs.c. These need the lock. `submit_job` may give NULL, which the next two take.
compilation *submit_job(const wish *, double delay, void (*on_end)(compilation *), void *owner);
void await_job(compilation *);  // until it has ended, or sooner
void free_job(compilation *);
bytes take_result(compilation **);  // and frees it
bool is_background_free(void);  // work that may never be needed would be in nobody's way
void start_early(cl_device_id);  // a worker takes longer to start than to compile
void forget_jobs(void);

// compiler.c. On failure, the message is the text that says why.
bool has_compiler(cl_device_id);
// Adds to a unit the files that it reads. A `partial` program may lack definitions.
outcome get_outline(cl_device_id, units *, bool partial, bytes *message);
outcome get_module(const wish *, bytes *message);
bytes cached_module(const wish *);
bytes cached_winner(const wish *, size_t place);  // of a contest on this model of device
void keep_winner(const wish *, size_t place, bytes message);
void name_module(char key[KEY], const wish *);  // needs the lock
cl2cuda_writer module_request(const wish *);  // may hold the lock
