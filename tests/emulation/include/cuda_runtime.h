// The calls of the CUDA runtime that launchers make. Work is done at once, whatever its stream.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "machine.h"

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st { double milliseconds; } *cudaEvent_t;  // 0 until it is recorded
enum cudaError_t {
    cudaSuccess = 0, cudaErrorInvalidValue = 1, cudaErrorMemoryAllocation = 2,
    cudaErrorInvalidConfiguration = 9, cudaErrorInsufficientDriver = 35,
    cudaErrorInvalidDeviceFunction = 98, cudaErrorNoDevice = 100, cudaErrorInvalidDevice = 101,
    cudaErrorInvalidResourceHandle = 400, cudaErrorNotReady = 600, cudaErrorLaunchOutOfResources = 701,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8 };
enum cudaDeviceAttr {
    cudaDevAttrMaxThreadsPerBlock = 1, cudaDevAttrMaxSharedMemoryPerBlock = 8, cudaDevAttrMultiProcessorCount = 16,
    cudaDevAttrMaxThreadsPerMultiProcessor = 39, cudaDevAttrMaxSharedMemoryPerBlockOptin = 97,
};
enum cudaLimit { cudaLimitStackSize };
struct cudaFuncAttributes { size_t sharedSizeBytes; int maxThreadsPerBlock, maxDynamicSharedSizeBytes, numRegs; };

inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char *cudaGetErrorString(cudaError_t) { return __machine::emulated_message(); }
inline cudaError_t cudaGetDevice(int *device) { return *device = 0, cudaSuccess; }
inline cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit) { return *value = 1024, cudaSuccess; }
inline cudaError_t cudaDeviceSetLimit(cudaLimit, size_t) { return cudaSuccess; }
inline cudaError_t cudaMemGetInfo(size_t *unused, size_t *total) { return *unused = *total = 16ull << 30, cudaSuccess; }
inline cudaError_t cudaDeviceSynchronize() { return fflush(stdout), (cudaError_t)__machine::emulated_synchronize(); }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaDeviceSynchronize(); }
inline cudaError_t cudaFree(void *p) { return __machine::emulated_free(p), cudaSuccess; }

inline struct __Allocation { size_t start, bytes; __Allocation *earlier; } *__newest_allocation;

template <class T> cudaError_t cudaMalloc(T **p, size_t bytes)
{
    if (!(*p = (T *)__machine::emulated_allocate(bytes))) return cudaErrorMemoryAllocation;
    return __newest_allocation = new __Allocation{(size_t)*p, bytes, __newest_allocation}, cudaSuccess;
}

// It finds only cuCtxGetId, and cuPointerGetAttributes for an allocation's start and size.
enum { cudaEnableDefault };
inline cudaError_t cudaGetDriverEntryPoint(const char *name, void **found, int)
{
    if (!strcmp(name, "cuCtxGetId")) return *found = (void *)+[](void *, unsigned long long *id) { return *id = 1, 0; }, cudaSuccess;
    *found = (void *)+[](unsigned int, int *, size_t **places, size_t address) {
        const __Allocation *own = __newest_allocation;
        while (own && address - own->start >= own->bytes) own = own->earlier;
        return *places[0] = own ? own->start : 0, *places[1] = own ? own->bytes : 0, 0;
    };
    return cudaSuccess;
}

inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *, int threads, size_t)
{
    return *blocks = threads < __EMULATED_THREADS_PER_UNIT ? __EMULATED_THREADS_PER_UNIT / threads : 1, cudaSuccess;
}

inline cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind, cudaStream_t = 0)
{
    return memmove(to, from, bytes), cudaSuccess;
}

inline cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind)
{
    return memmove(to, from, bytes), cudaDeviceSynchronize();
}

inline cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t = 0)
{
    return memset(to, byte, bytes), cudaSuccess;
}

inline cudaError_t cudaMallocHost(void **p, size_t bytes) { return (*p = malloc(bytes)) ? cudaSuccess : cudaErrorMemoryAllocation; }
inline cudaError_t cudaFreeHost(void *p) { return free(p), cudaSuccess; }
inline cudaError_t cudaStreamCreate(cudaStream_t *stream) { return cudaMallocHost((void **)stream, 1); }
inline cudaError_t cudaStreamDestroy(cudaStream_t stream) { return cudaFreeHost(stream); }
inline cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned int) { return cudaSuccess; }
inline cudaError_t cudaEventCreate(cudaEvent_t *event) { return *event = new CUevent_st(), cudaSuccess; }
inline cudaError_t cudaEventDestroy(cudaEvent_t event) { return delete event, cudaSuccess; }
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) { return event->milliseconds = 1 + clock() * 1e3 / CLOCKS_PER_SEC, cudaSuccess; }
inline cudaError_t cudaEventQuery(cudaEvent_t) { return cudaSuccess; }
inline cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaDeviceSynchronize(); }

inline cudaError_t cudaEventElapsedTime(float *time, cudaEvent_t start, cudaEvent_t end)
{
    *time = end->milliseconds - start->milliseconds;
    return start->milliseconds && end->milliseconds ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

struct cudaDeviceProp { char name[256]; size_t totalGlobalMem, sharedMemPerBlockOptin; int maxThreadsPerBlock, multiProcessorCount; };
inline cudaError_t cudaGetDeviceCount(int *count) { return *count = 1, cudaSuccess; }
inline cudaError_t cudaSetDevice(int device) { return device ? cudaErrorInvalidDevice : cudaSuccess; }

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp *gpu, int device)
{
    *gpu = {"emulated", 16ull << 30, (size_t)__machine::emulated_shared_limit(), 1024, __EMULATED_UNITS};
    return cudaSetDevice(device);
}

inline cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int)
{
    switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock: *value = 1024; break;
    case cudaDevAttrMaxSharedMemoryPerBlock: *value = 48 << 10; break;
    case cudaDevAttrMultiProcessorCount: *value = __EMULATED_UNITS; break;
    case cudaDevAttrMaxThreadsPerMultiProcessor: *value = __EMULATED_THREADS_PER_UNIT; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = __machine::emulated_shared_limit(); break;
    }
    return cudaSuccess;
}

inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *facts, const void *function)
{
    const __machine::Kernel *kernel = __machine::emulated_kernel(function);
    if (!kernel) return cudaErrorInvalidDeviceFunction;
    *facts = {(size_t)kernel->static_bytes, kernel->most_threads, kernel->dynamic_limit, emulated_attribute(kernel, 4)};
    return cudaSuccess;
}

inline cudaError_t cudaFuncSetAttribute(const void *function, cudaFuncAttribute, int bytes)
{
    return (cudaError_t)emulated_allow_shared(__machine::emulated_kernel(function), bytes);
}

inline cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t)
{
    const __machine::Kernel *kernel = __machine::emulated_kernel(function);
    if (!kernel) return cudaErrorInvalidDeviceFunction;
    unsigned int sizes[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z};
    return (cudaError_t)emulated_launch(kernel, sizes, shared, arguments);
}

#include "runtime_textures.h"
