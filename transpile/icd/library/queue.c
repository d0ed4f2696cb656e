// Making and querying command queues.

#include "queue.h"

static const cl_bitfield host_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

static void destroy(void *self)
{
    cl_command_queue queue = self;
    if (queue->stream)
        close_stream(queue->device, queue->stream);
    LOCKED;
    cl_command_queue *link = &all_queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
}

static cl_command_queue make_queue(cl_context context, cl_device_id device, cl_bitfield properties,
    const cl_ulong *list, size_t list_count, cl_int *error)
{
    LOCKED;
    if (!is(context, CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    if (!has_device(context, device))
        return refuse(error, CL_INVALID_DEVICE);
    if (properties & ~host_properties) {
        bool on_device = properties & CL_QUEUE_ON_DEVICE
            && properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
            && !(properties & ~(host_properties | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT));
        return refuse(error, on_device && list ? CL_INVALID_QUEUE_PROPERTIES : CL_INVALID_VALUE);
    }
    cl_command_queue queue = create(QUEUE, sizeof *queue, context, destroy);
    if (!queue)
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    queue->device = device;
    queue->properties = properties;
    for (; queue->property_count < list_count; queue->property_count++)
        queue->property_list[queue->property_count] = list[queue->property_count];
    queue->next = all_queues, all_queues = queue;
    cl_int code = device->gpu ? open_stream(device, &queue->stream) : CL_SUCCESS;
    if (code) {
        report(context, code);
        disown(queue), drop(queue);
    }
    return give(code ? NULL : queue, error, code);
}

API cl_command_queue clCreateCommandQueue(
    cl_context context, cl_device_id device, cl_bitfield properties, cl_int *error)
{
    return make_queue(context, device, properties, NULL, 0, error);
}

API cl_command_queue clCreateCommandQueueWithProperties(
    cl_context context, cl_device_id device, const cl_ulong *list, cl_int *error)
{
    const cl_bitfield invalid = ~(cl_bitfield)0;
    cl_bitfield properties = 0;
    size_t count = 0;
    bool seen = false, sized = false;
    for (; list && list[count] && properties != invalid; count += 2) {
        sized |= list[count] == CL_QUEUE_SIZE;
        if (list[count] != CL_QUEUE_SIZE) {
            properties = list[count] == CL_QUEUE_PROPERTIES && !seen ? list[count + 1] : invalid;
            seen = true;
        }
    }
    if (sized && !(properties & CL_QUEUE_ON_DEVICE))
        properties = invalid;
    return make_queue(context, device, properties, list, list ? count + 1 : 0, error);
}

API cl_int clRetainCommandQueue(cl_command_queue queue)
{
    return retain(queue, QUEUE, CL_INVALID_COMMAND_QUEUE);
}

API cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    {
        LOCKED;
        if (is(queue, QUEUE) && queue->base.references == 1)
            watch_context(queue->base.context);  // nobody else will see its commands end
    }
    return release(queue, QUEUE, CL_INVALID_COMMAND_QUEUE);
}

API cl_int clGetCommandQueueInfo(cl_command_queue queue, QUERY)
{
    LOCKED;
    if (!is(queue, QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    switch (name) {
        ROW(CL_QUEUE_CONTEXT, cl_context, queue->base.context);
        ROW(CL_QUEUE_DEVICE, cl_device_id, queue->device);
        ROW(CL_QUEUE_REFERENCE_COUNT, cl_uint, queue->base.references);
        ROW(CL_QUEUE_PROPERTIES, cl_bitfield, queue->properties);
        LIST(CL_QUEUE_PROPERTIES_ARRAY, queue->property_list, queue->property_count);
        ROW(CL_QUEUE_DEVICE_DEFAULT, cl_command_queue, NULL);
    default:
        return name == CL_QUEUE_SIZE ? CL_INVALID_COMMAND_QUEUE : CL_INVALID_VALUE;
    }
}

// Commands start as soon as they can, so there is nothing to flush.
API cl_int clFlush(cl_command_queue queue)
{
    LOCKED;
    return is(queue, QUEUE) ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

API cl_int clFinish(cl_command_queue queue)
{
    LOCKED;
    return is(queue, QUEUE) ? finish(queue) : CL_INVALID_COMMAND_QUEUE;
}
