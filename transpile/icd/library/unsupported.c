// The functions of features that no device here has. Each gives the error that is specified for
// that.

#include "program.h"

// Their other parameters are not looked at.
#pragma GCC diagnostic ignored "-Wunused-parameter"

static cl_int absent(const void *handle, kind kind, cl_int invalid, cl_int otherwise)
{
    LOCKED;
    return is(handle, kind) ? otherwise : invalid;
}

#define IN_CONTEXT(context) absent(context, CONTEXT, CL_INVALID_CONTEXT, CL_INVALID_OPERATION)
#define IN_QUEUE(queue) absent(queue, QUEUE, CL_INVALID_COMMAND_QUEUE, CL_INVALID_OPERATION)
#define ON_DEVICE(device, code) absent(device, DEVICE, CL_INVALID_DEVICE, code)
#define IN_PROGRAM(program) absent(program, PROGRAM, CL_INVALID_PROGRAM, CL_INVALID_OPERATION)

API cl_int clCreateSubDevices(
    cl_device_id device, const intptr_t *how, cl_uint room, cl_device_id *made, cl_uint *count)
{
    return ON_DEVICE(device, CL_INVALID_VALUE);
}

API cl_int clGetHostTimer(cl_device_id device, cl_ulong *host)
{
    return ON_DEVICE(device, CL_INVALID_OPERATION);
}

API cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *own, cl_ulong *host)
{
    return ON_DEVICE(device, CL_INVALID_OPERATION);
}

API cl_int clSetDefaultDeviceCommandQueue(
    cl_context context, cl_device_id device, cl_command_queue queue)
{
    return IN_CONTEXT(context);
}

API cl_int clSetCommandQueueProperty(
    cl_command_queue queue, cl_bitfield properties, cl_bool enable, cl_bitfield *before)
{
    return IN_QUEUE(queue);
}

API cl_int clEnqueueNativeKernel(cl_command_queue queue, void (*function)(void *), void *arguments,
    size_t size, cl_uint count, const cl_mem *objects, const void **places, EVENTS)
{
    return IN_QUEUE(queue);
}

API cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint size, cl_uint count,
    const intptr_t *properties, cl_int *error)
{
    return refuse(error, IN_CONTEXT(context));
}

API cl_int clGetPipeInfo(cl_mem pipe, QUERY) { return CL_INVALID_MEM_OBJECT; }

API cl_program clCreateProgramWithIL(
    cl_context context, const void *code, size_t size, cl_int *error)
{
    return refuse(error, IN_CONTEXT(context));
}

API cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
    const cl_device_id *devices, const char *names, cl_int *error)
{
    return refuse(error, absent(context, CONTEXT, CL_INVALID_CONTEXT, CL_INVALID_VALUE));
}

API cl_int clSetProgramReleaseCallback(cl_program program, farewell call, void *data)
{
    return IN_PROGRAM(program);
}

API cl_int clSetProgramSpecializationConstant(
    cl_program program, cl_uint id, size_t size, const void *value)
{
    return IN_PROGRAM(program);
}

// OpenGL. No context is made from one of OpenGL's, and no object from its objects.

API cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_uint name, cl_int *error)
{
    return refuse(error, CL_INVALID_CONTEXT);
}

API cl_mem clCreateFromGLRenderbuffer(
    cl_context context, cl_mem_flags flags, cl_uint name, cl_int *error)
{
    return refuse(error, CL_INVALID_CONTEXT);
}

#define FROM_TEXTURE(function) \
    API cl_mem function(cl_context context, cl_mem_flags flags, cl_uint target, cl_int level, \
        cl_uint name, cl_int *error) \
    { \
        return refuse(error, CL_INVALID_CONTEXT); \
    }
FROM_TEXTURE(clCreateFromGLTexture)
FROM_TEXTURE(clCreateFromGLTexture2D)
FROM_TEXTURE(clCreateFromGLTexture3D)

API cl_event clCreateEventFromGLsyncKHR(cl_context context, void *sync, cl_int *error)
{
    return refuse(error, CL_INVALID_CONTEXT);
}

API cl_int clGetGLObjectInfo(cl_mem memory, cl_uint *type, cl_uint *name)
{
    return CL_INVALID_GL_OBJECT;
}

API cl_int clGetGLTextureInfo(cl_mem memory, QUERY) { return CL_INVALID_GL_OBJECT; }

API cl_int clEnqueueAcquireGLObjects(
    cl_command_queue queue, cl_uint count, const cl_mem *objects, EVENTS)
{
    return CL_INVALID_CONTEXT;
}

API cl_int clEnqueueReleaseGLObjects(
    cl_command_queue queue, cl_uint count, const cl_mem *objects, EVENTS)
{
    return CL_INVALID_CONTEXT;
}

API cl_int clGetGLContextInfoKHR(const intptr_t *properties, QUERY) { return CL_INVALID_OPERATION; }
