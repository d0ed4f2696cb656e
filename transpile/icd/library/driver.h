// CUDA's driver API, opened at run time. Handles are pointers, and so are device addresses here.
#pragma once

#include "device.h"

enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_NOT_INITIALIZED = 3,
    CUDA_DEINITIALIZED = 4,
    CUDA_NOT_READY = 600,
    CUDA_ILLEGAL_ADDRESS = 700,
    CUDA_LAUNCH_FAILED = 719,
};

// One side of a CUDA_MEMCPY3D.
typedef struct {
    size_t x, y, z, level;
    int memory_type;
    void *host, *device, *array, *reserved;
    size_t pitch, height;
} copy_side;

typedef struct {
    copy_side from, to;
    size_t size[3];
} copy_3d;

#define DRIVER_FUNCTIONS(F) \
    F(cuInit, unsigned int) \
    F(cuGetErrorString, int, const char **) \
    F(cuDeviceGetCount, int *) \
    F(cuDeviceGet, int *, int) \
    F(cuDeviceGetName, char *, int, int) \
    F(cuDeviceTotalMem_v2, size_t *, int) \
    F(cuDeviceGetAttribute, int *, int, int) \
    F(cuDevicePrimaryCtxRetain, void **, int) \
    F(cuCtxPushCurrent_v2, void *) \
    F(cuCtxPopCurrent_v2, void **) \
    F(cuCtxGetLimit, size_t *, int) \
    F(cuCtxSetLimit, int, size_t) \
    F(cuMemAlloc_v2, void **, size_t) \
    F(cuMemAllocManaged, void **, size_t, unsigned int) \
    F(cuMemHostAlloc, void **, size_t, unsigned int) \
    F(cuMemFree_v2, void *) \
    F(cuMemFreeHost, void *) \
    F(cuMemGetInfo_v2, size_t *, size_t *) \
    F(cuPointerGetAttribute, void *, int, cl_ulong) \
    F(cuMemcpyAsync, void *, const void *, size_t, void *) \
    F(cuMemcpy3DAsync_v2, const copy_3d *, void *) \
    F(cuMemsetD8Async, void *, unsigned char, size_t, void *) \
    F(cuMemsetD32Async, void *, unsigned int, size_t, void *) \
    F(cuArray3DCreate_v2, void **, const void *) \
    F(cuArrayDestroy, void *) \
    F(cuTexObjectCreate, cl_ulong *, const void *, const void *, const void *) \
    F(cuTexObjectDestroy, cl_ulong) \
    F(cuStreamCreate, void **, unsigned int) \
    F(cuStreamDestroy_v2, void *) \
    F(cuStreamSynchronize, void *) \
    F(cuStreamWaitEvent, void *, void *, unsigned int) \
    F(cuEventCreate, void **, unsigned int) \
    F(cuEventRecord, void *, void *) \
    F(cuEventQuery, void *) \
    F(cuEventSynchronize, void *) \
    F(cuEventElapsedTime, float *, void *, void *) \
    F(cuModuleLoadData, void **, const void *) \
    F(cuModuleUnload, void *) \
    F(cuModuleGetFunction, void **, void *, const char *) \
    F(cuFuncGetAttribute, int *, int, const void *) \
    F(cuFuncSetAttribute, const void *, int, int) \
    F(cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, const void *, int, size_t) \
    F(cuLaunchKernel, const void *, unsigned int, unsigned int, unsigned int, unsigned int, \
        unsigned int, unsigned int, unsigned int, void *, void **, void **)

#define DRIVER_FIELD(name, ...) int (*name)(__VA_ARGS__);  // NOLINT(bugprone-macro-parentheses)
extern struct driver {
    DRIVER_FUNCTIONS(DRIVER_FIELD)
} cuda;

typedef struct {
    void **items;
    size_t count, room;
} marker_pool;

enum { SPARE_BLOCKS = 64 };

struct gpu {
    int handle, ordinal, process;
    void *context;  // the primary one, which CuPy and CUDA's runtime use too
    void *stream;  // for what is done at once, apart from every queue
    pthread_mutex_t pools;
    marker_pool markers[2];  // by whether they are timed
    struct {
        void *address;
        size_t bytes;
    } spare[SPARE_BLOCKS];
    size_t spare_count, spare_bytes;
};

// Makes the GPU's context current to the end of the block, and then the application's again.
#define ON(device) __attribute__((cleanup(leave_gpu), unused)) bool entered = enter_gpu(device)
bool enter_gpu(cl_device_id);
void leave_gpu(const bool *entered);

cl_int checked(int result);  // from a CUresult to an OpenCL code, with its `last_failure`

// gpu_memory.c
void *allocate_on_gpu(cl_device_id, size_t bytes, memory_kind, bool zeroed);
void free_on_gpu(cl_device_id, void *address, size_t bytes, memory_kind);
copy_side side_of(pitched, size_t rows);  // with no rows, those of a slice
cl_int copy_on_gpu(cl_device_id, void *stream, const box *);
cl_int fill_on_gpu(
    cl_device_id, void *stream, char *to, size_t bytes, const void *pattern, size_t length);

// driver.c
cl_int open_gpu(cl_device_id);
