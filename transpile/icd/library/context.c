#include "context.h"

#include <stdio.h>

bool has_device(cl_context context, cl_device_id device)
{
    for (cl_uint k = 0; k < context->device_count; k++)
        if (is_same_device(context->devices[k], device))
            return true;
    return false;
}

cl_device_id first_gpu(cl_context context)
{
    for (cl_uint k = 0; k < context->device_count; k++)
        if (context->devices[k]->gpu)
            return context->devices[k];
    return NULL;
}

cl_int report(cl_context context, cl_int code)
{
    char text[sizeof last_failure + 16];
    snprintf(text, sizeof text, "cl2cuda: %s", last_failure);
    if (!last_failure[0])
        return code;
    last_failure[0] = 0;
    unlock();
    if (context->notify)
        context->notify(text, NULL, 0, context->notify_data);
    else
        fprintf(stderr, "%s\n", text);
    lock();
    return code;
}

static cl_int read_properties(struct context *context, const intptr_t *given)
{
    size_t count = 0;
    for (; given && given[count]; count += 2) {
        intptr_t name = given[count], value = given[count + 1];
        if ((count && name == given[0]) || count == COUNT(context->properties) - 1)
            return CL_INVALID_PROPERTY;
        if (name == CL_CONTEXT_PLATFORM && value != (intptr_t)the_platform)
            return CL_INVALID_PLATFORM;
        if (name != CL_CONTEXT_PLATFORM
            && (name != CL_CONTEXT_INTEROP_USER_SYNC || value & ~(intptr_t)1))
            return CL_INVALID_PROPERTY;
    }
    context->property_count = given ? count + 1 : 0;
    for (size_t k = 0; k < count; k++)
        context->properties[k] = given[k];
    return CL_SUCCESS;
}

API cl_context clCreateContext(const intptr_t *properties, cl_uint count,
    const cl_device_id *devices, notifier notify, void *data, cl_int *error)
{
    struct context wanted = {.notify = notify, .notify_data = data};
    cl_int code = is_platform(NULL) ? read_properties(&wanted, properties) : CL_INVALID_PLATFORM;
    if (!code && (!count || !devices || (data && !notify)))
        code = CL_INVALID_VALUE;
    LOCKED;
    for (cl_uint k = 0; !code && k < count; k++) {
        if (!is(devices[k], DEVICE))
            code = CL_INVALID_DEVICE;
        else if (!has_device(&wanted, devices[k]))
            wanted.devices[wanted.device_count++] = devices[k];
    }
    for (cl_uint k = 0; !code && k < wanted.device_count; k++)
        if ((code = wanted.devices[k]->backend->open(wanted.devices[k])))
            report(&wanted, code);
    cl_context context = code ? NULL : create(CONTEXT, sizeof *context, NULL, say_farewell);
    if (!context)
        return refuse(error, code ? code : CL_OUT_OF_HOST_MEMORY);
    wanted.base = context->base;
    *context = wanted;
    return give(context, error, CL_SUCCESS);
}

API cl_context clCreateContextFromType(
    const intptr_t *properties, cl_device_type type, notifier notify, void *data, cl_int *error)
{
    struct context unused;
    cl_device_id devices[MOST_DEVICES];
    cl_uint count = 0;
    cl_int code = is_platform(NULL) ? read_properties(&unused, properties) : CL_INVALID_PLATFORM;
    if (!code)
        code = data && !notify ? CL_INVALID_VALUE : find_devices(type, devices, &count);
    return code ? refuse(error, code)
                : clCreateContext(properties, count, devices, notify, data, error);
}

API cl_int clRetainContext(cl_context context)
{
    return retain(context, CONTEXT, CL_INVALID_CONTEXT);
}

API cl_int clReleaseContext(cl_context context)
{
    return release(context, CONTEXT, CL_INVALID_CONTEXT);
}

API cl_int clSetContextDestructorCallback(cl_context context, farewell call, void *data)
{
    return add_farewell(context, CONTEXT, CL_INVALID_CONTEXT, call, data);
}

API cl_int clGetContextInfo(cl_context context, QUERY)
{
    LOCKED;
    if (!is(context, CONTEXT))
        return CL_INVALID_CONTEXT;
    switch (name) {
        ROW(CL_CONTEXT_REFERENCE_COUNT, cl_uint, context->base.references);
        ROW(CL_CONTEXT_NUM_DEVICES, cl_uint, context->device_count);
        LIST(CL_CONTEXT_DEVICES, context->devices, context->device_count);
        LIST(CL_CONTEXT_PROPERTIES, context->properties, context->property_count);
    default:
        return CL_INVALID_VALUE;
    }
}
