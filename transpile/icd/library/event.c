// Events: waiting, status, times, user events, and the thread that runs callbacks.

#include <time.h>

#include "queue.h"

struct event_callback {
    cl_event event;  // held once it is due
    cl_int status;
    event_call call;
    void *data;
    struct event_callback *next;
};

// On a thread of their own, callbacks can take their time, and any lock of the application's.
static struct event_callback *due, **last_due = &due;
static pthread_cond_t more_due = PTHREAD_COND_INITIALIZER;
static pthread_cond_t more_done = PTHREAD_COND_INITIALIZER;
static size_t due_count, done_count;
static bool has_thread;
static _Thread_local bool in_callback;

enum { CALLBACK_MILLISECONDS = 100 };

static void *run_callbacks(void *unused)
{
    in_callback = true;
    for (lock();;) {
        while (!due)
            await(&more_due);
        struct event_callback *next = due;
        if (!(due = next->next))
            last_due = &due;
        unlock();
        next->call(next->event, next->status, next->data);
        lock();
        drop(next->event);
        free(next);
        done_count++;
        pthread_cond_broadcast(&more_done);
    }
    return unused;
}

// Programs count on their callbacks having run once they have waited, though OpenCL does not say
// so. The wait is short, for a callback may need a lock that the waiting thread holds.
void await_callbacks(void)
{
    if (done_count == due_count || in_callback)
        return;
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += CALLBACK_MILLISECONDS * 1000000L;
    limit.tv_sec += limit.tv_nsec / 1000000000, limit.tv_nsec %= 1000000000;
    for (size_t wanted = due_count; done_count < wanted && await_until(&more_done, &limit);) {
    }
}

void call_back(cl_event event)
{
    for (cl_int stage = CL_SUBMITTED;
         event->callbacks && stage >= event->status && stage >= CL_COMPLETE; stage--) {
        for (struct event_callback **link = &event->callbacks, *each; (each = *link);) {
            if (each->status != stage) {
                link = &each->next;
                continue;
            }
            *link = each->next, each->next = NULL;
            each->event = hold(event);
            each->status = event->status < 0 ? event->status : stage;
            *last_due = each, last_due = &each->next;
            due_count++;
            has_thread = has_thread || start_thread(run_callbacks, NULL);
            pthread_cond_signal(&more_due);
        }
    }
}

void forget_callback_thread(void)
{
    due = NULL, last_due = &due, has_thread = false, done_count = due_count;
    more_due = more_done = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

cl_int check_events(cl_context context, cl_uint count, const cl_event *events)
{
    for (cl_uint k = 0; k < count; k++) {
        if (!is(events[k], EVENT))
            return CL_INVALID_EVENT;
        if (events[k]->base.context != (context ? context : events[0]->base.context))
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

API cl_int clSetEventCallback(cl_event event, cl_int status, event_call call, void *data)
{
    LOCKED;
    if (!is(event, EVENT))
        return CL_INVALID_EVENT;
    if (!call || status < CL_COMPLETE || status > CL_SUBMITTED)
        return CL_INVALID_VALUE;
    struct event_callback added = {NULL, status, call, data, NULL}, **link = &event->callbacks;
    while (*link)
        link = &(*link)->next;
    if (!(*link = duplicate(&added, sizeof added)))
        return CL_OUT_OF_HOST_MEMORY;
    call_back(event);
    watch(event);
    return CL_SUCCESS;
}

API cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    LOCKED;
    cl_int code = count && events ? check_events(NULL, count, events) : CL_INVALID_VALUE;
    if (code)
        return code;
    for (cl_uint k = 0; k < count; k++)
        hold(events[k]);
    for (cl_uint k = count; k-- > 0;) {  // the last is mostly the latest, and ends all the others
        wait_for(events[k]);
        if (events[k]->queue && events[k]->status == events[k]->queue->failure)
            events[k]->queue->failure = CL_SUCCESS;  // it is reported here
        code = events[k]->status < 0 ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : code;
    }
    await_callbacks();
    for (cl_uint k = 0; k < count; k++)
        drop(events[k]);
    return code;
}

static void destroy_user_event(void *self)
{
    for (struct event_callback *each = ((cl_event)self)->callbacks, *next; each; each = next) {
        next = each->next;
        free(each);
    }
}

API cl_event clCreateUserEvent(cl_context context, cl_int *error)
{
    LOCKED;
    if (!is(context, CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    cl_event event = create(EVENT, sizeof *event, context, destroy_user_event);
    if (!event)
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    event->type = CL_COMMAND_USER;
    event->status = CL_SUBMITTED;
    return give(event, error, CL_SUCCESS);
}

API cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
    LOCKED;
    if (!is(event, EVENT) || event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    if (event->status != CL_SUBMITTED)
        return CL_INVALID_OPERATION;
    end_command(hold(event), status);
    return CL_SUCCESS;
}

API cl_int clRetainEvent(cl_event event) { return retain(event, EVENT, CL_INVALID_EVENT); }

API cl_int clReleaseEvent(cl_event event) { return release(event, EVENT, CL_INVALID_EVENT); }

API cl_int clGetEventInfo(cl_event event, QUERY)
{
    LOCKED;
    if (!is(event, EVENT))
        return CL_INVALID_EVENT;
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS)
        poll_event(event);
    switch (name) {
        ROW(CL_EVENT_COMMAND_QUEUE, cl_command_queue, event->queue);
        ROW(CL_EVENT_CONTEXT, cl_context, event->base.context);
        ROW(CL_EVENT_COMMAND_TYPE, cl_uint, event->type);
        ROW(CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int, event->status);
        ROW(CL_EVENT_REFERENCE_COUNT, cl_uint, event->base.references);
    default:
        return CL_INVALID_VALUE;
    }
}

API cl_int clGetEventProfilingInfo(cl_event event, QUERY)
{
    LOCKED;
    if (!is(event, EVENT))
        return CL_INVALID_EVENT;
    poll_event(event);
    if (!event->queue || !(event->queue->properties & CL_QUEUE_PROFILING_ENABLE)
        || event->status != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    switch (name) {
        ROW(CL_PROFILING_COMMAND_QUEUED, cl_ulong, event->times[QUEUED]);
        ROW(CL_PROFILING_COMMAND_SUBMIT, cl_ulong, event->times[SUBMITTED]);
        ROW(CL_PROFILING_COMMAND_START, cl_ulong, event->times[STARTED]);
        ROW(CL_PROFILING_COMMAND_END, cl_ulong, event->times[ENDED]);
        ROW(CL_PROFILING_COMMAND_COMPLETE, cl_ulong, event->times[ENDED]);
    default:
        return CL_INVALID_VALUE;
    }
}
