// What a kernel tells of itself, of its parameters, and of its groups on a device.

#include "capture.h"

API cl_int clGetKernelInfo(cl_kernel kernel, QUERY)
{
    LOCKED;
    if (!is(kernel, KERNEL))
        return CL_INVALID_KERNEL;
    switch (name) {
        TEXT(CL_KERNEL_FUNCTION_NAME, kernel->signature->name.data);
        ROW(CL_KERNEL_NUM_ARGS, cl_uint, (cl_uint)kernel->signature->kernel.parameter_count);
        ROW(CL_KERNEL_REFERENCE_COUNT, cl_uint, kernel->base.references);
        ROW(CL_KERNEL_CONTEXT, cl_context, kernel->base.context);
        ROW(CL_KERNEL_PROGRAM, cl_program, kernel->program);
        TEXT(CL_KERNEL_ATTRIBUTES, kernel->signature->attributes.data);
    default:
        return CL_INVALID_VALUE;
    }
}

API cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, QUERY)
{
    LOCKED;
    if (!is(kernel, KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->signature->kernel.parameter_count)
        return CL_INVALID_ARG_INDEX;
    if (!first_executable(kernel->program)->tells_arguments)
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    const cl2cuda_description *own = &kernel->signature->descriptions[index];
    switch (name) {
        ROW(CL_KERNEL_ARG_ADDRESS_QUALIFIER, cl_uint, (cl_uint)own->address_space);
        ROW(CL_KERNEL_ARG_ACCESS_QUALIFIER, cl_uint, (cl_uint)own->access);
        ROW(CL_KERNEL_ARG_TYPE_QUALIFIER, cl_bitfield, own->qualifiers);
        TEXT(CL_KERNEL_ARG_TYPE_NAME, own->type.data);
        TEXT(CL_KERNEL_ARG_NAME, own->name.data);
    default:
        return CL_INVALID_VALUE;
    }
}

typedef struct {
    build *build;
    const cl2cuda_signature *signature;
    variant general;  // as far as it is known without compiling
} placed;

static cl_int place(placed *found, cl_kernel kernel, cl_device_id device)
{
    if (!is(kernel, KERNEL))
        return CL_INVALID_KERNEL;
    cl_program program = kernel->program;
    int position = device ? position_of(program, device) : program->device_count == 1 ? 0 : -1;
    if (position < 0 || !kernel->signatures[position])
        return CL_INVALID_DEVICE;
    const cl2cuda_signature *own = kernel->signatures[position];
    size_t required = cl2cuda_volume(own->kernel.demands.required_size);
    size_t largest = program->devices[position]->grouping.largest_group;
    *found = (placed){program->builds[position], own,
        {.largest_group = required ? required : largest, .local_bytes = own->local_bytes}};
    return CL_SUCCESS;
}

// On a GPU, only the compiler knows how many registers and bytes a kernel takes.
static cl_int measure(placed *found)
{
    launch any = {.signature = found->signature};
    if (!found->build->device->gpu)
        return CL_SUCCESS;
    cl_int code = find_variant(hold(found->build), (cl2cuda_facts){0, NULL}, false, &any);
    if (!code) {
        size_t required = cl2cuda_volume(found->signature->kernel.demands.required_size);
        found->general = *any.variant;
        found->general.largest_group = required ? required : any.variant->largest_group;
    }
    drop(found->build);
    return code;
}

API cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, QUERY)
{
    LOCKED;
    placed own;
    cl_int code = place(&own, kernel, device);
    if (!code && value
        && (name == CL_KERNEL_WORK_GROUP_SIZE || name == CL_KERNEL_LOCAL_MEM_SIZE
            || name == CL_KERNEL_PRIVATE_MEM_SIZE))
        code = measure(&own);
    if (code)
        return code;
    switch (name) {
        ROW(CL_KERNEL_WORK_GROUP_SIZE, size_t,
            told_limit(own.general.largest_group, PORTABLE_GROUP));
        LIST(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, own.signature->kernel.demands.required_size, 3);
        ROW(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong, local_bytes_of(kernel, own.general.local_bytes));
        ROW(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t,
            own.build->device->grouping.lanes);
        ROW(CL_KERNEL_PRIVATE_MEM_SIZE, cl_ulong, own.general.private_bytes);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int local_size_for(
    const placed *own, size_t width, size_t count, size_t size, void *value, size_t *size_ret)
{
    const size_t *required = own->signature->kernel.demands.required_size;
    size_t sides[] = {count * width, 1, 1}, dimensions = value ? size / sizeof *sides : 3;
    if (required[0])
        memcpy(sides, required, sizeof sides);
    if (!dimensions || dimensions > 3)
        return CL_INVALID_VALUE;
    size_t items = cl2cuda_volume(sides);
    if (!count || items > own->general.largest_group || (items + width - 1) / width != count)
        memset(sides, 0, sizeof sides);
    return answer(size, value, size_ret, sides, dimensions * sizeof *sides);
}

API cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint name,
    size_t input_size, const void *input, size_t size, void *value, size_t *size_ret)
{
    LOCKED;
    placed own;
    cl_int code = place(&own, kernel, device);
    if (code || (code = measure(&own)))
        return code;
    size_t width = own.signature->sub_group_size ? own.signature->sub_group_size : SUB_GROUP,
           given[] = {1, 1, 1};
    bool takes_input =
        name != CL_KERNEL_MAX_NUM_SUB_GROUPS && name != CL_KERNEL_COMPILE_NUM_SUB_GROUPS;
    if (takes_input
        && (!input || !input_size || input_size % sizeof *given || input_size > sizeof given))
        return CL_INVALID_VALUE;
    if (takes_input)
        memcpy(given, input, input_size);
    switch (name) {
        ROW(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, size_t, width);
        ROW(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, size_t,
            (cl2cuda_volume(given) + width - 1) / width);
        ROW(CL_KERNEL_MAX_NUM_SUB_GROUPS, size_t, (own.general.largest_group + width - 1) / width);
        ROW(CL_KERNEL_COMPILE_NUM_SUB_GROUPS, size_t, 0);
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
        return local_size_for(&own, width, given[0], size, value, size_ret);
    default:
        return CL_INVALID_VALUE;
    }
}

API cl_int clGetKernelSubGroupInfoKHR(cl_kernel kernel, cl_device_id device, cl_uint name,
    size_t input_size, const void *input, size_t size, void *value, size_t *size_ret)
{
    return clGetKernelSubGroupInfo(kernel, device, name, input_size, input, size, value, size_ret);
}
