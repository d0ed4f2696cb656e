// The CUDA runtime's calls for textures. No stream ever captures a graph.
#pragma once
#include "textures.h"

typedef __machine::Texels *cudaArray_t;
typedef struct CUgraph_st *cudaGraph_t;
typedef struct CUuserObject_st *cudaUserObject_t;
typedef void (*cudaHostFn_t)(void *);
enum { cudaArrayLayered = 1, cudaUserObjectNoDestructorSync = 1, cudaGraphUserObjectMove = 1 };
enum { cudaResourceTypeArray, cudaResourceTypePitch2D = 3, cudaFilterModeLinear = 1 };
enum { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum { cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat };
enum cudaTextureAddressMode : unsigned int {};
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive };
enum cudaStreamCaptureMode { cudaStreamCaptureModeRelaxed = 2 };

struct cudaChannelFormatDesc {
    int x, y, z, w, f;
    unsigned int format() const { return f == cudaChannelFormatKindFloat ? x : x / 8 + (f ? 0 : 7); }
    unsigned int channels() const { return (x + y + z + w) / x; }
};
struct cudaExtent { size_t width, height, depth; };
struct cudaResourceDesc {
    int resType;
    struct {
        struct { cudaArray_t array; } array;
        struct { void *devPtr; cudaChannelFormatDesc desc; size_t width, height, pitchInBytes; } pitch2D;
    } res;
};
struct cudaTextureDesc { cudaTextureAddressMode addressMode[3]; unsigned int filterMode; int readMode, sRGB, normalizedCoords; };
struct cudaMemcpy3DParms {
    void *unused[4];
    struct { void *ptr; size_t pitch, xsize, ysize; } srcPtr;
    cudaArray_t dstArray;
    void *also_unused[7];
    cudaExtent extent;
    cudaMemcpyKind kind;
};

inline cudaError_t cudaMalloc3DArray(cudaArray_t *array, const cudaChannelFormatDesc *d, cudaExtent e, unsigned int flags)
{
    return (cudaError_t)emulated_create_array(array, {0, 0, {e.width, e.height, e.depth}, d->format(), d->channels(), flags});
}

inline cudaError_t cudaCreateTextureObject(cudaTextureObject_t *object, const cudaResourceDesc *r, const cudaTextureDesc *t, void *)
{
    __machine::Sampling how = {{t->addressMode[0], t->addressMode[1], t->addressMode[2]}, t->filterMode, 2u * t->normalizedCoords | 16u * t->sRGB};
    if (r->resType == cudaResourceTypeArray) return (cudaError_t)emulated_create_texture(object, r->res.array.array, true, how);
    auto &p = r->res.pitch2D;
    __machine::Texels texels = {(char *)p.devPtr, p.pitchInBytes, {p.width, p.height}, p.desc.format(), p.desc.channels()};
    return (cudaError_t)emulated_create_texture(object, &texels, false, how);
}

inline cudaError_t cudaFreeArray(cudaArray_t array) { return (cudaError_t)emulated_destroy_array(array); }
inline cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) { return (cudaError_t)__machine::emulated_destroy_texture(object); }
inline cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy, cudaStream_t) { return (cudaError_t)emulated_copy_to_array((const __machine::CopyToArray *)copy); }
inline cudaError_t cudaStreamGetCaptureInfo(cudaStream_t, cudaStreamCaptureStatus *status, ...) { return *status = {}, cudaSuccess; }
inline cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *) { return cudaSuccess; }
inline cudaError_t cudaUserObjectCreate(...) { return cudaErrorInvalidValue; }
inline cudaError_t cudaGraphRetainUserObject(...) { return cudaErrorInvalidValue; }
