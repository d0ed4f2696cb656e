// Opens CUDA's driver and its GPUs, and gives them streams and markers.

#include "driver.h"

#include <dlfcn.h>
#include <unistd.h>

// CUdevice_attribute
enum {
    SHARED_PER_BLOCK = 8,
    KILOHERTZ = 13,
    MULTIPROCESSORS = 16,
    INTEGRATED = 18,
    ECC = 32,
    L2_BYTES = 38,
    THREADS_PER_MULTIPROCESSOR = 39,
    MAJOR = 75,
    MINOR = 76,
    CONCURRENT_MANAGED = 89,
    SHARED_OPT_IN = 97,
};
enum { STREAM_NON_BLOCKING = 1, EVENT_UNTIMED = 2 };

struct driver cuda;

int count_gpus(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    bool whole = library;
    int count = 0;
#define FIND(name, ...) whole = whole && (*(void **)&cuda.name = dlsym(library, #name));
    DRIVER_FUNCTIONS(FIND)
    return whole && !cuda.cuInit(0) && !cuda.cuDeviceGetCount(&count) ? count : 0;
}

cl_int checked(int result)
{
    const char *text = "unknown error";
    if (!result)
        return CL_SUCCESS;
    if (result == CUDA_DEINITIALIZED)  // the process is ending
        return last_failure[0] = 0, CL_OUT_OF_RESOURCES;
    cuda.cuGetErrorString(result, &text);
    if (result == CUDA_OUT_OF_MEMORY)
        return fail(CL_OUT_OF_RESOURCES, "the GPU is out of memory");
    if (result == CUDA_NOT_INITIALIZED)
        return fail(CL_OUT_OF_RESOURCES,
            "CUDA was started before this process was forked, and does not survive a fork");
    if (result >= CUDA_ILLEGAL_ADDRESS && result <= CUDA_LAUNCH_FAILED
        && result != CUDA_ILLEGAL_ADDRESS + 1)
        return fail(CL_OUT_OF_RESOURCES,
            "a kernel faulted on the GPU (%s). CUDA is unusable until the process restarts. "
            "To find the line, run under compute-sanitizer.",
            text);
    return fail(CL_OUT_OF_RESOURCES, "CUDA reports: %s", text);
}

static size_t attribute(const struct gpu *gpu, int name)
{
    int value = 0;
    cuda.cuDeviceGetAttribute(&value, name, gpu->handle);
    return (size_t)value;
}

bool describe_gpu(cl_device_id device, int ordinal)
{
    static struct gpu gpus[MOST_DEVICES];
    struct gpu *gpu = device->gpu = &gpus[ordinal];
    *gpu =
        (struct gpu){.ordinal = ordinal, .process = getpid(), .pools = PTHREAD_MUTEX_INITIALIZER};
    if (checked(cuda.cuDeviceGet(&gpu->handle, ordinal))
        || checked(cuda.cuDeviceTotalMem_v2(&device->memory_bytes, gpu->handle))
        || checked(cuda.cuDeviceGetName(device->name, sizeof device->name, gpu->handle)))
        return false;
    size_t plain = attribute(gpu, SHARED_PER_BLOCK), more = attribute(gpu, SHARED_OPT_IN);
    device->backend = &cuda_backend;
    device->architecture = (int)(10 * attribute(gpu, MAJOR) + attribute(gpu, MINOR));
    device->units = attribute(gpu, MULTIPROCESSORS);
    device->megahertz = attribute(gpu, KILOHERTZ) / 1000;
    device->cache_bytes = attribute(gpu, L2_BYTES);
    device->local_bytes = more > plain ? more : plain;
    device->shares_memory = attribute(gpu, INTEGRATED);
    device->corrects_errors = attribute(gpu, ECC);
    device->has_svm =
        attribute(gpu, CONCURRENT_MANAGED);  // or the host faults while any kernel runs
    device->grouping =
        cl2cuda_gpu_grouping(device->units, attribute(gpu, THREADS_PER_MULTIPROCESSOR));
    return true;
}

// The context is never released: starting it takes longer than most programs' work does.
cl_int open_gpu(cl_device_id device)
{
    struct gpu *gpu = device->gpu;
    if (gpu->process != getpid())
        return checked(CUDA_NOT_INITIALIZED), CL_DEVICE_NOT_AVAILABLE;
    if (!gpu->context && checked(cuda.cuDevicePrimaryCtxRetain(&gpu->context, gpu->handle)))
        return CL_DEVICE_NOT_AVAILABLE;
    ON(device);
    return gpu->stream ? CL_SUCCESS
                       : checked(cuda.cuStreamCreate(&gpu->stream, STREAM_NON_BLOCKING));
}

bool enter_gpu(cl_device_id device) { return !cuda.cuCtxPushCurrent_v2(device->gpu->context); }

void leave_gpu(const bool *entered)
{
    void *ours;
    if (*entered)
        cuda.cuCtxPopCurrent_v2(&ours);
}

// A queue's stream is in order with CUDA's default one, where CuPy and cuBLAS work unless told
// otherwise.
cl_int open_stream(cl_device_id device, void **stream)
{
    ON(device);
    return checked(cuda.cuStreamCreate(stream, 0));
}

void close_stream(cl_device_id device, void *stream)
{
    ON(device);
    cuda.cuStreamDestroy_v2(stream);
}

cl_int finish_stream(cl_device_id device, void *stream)
{
    ON(device);
    return checked(cuda.cuStreamSynchronize(stream));
}

cl_int place_marker(cl_device_id device, void *stream, bool timed, void **marker)
{
    ON(device);
    marker_pool *pool = &device->gpu->markers[timed];
    pthread_mutex_lock(&device->gpu->pools);
    *marker = pool->count ? pool->items[--pool->count] : NULL;
    pthread_mutex_unlock(&device->gpu->pools);
    int result = *marker ? 0 : cuda.cuEventCreate(marker, timed ? 0 : EVENT_UNTIMED);
    return checked(result ? result : cuda.cuEventRecord(*marker, stream));
}

void free_marker(cl_device_id device, bool timed, void *marker)
{
    marker_pool *pool = &device->gpu->markers[timed];
    pthread_mutex_lock(&device->gpu->pools);
    void **more =
        pool->count < pool->room ? NULL : realloc(pool->items, 2 * (pool->room + 1) * sizeof *more);
    if (more)
        pool->items = more, pool->room = 2 * (pool->room + 1);
    if (pool->count < pool->room)
        pool->items[pool->count++] = marker;
    pthread_mutex_unlock(&device->gpu->pools);
}

cl_int follow_marker(cl_device_id device, void *stream, void *marker)
{
    ON(device);
    return checked(cuda.cuStreamWaitEvent(stream, marker, 0));
}

cl_int reach_marker(cl_device_id device, void *marker, bool wait)
{
    ON(device);
    int result = wait ? cuda.cuEventSynchronize(marker) : cuda.cuEventQuery(marker);
    return result == CUDA_NOT_READY ? CL_RUNNING : checked(result);
}

cl_ulong between_markers(cl_device_id device, void *first, void *second)
{
    ON(device);
    float milliseconds = 0;
    return cuda.cuEventElapsedTime(&milliseconds, first, second) || milliseconds < 0
        ? 0
        : (cl_ulong)(milliseconds * 1e6);
}
