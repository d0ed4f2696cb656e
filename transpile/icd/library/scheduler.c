// Takes commands from pending, through starting and in flight, to ended. queue.h has the terms.

#include <stdio.h>

#include "capture.h"

// One in so many commands has a marker in any case, so that what has ended can be freed.
enum { MOST_UNMARKED = 256 };

// Threads that serve queues. The CPU has one, whose kernels take every core. The GPUs have as many
// as their queues need at once, since each may wait for its stream.
typedef struct {
    pthread_cond_t called;
    size_t threads, idle, waiting;
    news calls;
    cl_command_queue first, last;
} crew;

cl_command_queue all_queues;
static crew crews[2] = {{.called = PTHREAD_COND_INITIALIZER}, {.called = PTHREAD_COND_INITIALIZER}};
static const crew *const CPU_CREW = &crews[0];
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static size_t sleepers;
static news endings;  // of commands

static void summon(cl_command_queue queue);

static void append(event_list *list, cl_event event)
{
    *(list->first ? &list->last->next : &list->first) = event;
    list->last = event;
}

static void take_out(event_list *list, cl_event event)
{
    cl_event before = NULL, *link = &list->first;
    for (; *link != event; link = &before->next)
        before = *link;
    *link = event->next, event->next = NULL;
    if (list->last == event)
        list->last = before;
}

static bool is_timed(cl_command_queue queue)
{
    return queue->properties & CL_QUEUE_PROFILING_ENABLE;
}

// Whether a stream can wait for `earlier` by itself. Times are only right if the host waits.
static bool can_follow(cl_command_queue queue, cl_event earlier)
{
    return earlier->in_flight
        && (earlier->queue == queue
            || (earlier->markers[1] && earlier->queue->device == queue->device
                && !is_timed(queue)));
}

static bool is_ready(cl_event command)
{
    bool ready = true;
    for (size_t k = 0; k < command->wait_count; k++) {
        cl_event earlier = command->waits[k];
        if (earlier->status < 0)
            return true;  // to fail
        if (earlier->status != CL_COMPLETE && !can_follow(command->queue, earlier)) {
            ready = false;
            if (earlier->in_flight)
                watch(earlier);
        }
    }
    return ready;
}

static cl_event next_ready(cl_command_queue queue)
{
    bool in_order = !(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (cl_event each = queue->starting ? NULL : queue->pending.first; each; each = each->next) {
        if ((each == queue->pending.first || !each->follows_all) && is_ready(each))
            return each;
        if (in_order || each->precedes_all)
            break;
    }
    return NULL;
}

void note_progress(void)
{
    if (sleepers)
        pthread_cond_broadcast(&progress);
}

static void announce(cl_event event)
{
    call_back(event);
    note_progress();
    for (cl_command_queue each = event->has_dependents ? all_queues : NULL; each; each = each->next)
        if (each->pending.first && each->base.context == event->base.context)
            summon(each);
}

// Once it is submitted, and again once it has ended, as another queue may have read meanwhile.
static void note_writes(cl_event command)
{
    for (size_t k = 0; k < command->use_count; k++)
        if (command->uses[k].writes)
            note_write(command->uses[k].memory);
}

void end_command(cl_event command, cl_int status)
{
    note_writes(command);
    while (command->wait_count)
        drop(command->waits[--command->wait_count]);
    while (command->use_count)
        drop(command->uses[--command->use_count].memory);
    if (command->uses != command->two_uses)
        free(command->uses);
    free(command->waits);
    free(command->data);
    drop(command->kept);
    command->status = status;
    post_news(&endings);
    announce(command);
    drop(command);
}

static cl_int carry_out(cl_event command, void **followed, size_t follow_count, bool marked)
{
    cl_command_queue queue = command->queue;
    cl_device_id device = queue->device;
    cl_int code = CL_SUCCESS;
    for (size_t k = 0; !code && k < follow_count; k++)
        code = follow_marker(device, queue->stream, followed[k]);
    for (size_t k = 0; !code && k < command->use_count; k++) {
        const use *own = &command->uses[k];
        code = make_current(own->memory, device, own->start, own->bytes, own->writes);
    }
    if (!code && device->gpu && is_timed(queue))
        code = place_marker(device, queue->stream, true, &command->markers[0]);
    if (!code && command->run)
        code = is_captured(command) ? run_captured(command) : command->run(command);
    note_writes(command);
    if (!code && device->gpu && marked)
        code = place_marker(device, queue->stream, is_timed(queue), &command->markers[1]);
    return code;
}

static void note_failure(cl_command_queue queue, cl_int code)
{
    queue->failure = queue->failure ? queue->failure : code;
    report(queue->base.context, code);
}

static void start(cl_event command)
{
    cl_command_queue queue = command->queue;
    take_out(&queue->pending, command);
    void **followed = command->wait_count ? malloc(command->wait_count * sizeof *followed) : NULL;
    size_t follow_count = 0;
    cl_int code = command->wait_count && !followed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
    for (size_t k = 0; !code && k < command->wait_count; k++) {
        cl_event earlier = command->waits[k];
        if (earlier->status < 0)
            code = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        else if (earlier->in_flight && earlier->queue != queue)
            followed[follow_count++] = earlier->markers[1];
    }
    if (!code) {
        // Whoever may wait for it alone, in its own thread or in another stream, needs its marker.
        bool marked = command->base.references || command->has_dependents || command->watched
            || is_timed(queue) || command->number % MOST_UNMARKED == 0;
        queue->starting = command;
        command->status = queue->device->gpu ? CL_SUBMITTED : CL_RUNNING;
        if (is_timed(queue))
            command->times[SUBMITTED] = command->times[STARTED] = nanoseconds();
        call_back(command);
        unlock();
        code = carry_out(command, followed, follow_count, marked);
        lock();
        if (code)
            note_failure(queue, code);
        queue->starting = NULL;
    }
    free(followed);
    if (code || !queue->device->gpu) {
        command->times[ENDED] = is_timed(queue) ? nanoseconds() : 0;
        end_command(command, code);
        return;
    }
    command->in_flight = true;
    command->times[STARTED] = is_timed(queue) ? nanoseconds() : 0;
    append(&queue->flying, command);
    if (command->watched) {
        queue->watched++;
        summon(queue);
    }
    announce(command);
}

// A GPU gives only the time between two markers, and as a float. So each command's start follows
// from the end of the one before it, or from the host's clock if the stream was idle.
static void set_times(cl_command_queue queue, cl_event command)
{
    cl_event before = queue->last_timed;
    cl_ulong *times = command->times;
    cl_ulong lasted = between_markers(queue->device, command->markers[0], command->markers[1]);
    cl_ulong start = cl2cuda_min(times[STARTED], nanoseconds() - lasted);
    if (before)
        start = before->times[ENDED]
            + between_markers(queue->device, before->markers[1], command->markers[0]);
    times[STARTED] = start > times[SUBMITTED] ? start : times[SUBMITTED];
    times[ENDED] = times[STARTED] + lasted;
    queue->last_timed = queue->flying.first ? hold(command) : NULL;
    drop(before);
}

// Ends the commands in flight up to `last`, if the GPU has got that far or, with `wait`, when it
// has.
static void land(cl_event last, bool wait)
{
    cl_command_queue queue = last->queue;
    void *marker = last->markers[1];
    if (!marker && !wait)
        return;
    bool has_printed = queue->has_printed;
    hold(last);
    unlock();
    cl_int code = marker ? reach_marker(queue->device, marker, wait)
                         : finish_stream(queue->device, queue->stream);
    if (!code && !wait && has_printed)  // only a wait empties CUDA's buffer
        code = reach_marker(queue->device, marker, true);
    lock();
    if (code < 0 && last->in_flight)
        note_failure(queue, code);
    while (code <= 0 && last->in_flight) {
        cl_event command = queue->flying.first;
        take_out(&queue->flying, command);
        command->in_flight = false;
        queue->watched -= command->watched;
        if (is_timed(queue))
            set_times(queue, command);
        if (queue->has_printed)
            fflush(stdout);
        end_command(command, code);
    }
    drop(last);
}

static cl_event first_watched(cl_command_queue queue)
{
    cl_event found = queue->watched ? queue->flying.first : NULL;
    while (found && !found->watched)
        found = found->next;
    return found;
}

static void *serve(void *own)
{
    crew *crew = own;
    lock();
    for (;;) {
        crew->idle++;
        if (!crew->first && crew == CPU_CREW)
            linger(&crew->calls);
        while (!crew->first)
            await(&crew->called);
        cl_command_queue queue = crew->first;
        crew->first = queue->next_summoned;
        crew->idle--, crew->waiting--;
        cl_event next = next_ready(queue);
        if (next)
            start(next);
        else if ((next = first_watched(queue)))
            land(next, true);
        queue->summoned = false;
        if (next_ready(queue) || queue->watched) {
            crew->idle++;  // this thread is about to be
            summon(queue);
            crew->idle--;
        }
        drop(queue);
    }
    return NULL;
}

static void summon(cl_command_queue queue)
{
    crew *crew = &crews[queue->device->gpu != NULL];
    if (queue->summoned)
        return;
    queue->summoned = true;
    queue->next_summoned = NULL;
    *(crew->first ? &crew->last->next_summoned : &crew->first) = hold(queue);
    crew->last = queue;
    post_news(&crew->calls);
    if (++crew->waiting <= crew->idle)
        pthread_cond_signal(&crew->called);
    else if (!crew->threads || queue->device->gpu)
        crew->threads += start_thread(serve, crew);
}

void watch(cl_event event)
{
    if (event->watched || !event->queue || event->status <= CL_COMPLETE)
        return;
    event->watched = true;
    if (event->in_flight) {
        event->queue->watched++;
        summon(event->queue);
    }
}

void watch_context(cl_context context)
{
    for (cl_command_queue each = all_queues; each; each = each->next) {
        cl_event last = each->pending.first ? each->pending.last
            : each->starting                ? each->starting
                                            : each->flying.last;
        if (last && each->device->gpu && each->base.context == context)
            watch(last);
    }
}

bool advance_gpus(void)
{
    for (cl_command_queue each = all_queues; each; each = each->next) {
        if (each->flying.first) {
            land(each->flying.last, true);
            return true;
        }
    }
    for (cl_command_queue each = all_queues; each; each = each->next) {
        if (each->device->gpu && has_startable(each)) {
            await_progress();
            return true;
        }
    }
    return false;
}

void poll_event(cl_event event)
{
    if (event->in_flight)
        land(event, false);
}

static void abandon(cl_command_queue queue, event_list *list)
{
    while (list->first) {
        cl_event lost = list->first;
        take_out(list, lost);
        lost->in_flight = false;
        queue->failure = CL_OUT_OF_RESOURCES;
        end_command(lost, CL_OUT_OF_RESOURCES);
    }
}

// There is none after a fork, or if starting one has failed.
static bool has_crew(cl_command_queue queue)
{
    crew *crew = &crews[queue->device->gpu != NULL];
    if (!crew->threads) {
        summon(queue);
        crew->threads = crew->threads ? crew->threads : start_thread(serve, crew);
    }
    return crew->threads;
}

bool has_startable(cl_command_queue queue) { return queue->starting || next_ready(queue); }

void await_progress(void)
{
    sleepers++;
    await(&progress);
    sleepers--;
}

// Behind other commands, a thread that spins for it would only take a core from them.
static bool is_next_on_cpu(cl_event event)
{
    cl_command_queue queue = event->queue;
    return event->status > CL_COMPLETE && queue && !queue->device->gpu
        && event == (queue->starting ? queue->starting : queue->pending.first);
}

void wait_for(cl_event event)
{
    if (is_next_on_cpu(event))
        linger(&endings);
    while (event->status > CL_COMPLETE) {
        cl_command_queue queue = event->queue;
        if (event->in_flight) {
            land(event, true);
        } else if (queue && queue->pending.first && !has_crew(queue)) {
            note_failure(queue, fail(CL_OUT_OF_HOST_MEMORY, "cannot start a thread"));
            abandon(queue, &queue->pending);
        } else {
            await_progress();
        }
    }
}

static cl_int take_failure(cl_command_queue queue)
{
    cl_int code = queue->failure;
    queue->failure = CL_SUCCESS;
    return code;
}

// The newest command that has not ended, among those up to a number.
static cl_event newest_unfinished(cl_command_queue queue, size_t number)
{
    if (queue->pending.first && queue->pending.last->number <= number)
        return queue->pending.last;
    if (queue->pending.first && queue->pending.first->number <= number)
        return queue->pending.first;
    if (queue->starting && queue->starting->number <= number)
        return queue->starting;
    for (cl_event each = queue->flying.first; each; each = each->next)
        if (each->number <= number)
            return queue->flying.last;
    return NULL;
}

cl_int finish(cl_command_queue queue)
{
    hold(queue);
    size_t newest = queue->enqueued;  // other threads may go on adding
    for (cl_event next; (next = newest_unfinished(queue, newest)); drop(next))
        wait_for(hold(next));
    if (queue->stream
        && queue->base.context->shared_with_cuda) {  // it may hold work that is not ours
        unlock();
        cl_int code = finish_stream(queue->device, queue->stream);
        lock();
        if (code)
            note_failure(queue, code);
    }
    await_callbacks();
    cl_int code = take_failure(queue);
    drop(queue);
    return code;
}

// Frees what has ended, for a program that seldom waits. The oldest marker is tried first.
static void tidy(cl_command_queue queue)
{
    for (bool landed = true; landed;) {
        cl_event marked = queue->flying.first;
        while (marked && marked->number % MOST_UNMARKED)
            marked = marked->next;
        if (!marked)
            return;
        land(hold(marked), false);
        landed = !marked->in_flight;
        drop(marked);
    }
}

cl_int submit(cl_event command, bool blocking, cl_event *event)
{
    cl_command_queue queue = command->queue;
    for (size_t k = 0; k < command->wait_count; k++)
        command->waits[k]->has_dependents = true;
    command->base.references = event != NULL;
    command->stalls |= is_captured(command);
    command->number = ++queue->enqueued;
    append(&queue->pending, hold(command));

    // Kernels never block, so none of the CPU runs on an application's thread.
    bool at_once =
        queue->device->gpu && (!command->stalls || queue->base.context->shared_with_cuda);
    while (queue->device->gpu && queue->base.context->shared_with_cuda && queue->starting)
        await_progress();
    if ((blocking || at_once || (!command->run && !command->use_count))
        && next_ready(queue) == command)
        start(command);
    if (queue->pending.first)
        summon(queue);
    if (command->number % MOST_UNMARKED == 0)
        tidy(queue);

    cl_int code = CL_SUCCESS;
    if (blocking) {
        wait_for(command);
        code = take_failure(queue);
        code = command->status < 0 ? command->status : code;
    }
    if (event && !code)
        *event = command;
    else
        command->base.references = 0;
    drop(command);
    return code;
}

// The commands that had not ended at a fork are the parent's to run, and fail in the child.
void forget_threads(void)
{
    forget_callback_thread();
    progress = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    sleepers = 0;
    for (size_t k = 0; k < COUNT(crews); k++)
        crews[k] = (crew){.called = PTHREAD_COND_INITIALIZER};
    for (cl_command_queue each = all_queues; each; each = each->next) {
        if (each->starting)
            append(&each->pending, each->starting);
        each->starting = NULL, each->summoned = false, each->watched = 0;
        event_list *lists[] = {&each->flying, &each->pending};
        for (size_t k = 0; k < COUNT(lists); k++) {
            for (cl_event lost = lists[k]->first; lost; lost = lost->next) {
                hold(lost);  // destroying it could call CUDA, or the application
                for (size_t j = 0; j < lost->use_count; j++)
                    hold(lost->uses[j].memory);
                hold(lost->kept);
                lost->callbacks = NULL, lost->has_dependents = false;
            }
            abandon(each, lists[k]);
        }
    }
}
