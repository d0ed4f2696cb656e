// Loading and launching kernels on a GPU.

#include "driver.h"

// CUfunction_attribute, and CUlimit
enum {
    MOST_THREADS = 0,
    STATIC_SHARED = 1,
    PRIVATE_BYTES = 3,
    MOST_DYNAMIC_SHARED = 8,
    STACK_LIMIT = 0
};

static cl_int load(cl_device_id device, cl2cuda_string binary, void **module)
{
    ON(device);
    return checked(cuda.cuModuleLoadData(module, binary.data));
}

static void unload(cl_device_id device, void *module)
{
    ON(device);
    cuda.cuModuleUnload(module);
}

static size_t attribute(const void *function, int name)
{
    int value = 0;
    cuda.cuFuncGetAttribute(&value, name, function);
    return (size_t)value;
}

static void deepen_stack(cl_device_id device)
{
    size_t now = 0, wanted = cl2cuda_stack_bytes(&device->grouping, device->memory_bytes);
    cuda.cuCtxGetLimit(&now, STACK_LIMIT);
    while (wanted > now && cuda.cuCtxSetLimit(STACK_LIMIT, wanted))
        wanted /= 2;
}

static cl_int find(cl_device_id device, void *module, const char *symbol,
    const cl2cuda_signature *signature, variant *found)
{
    ON(device);
    void *function;
    int result = cuda.cuModuleGetFunction(&function, module, symbol);
    if (result)
        return checked(result);
    const cl2cuda_kernel *kernel = &signature->kernel;
    size_t declared = attribute(function, STATIC_SHARED);
    found->entry.code = function;
    found->largest_group = found->entry.threads[0] ? device->grouping.largest_group
                                                   : attribute(function, MOST_THREADS);
    found->local_bytes = declared + found->entry.shared_bytes;
    found->private_bytes = attribute(function, PRIVATE_BYTES);
    if (kernel->demands.traits & CL2CUDA_RECURSIVE)
        deepen_stack(device);
    bool dynamic = found->entry.shared_bytes || found->entry.bin_count;
    for (size_t k = 0; k < kernel->parameter_count; k++)
        dynamic |= kernel->parameters[k].kind == CL2CUDA_LOCAL;
    return dynamic ? checked(cuda.cuFuncSetAttribute(
               function, MOST_DYNAMIC_SHARED, (int)(device->local_bytes - declared)))
                   : CL_SUCCESS;
}

static cl_int run(cl_device_id device, void *stream, const launch *job)
{
    ON(device);
    const cl2cuda_kernel *kernel = &job->signature->kernel;
    const cl2cuda_entry *entry = &job->variant->entry;
    void *values[2 * kernel->parameter_count + 1];
    unsigned int words[kernel->parameter_count + 1];
    cl2cuda_grid grid;
    size_t shared = cl2cuda_marshal(values, words, kernel, entry, job->arguments, &grid);
    int result = 0, blocks_each = 1;
    if (entry->bin_count)
        result = cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &blocks_each, entry->code, (int)cl2cuda_volume(job->extent.local), shared);
    grid = cl2cuda_first_grid(
        &job->extent, entry, device->units * (size_t)(blocks_each > 0 ? blocks_each : 1));
    for (bool more = true; more && !result; more = cl2cuda_next_grid(&grid, entry))
        result = cuda.cuLaunchKernel(entry->code, grid.blocks[0], grid.blocks[1], grid.blocks[2],
            grid.threads[0], grid.threads[1], grid.threads[2], (unsigned int)shared, stream, values,
            NULL);
    return checked(result);
}

const backend cuda_backend = {
    open_gpu, allocate_on_gpu, free_on_gpu, load, find, unload, copy_on_gpu, fill_on_gpu, run};
