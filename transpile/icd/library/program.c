// Making and querying programs.

#include <stdio.h>

#include "program.h"

static void destroy_build(void *self)
{
    build *own = self;
    free_variants(own);
    cl2cuda_free_outline(&own->outline);
    free(own->message.data), free(own->units.all.data), free(own->options), free(own->log);
}

build *make_build(cl_context context, cl_device_id device)
{
    build *made = create(BUILD, sizeof *made, context, destroy_build);
    if (made) {
        disown(made);
        made->device = device;
        made->status = CL_BUILD_NONE;
    }
    return made;
}

static void destroy(void *self)
{
    cl_program program = self;
    free(program->source.data);
    LOCKED;
    for (cl_uint k = 0; k < program->device_count; k++)
        drop(program->builds[k]);
}

int position_of(cl_program program, cl_device_id device)
{
    for (cl_uint k = 0; k < program->device_count; k++)
        if (is_same_device(program->devices[k], device))
            return (int)k;
    return -1;
}

bool is_executable(const build *own)
{
    return own && own->status == CL_BUILD_SUCCESS && own->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

build *first_executable(cl_program program)
{
    for (cl_uint k = 0; k < program->device_count; k++)
        if (is_executable(program->builds[k]))
            return program->builds[k];
    return NULL;
}

cl_program make_program(
    cl_context context, cl_uint count, const cl_device_id *devices, cl_int *error)
{
    for (cl_uint k = 0; k < count; k++)
        if (!has_device(context, devices[k]))
            return refuse(error, CL_INVALID_DEVICE);
    cl_program program = create(PROGRAM, sizeof *program, context, destroy);
    if (!program)
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    for (cl_uint k = 0; k < (count ? count : context->device_count); k++) {
        cl_device_id device = count ? devices[k] : context->devices[k];
        if (position_of(program, device) < 0)
            program->devices[program->device_count++] = device;
    }
    return give(program, error, CL_SUCCESS);
}

API cl_program clCreateProgramWithSource(
    cl_context context, cl_uint count, const char **strings, const size_t *lengths, cl_int *error)
{
    LOCKED;
    if (!is(context, CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    cl2cuda_writer text = {NULL, 0, 0, 0};
    cl_int code = count && strings ? CL_SUCCESS : CL_INVALID_VALUE;
    for (cl_uint k = 0; !code && k < count; k++) {
        if (!strings[k])
            code = CL_INVALID_VALUE;
        else  // many programs count the closing zero, or pad with zeros
            cl2cuda_put(&text, strings[k],
                strnlen(strings[k], lengths && lengths[k] ? lengths[k] : SIZE_MAX / 2));
    }
    cl2cuda_put(&text, "", 1);
    if (!code && text.failed)
        code = CL_OUT_OF_HOST_MEMORY;
    cl_program program = code ? refuse(error, code) : make_program(context, 0, NULL, error);
    if (program)
        program->source = (bytes){text.data, text.size - 1};
    else
        free(text.data);
    return program;
}

API cl_int clRetainProgram(cl_program program)
{
    return retain(program, PROGRAM, CL_INVALID_PROGRAM);
}

API cl_int clReleaseProgram(cl_program program)
{
    return release(program, PROGRAM, CL_INVALID_PROGRAM);
}

static cl_int kernel_names(const build *own, size_t size, void *value, size_t *size_ret)
{
    cl2cuda_writer names = {NULL, 0, 0, 0};
    for (size_t k = 0; k < own->outline.kernel_count; k++) {
        cl2cuda_put(&names, ";", k > 0);
        cl2cuda_put(&names, own->outline.kernels[k].name.data, own->outline.kernels[k].name.size);
    }
    cl2cuda_put(&names, "", 1);
    cl_int code = names.failed ? CL_OUT_OF_HOST_MEMORY
                               : answer(size, value, size_ret, names.data, names.size);
    free(names.data);
    return code;
}

static cl_int binaries(cl_program program, size_t size, unsigned char **places, size_t *size_ret)
{
    if (places && size < program->device_count * sizeof *places)
        return CL_INVALID_VALUE;
    for (cl_uint k = 0; places && k < program->device_count; k++)
        if (places[k] && binary_size(program->builds[k]))
            write_binary(program->builds[k], places[k]);
    return answer(0, NULL, size_ret, NULL, program->device_count * sizeof *places);
}

API cl_int clGetProgramInfo(cl_program program, QUERY)
{
    LOCKED;
    if (!is(program, PROGRAM))
        return CL_INVALID_PROGRAM;
    const build *built = first_executable(program);
    if (!built && (name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES))
        return CL_INVALID_PROGRAM_EXECUTABLE;
    size_t sizes[MOST_DEVICES];
    for (cl_uint k = 0; k < program->device_count; k++)
        sizes[k] = binary_size(program->builds[k]);
    switch (name) {
        ROW(CL_PROGRAM_REFERENCE_COUNT, cl_uint, program->base.references);
        ROW(CL_PROGRAM_CONTEXT, cl_context, program->base.context);
        ROW(CL_PROGRAM_NUM_DEVICES, cl_uint, program->device_count);
        LIST(CL_PROGRAM_DEVICES, program->devices, program->device_count);
        TEXT(CL_PROGRAM_SOURCE, program->source.data);
        NONE(CL_PROGRAM_IL);
        LIST(CL_PROGRAM_BINARY_SIZES, sizes, program->device_count);
        ROW(CL_PROGRAM_NUM_KERNELS, size_t, built->outline.kernel_count);
        ROW(CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, cl_bool, CL_FALSE);
        ROW(CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, cl_bool, CL_FALSE);
    case CL_PROGRAM_KERNEL_NAMES:
        return kernel_names(built, size, value, size_ret);
    case CL_PROGRAM_BINARIES:
        return binaries(program, size, value, size_ret);
    default:
        return CL_INVALID_VALUE;
    }
}

API cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, QUERY)
{
    static const build unbuilt = {.status = CL_BUILD_NONE};
    LOCKED;
    if (!is(program, PROGRAM))
        return CL_INVALID_PROGRAM;
    int position = position_of(program, device);
    if (position < 0)
        return CL_INVALID_DEVICE;
    const build *own = program->builds[position] ? program->builds[position] : &unbuilt;
    switch (name) {
        ROW(CL_PROGRAM_BUILD_STATUS, cl_int,
            program->building ? CL_BUILD_IN_PROGRESS : own->status);
        TEXT(CL_PROGRAM_BUILD_OPTIONS, own->options);
        TEXT(CL_PROGRAM_BUILD_LOG, own->log);
        ROW(CL_PROGRAM_BINARY_TYPE, cl_uint, own->type);
        ROW(CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, size_t, own->outline.state_bytes);
    default:
        return CL_INVALID_VALUE;
    }
}
