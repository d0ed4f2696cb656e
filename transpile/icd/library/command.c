// Making a command: its wait list, and the memory that it uses.

#include "queue.h"

static void destroy(void *self)
{
    cl_event event = self;
    bool timed = event->queue->properties & CL_QUEUE_PROFILING_ENABLE;
    for (size_t k = 0; k < COUNT(event->markers); k++)
        if (event->markers[k])
            free_marker(event->queue->device, timed, event->markers[k]);
    LOCKED;
    drop(event->queue);
}

cl_int check_operand(cl_command_queue queue, cl_mem memory, bool image)
{
    if (!is(queue, QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!is(memory, MEMORY) || is_image(memory) != image)
        return CL_INVALID_MEM_OBJECT;
    return memory->base.context == queue->base.context ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

draft draft_command(cl_command_queue queue, cl_uint type, cl_uint wait_count, const cl_event *waits)
{
    if (!is(queue, QUEUE))
        return (draft){NULL, CL_INVALID_COMMAND_QUEUE};
    cl_int code = !wait_count != !waits ? CL_INVALID_EVENT
                                        : check_events(queue->base.context, wait_count, waits);
    if (code)
        return (draft){NULL, code == CL_INVALID_EVENT ? CL_INVALID_EVENT_WAIT_LIST : code};
    cl_event command = create(EVENT, sizeof *command, queue->base.context, destroy);
    if (!command)
        return (draft){NULL, CL_OUT_OF_HOST_MEMORY};
    disown(command);
    command->queue = hold(queue);
    command->type = type;
    command->status = CL_QUEUED;
    command->uses = command->two_uses;
    if (queue->properties & CL_QUEUE_PROFILING_ENABLE)
        command->times[QUEUED] = nanoseconds();
    if (wait_count && !(command->waits = malloc(wait_count * sizeof(cl_event))))
        return (draft){command, CL_OUT_OF_HOST_MEMORY};
    for (; command->wait_count < wait_count; command->wait_count++)
        command->waits[command->wait_count] = hold(waits[command->wait_count]);
    return (draft){command, CL_SUCCESS};
}

char *add_use(draft *made, cl_mem memory, size_t start, size_t bytes, bool writes)
{
    if (made->code)
        return NULL;
    cl_event command = made->command;
    command->uses[command->use_count++] = (use){hold(memory), start, bytes, writes, 0};
    char *address = reserve(memory, command->queue->device);
    if (!address)
        made->code = report(command->base.context, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    return address ? address + start : NULL;
}

void expect_uses(draft *made, size_t count)
{
    if (made->code || count <= COUNT(made->command->two_uses))
        return;
    if (!(made->command->uses = malloc(count * sizeof(use))))
        made->code = CL_OUT_OF_HOST_MEMORY;
}

void add_data(draft *made, const void *bytes, size_t size)
{
    if (!made->code && !(made->command->data = duplicate(bytes, size)))
        made->code = CL_OUT_OF_HOST_MEMORY;
}

cl_int enqueue(draft made, cl_int (*run)(cl_event), bool blocking, cl_event *event)
{
    if (!made.code) {
        made.command->run = run;
        return submit(made.command, blocking, event);
    }
    if (made.command)
        end_command(made.command, made.code);
    return made.code;
}

static cl_int order(cl_command_queue queue, cl_uint type, EVENTS)
{
    LOCKED;
    draft made = draft_command(queue, type, wait_count, waits);
    if (!made.code) {
        made.command->follows_all = !wait_count;
        made.command->precedes_all = type == CL_COMMAND_BARRIER;
    }
    return enqueue(made, NULL, false, event);
}

API cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, EVENTS)
{
    return order(queue, CL_COMMAND_MARKER, wait_count, waits, event);
}

API cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, EVENTS)
{
    return order(queue, CL_COMMAND_BARRIER, wait_count, waits, event);
}

API cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    return event ? order(queue, CL_COMMAND_MARKER, 0, NULL, event) : CL_INVALID_VALUE;
}

API cl_int clEnqueueBarrier(cl_command_queue queue)
{
    return order(queue, CL_COMMAND_BARRIER, 0, NULL, NULL);
}

API cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    cl_int code =
        count && events ? order(queue, CL_COMMAND_BARRIER, count, events, NULL) : CL_INVALID_VALUE;
    return code == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : code;
}
