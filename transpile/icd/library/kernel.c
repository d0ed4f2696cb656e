// Making kernels, and setting their arguments.

#include "program.h"

static void destroy(void *self)
{
    cl_kernel kernel = self;
    free(kernel->arguments), free(kernel->values);
    LOCKED;
    kernel->program->kernel_count--;
    drop(kernel->program);
}

static const cl2cuda_signature *named(const build *own, const char *name)
{
    for (size_t k = 0; k < own->outline.kernel_count; k++)
        if (!strcmp(own->outline.kernels[k].name.data, name))
            return &own->outline.kernels[k];
    return NULL;
}

static bool take_the_same(const cl2cuda_kernel *a, const cl2cuda_kernel *b)
{
    bool same = a->parameter_count == b->parameter_count;
    for (size_t k = 0; same && k < a->parameter_count; k++)
        same = a->parameters[k].kind == b->parameters[k].kind
            && a->parameters[k].size == b->parameters[k].size;
    return same;
}

static cl_kernel make_kernel(cl_program program, const char *name, cl_int *error)
{
    struct kernel wanted = {.program = program};
    bool alike = true;
    for (cl_uint k = 0; k < program->device_count; k++) {
        if (!is_executable(program->builds[k]))
            continue;
        const cl2cuda_signature *own = wanted.signatures[k] = named(program->builds[k], name);
        wanted.signature = wanted.signature ? wanted.signature : own;
        alike = alike && own && take_the_same(&own->kernel, &wanted.signature->kernel);
    }
    if (!wanted.signature || !alike)
        return refuse(
            error, wanted.signature ? CL_INVALID_KERNEL_DEFINITION : CL_INVALID_KERNEL_NAME);

    const cl2cuda_kernel *own = &wanted.signature->kernel;
    wanted.arguments = calloc(own->parameter_count + 1, sizeof *wanted.arguments);
    for (size_t k = 0; wanted.arguments && k < own->parameter_count; k++) {
        wanted.arguments[k].start = wanted.value_bytes;
        wanted.value_bytes += own->parameters[k].size;
    }
    wanted.values = calloc(wanted.value_bytes + 1, 1);
    cl_kernel kernel = wanted.arguments && wanted.values
        ? create(KERNEL, sizeof *kernel, program->base.context, destroy)
        : NULL;
    if (!kernel) {
        free(wanted.arguments), free(wanted.values);
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    }
    wanted.base = kernel->base;
    *kernel = wanted;
    hold(program);
    program->kernel_count++;
    return give(kernel, error, CL_SUCCESS);
}

static cl_int check_program(cl_program program)
{
    if (!is(program, PROGRAM))
        return CL_INVALID_PROGRAM;
    return first_executable(program) && !program->building ? CL_SUCCESS
                                                           : CL_INVALID_PROGRAM_EXECUTABLE;
}

API cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error)
{
    LOCKED;
    cl_int code = check_program(program);
    return code || !name ? refuse(error, code ? code : CL_INVALID_VALUE)
                         : make_kernel(program, name, error);
}

API cl_int clCreateKernelsInProgram(
    cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count)
{
    LOCKED;
    cl_int code = check_program(program);
    if (code)
        return code;
    const cl2cuda_outline *outline = &first_executable(program)->outline;
    if (kernels && room < outline->kernel_count)
        return CL_INVALID_VALUE;
    cl_uint made = 0;
    for (size_t k = 0; k < outline->kernel_count; k++) {
        cl_kernel kernel = make_kernel(program, outline->kernels[k].name.data, &code);
        if (code == CL_OUT_OF_HOST_MEMORY)
            return code;
        if (kernel && kernels)
            kernels[made] = kernel;
        else if (kernel)
            disown(kernel), drop(kernel);
        made += kernel != NULL;
    }
    if (count)
        *count = made;
    return CL_SUCCESS;
}

API cl_kernel clCloneKernel(cl_kernel source, cl_int *error)
{
    LOCKED;
    if (!is(source, KERNEL))
        return refuse(error, CL_INVALID_KERNEL);
    cl_kernel clone = make_kernel(source->program, source->signature->name.data, error);
    if (clone) {
        memcpy(clone->arguments, source->arguments,
            source->signature->kernel.parameter_count * sizeof(argument));
        memcpy(clone->values, source->values, source->value_bytes);
    }
    return clone;
}

API cl_int clRetainKernel(cl_kernel kernel) { return retain(kernel, KERNEL, CL_INVALID_KERNEL); }

API cl_int clReleaseKernel(cl_kernel kernel) { return release(kernel, KERNEL, CL_INVALID_KERNEL); }

static void set(cl_kernel kernel, cl_uint index, const void *value, size_t size, cl_mem memory)
{
    argument *own = &kernel->arguments[index];
    *own = (argument){true, own->start, memory, memory ? memory->base.serial : 0};
    memcpy(kernel->values + own->start, value, size);
}

static cl_int set_memory(cl_kernel kernel, cl_uint index, cl_mem memory)
{
    const cl2cuda_description *own = &kernel->signature->descriptions[index];
    const void *none = NULL;
    if (!memory && !own->image_type) {
        set(kernel, index, &none, sizeof none, NULL);
        return CL_SUCCESS;
    }
    if (!memory || !is(memory, MEMORY) || memory->base.context != kernel->base.context)
        return CL_INVALID_MEM_OBJECT;
    if (memory->type != (own->image_type ? own->image_type : CL_MEM_OBJECT_BUFFER))
        return is_image(memory) && own->image_type ? CL_INVALID_ARG_VALUE : CL_INVALID_MEM_OBJECT;
    if ((own->access == CL_KERNEL_ARG_ACCESS_READ_ONLY && memory->flags & CL_MEM_WRITE_ONLY)
        || (own->access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY && memory->flags & CL_MEM_READ_ONLY))
        return CL_INVALID_ARG_VALUE;
    set(kernel, index, &none, sizeof none, memory);
    return CL_SUCCESS;
}

API cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    LOCKED;
    if (!is(kernel, KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->signature->kernel.parameter_count)
        return CL_INVALID_ARG_INDEX;
    const cl2cuda_parameter *own = &kernel->signature->kernel.parameters[index];
    if (own->kind == CL2CUDA_LOCAL) {
        if (value || !size)
            return value ? CL_INVALID_ARG_VALUE : CL_INVALID_ARG_SIZE;
        set(kernel, index, &size, sizeof size, NULL);
        return CL_SUCCESS;
    }
    if (!value && own->kind != CL2CUDA_BUFFER)
        return own->kind == CL2CUDA_SAMPLER ? CL_INVALID_SAMPLER : CL_INVALID_ARG_VALUE;
    if (size != (own->kind == CL2CUDA_VALUE ? own->size : sizeof(void *)))
        return CL_INVALID_ARG_SIZE;
    if (own->kind == CL2CUDA_VALUE) {
        set(kernel, index, value, size, NULL);
        return CL_SUCCESS;
    }
    void *handle = NULL;
    if (value)
        memcpy(&handle, value, sizeof handle);
    if (own->kind != CL2CUDA_SAMPLER)
        return set_memory(kernel, index, handle);
    if (!is(handle, SAMPLER))
        return CL_INVALID_SAMPLER;
    set(kernel, index, &(cl_uint){sampler_argument(handle)}, sizeof(cl_uint), NULL);
    return CL_SUCCESS;
}

API cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    LOCKED;
    if (!is(kernel, KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->signature->kernel.parameter_count)
        return CL_INVALID_ARG_INDEX;
    if (kernel->signature->kernel.parameters[index].kind != CL2CUDA_BUFFER)
        return CL_INVALID_ARG_VALUE;
    set(kernel, index, &pointer, sizeof pointer, NULL);
    return CL_SUCCESS;
}

// A kernel reaches all shared virtual memory, so it need not be told of any.
API cl_int clSetKernelExecInfo(cl_kernel kernel, cl_uint name, size_t size, const void *value)
{
    LOCKED;
    if (!is(kernel, KERNEL))
        return CL_INVALID_KERNEL;
    if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS)
        return size % sizeof(void *) || (size && !value) ? CL_INVALID_VALUE : CL_SUCCESS;
    if (name != CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM || size != sizeof(cl_bool) || !value)
        return CL_INVALID_VALUE;
    return *(const cl_bool *)value ? CL_INVALID_OPERATION : CL_SUCCESS;
}

size_t local_bytes_of(cl_kernel kernel, size_t own)
{
    const size_t too_much = SIZE_MAX / 4;
    for (size_t k = 0; k < kernel->signature->kernel.parameter_count; k++) {
        const cl2cuda_parameter *each = &kernel->signature->kernel.parameters[k];
        size_t bytes = each->kind == CL2CUDA_LOCAL
            ? cl2cuda_word(&(cl2cuda_argument){kernel->values + kernel->arguments[k].start, 0})
            : 0;
        if (bytes)
            own = cl2cuda_min((own + each->alignment - 1) / each->alignment * each->alignment
                    + cl2cuda_min(bytes, too_much),
                too_much);
    }
    return own;
}
