// A GPU's memory: allocating, copying and filling.

#include "driver.h"

enum {
    GRAIN = 512,  // sizes are rounded to it, as CUDA's own are
    // Freeing waits for the whole GPU, and allocating is slow, so freed blocks are kept: at most
    // one part in so many of its memory, until an allocation fails.
    SPARE_SHARE = 32,
    MOST_PITCH = INT32_MAX,
};
enum {
    HOST_PORTABLE = 1,
    ATTACH_GLOBAL = 1,
    MEMORY_UNIFIED = 4,
    POINTER_MEMORY_TYPE = 2,
    POINTER_DEVICE = 9,
    MEMORY_DEVICE = 2
};

static size_t rounded(size_t bytes) { return (bytes + GRAIN - 1) / GRAIN * GRAIN; }

// Takes out the newest spare block of that size or, for a size of 0, the oldest of any.
static void *take_spare(struct gpu *gpu, size_t bytes)
{
    void *address = NULL;
    pthread_mutex_lock(&gpu->pools);
    size_t k = bytes ? gpu->spare_count : gpu->spare_count > 0;
    while (k > 0 && bytes && gpu->spare[k - 1].bytes != bytes)
        k--;
    if (k-- > 0) {
        address = gpu->spare[k].address;
        gpu->spare_bytes -= gpu->spare[k].bytes;
        memmove(&gpu->spare[k], &gpu->spare[k + 1], (--gpu->spare_count - k) * sizeof *gpu->spare);
    }
    pthread_mutex_unlock(&gpu->pools);
    return address;
}

static int allocate_fresh(void **address, size_t bytes, memory_kind kind)
{
    size_t unused = 0, total = 0;
    if (kind == ON_DEVICE)
        return cuda.cuMemAlloc_v2(address, bytes);
    if (kind == PINNED)
        return cuda.cuMemHostAlloc(address, bytes, HOST_PORTABLE);
    int result = cuda.cuMemGetInfo_v2(&unused, &total);  // CUDA would promise more than there is
    return result        ? result
        : bytes > unused ? CUDA_OUT_OF_MEMORY
                         : cuda.cuMemAllocManaged(address, bytes, ATTACH_GLOBAL);
}

void *allocate_on_gpu(cl_device_id device, size_t bytes, memory_kind kind, bool zeroed)
{
    ON(device);
    struct gpu *gpu = device->gpu;
    void *address = kind == ON_DEVICE ? take_spare(gpu, rounded(bytes)) : NULL;
    int result = address ? 0 : allocate_fresh(&address, rounded(bytes), kind);
    if (result == CUDA_OUT_OF_MEMORY && kind != PINNED) {
        for (void *spare; (spare = take_spare(gpu, 0));)
            cuda.cuMemFree_v2(spare);
        result = allocate_fresh(&address, rounded(bytes), kind);
    }
    if (!result && zeroed && !(result = cuda.cuMemsetD8Async(address, 0, bytes, gpu->stream)))
        result = cuda.cuStreamSynchronize(gpu->stream);
    return checked(result) ? NULL : address;
}

void free_on_gpu(cl_device_id device, void *address, size_t bytes, memory_kind kind)
{
    ON(device);
    struct gpu *gpu = device->gpu;
    const size_t most = device->memory_bytes / SPARE_SHARE;
    while (kind == ON_DEVICE && bytes < most) {
        pthread_mutex_lock(&gpu->pools);
        bool fits = gpu->spare_count < SPARE_BLOCKS && gpu->spare_bytes + bytes <= most;
        if (fits) {
            gpu->spare[gpu->spare_count].address = address;
            gpu->spare_bytes += gpu->spare[gpu->spare_count++].bytes = rounded(bytes);
        }
        pthread_mutex_unlock(&gpu->pools);
        if (fits)
            return;
        cuda.cuMemFree_v2(take_spare(gpu, 0));
    }
    if (kind == PINNED)
        cuda.cuMemFreeHost(address);
    else
        cuda.cuMemFree_v2(address);
}

bool is_on_gpu(cl_device_id device, cl_ulong address)
{
    ON(device);
    int type = 0, ordinal = -1;
    return !cuda.cuPointerGetAttribute(&type, POINTER_MEMORY_TYPE, address) && type == MEMORY_DEVICE
        && !cuda.cuPointerGetAttribute(&ordinal, POINTER_DEVICE, address)
        && ordinal == device->gpu->ordinal;
}

copy_side side_of(pitched at, size_t rows)
{
    return (copy_side){.memory_type = MEMORY_UNIFIED,
        .device = at.start,
        .pitch = at.row,
        .height = rows ? rows : at.slice / at.row};
}

static bool is_regular(pitched at, size_t slices)
{
    return at.row <= MOST_PITCH && (slices == 1 || at.slice % at.row == 0);
}

cl_int copy_on_gpu(cl_device_id device, void *stream, const box *given)
{
    ON(device);
    box own = merged(*given);
    const size_t *size = own.size;
    if (size[1] * size[2] == 1)
        return checked(cuda.cuMemcpyAsync(own.to.start, own.from.start, size[0], stream));
    if (is_regular(own.to, size[2]) && is_regular(own.from, size[2])) {
        size_t rows = size[2] == 1 ? size[1] : 0;
        copy_3d whole = {
            side_of(own.from, rows), side_of(own.to, rows), {size[0], size[1], size[2]}};
        return checked(cuda.cuMemcpy3DAsync_v2(&whole, stream));
    }
    int d = size[2] > 1 ? 2 : 1;  // slice by slice, or row by row
    size_t count = size[d];
    cl_int code = CL_SUCCESS;
    for (own.size[d] = 1; !code && count > 0; count--) {
        code = copy_on_gpu(device, stream, &own);
        own.to.start += d == 2 ? own.to.slice : own.to.row;
        own.from.start += d == 2 ? own.from.slice : own.from.row;
    }
    return code;
}

cl_int copy_now(cl_device_id device, const box *copy)
{
    cl_int code = copy_on_gpu(device, device->gpu->stream, copy);
    return code ? code : finish_stream(device, device->gpu->stream);
}

cl_int fill_on_gpu(
    cl_device_id device, void *stream, char *to, size_t bytes, const void *pattern, size_t length)
{
    ON(device);
    unsigned int word;
    if (repeats_every(1, pattern, length))
        return checked(cuda.cuMemsetD8Async(to, *(const unsigned char *)pattern, bytes, stream));
    if (!repeats_every(sizeof word, pattern, length) || (size_t)to % sizeof word)
        return fill_by_doubling(device, stream, to, bytes, pattern, length);
    memcpy(&word, pattern, sizeof word);
    return checked(cuda.cuMemsetD32Async(to, word, bytes / sizeof word, stream));
}
