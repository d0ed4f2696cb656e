// ==== scale: Facts()
// Schedule()

// ---- Schedule()

// An OpenCL range, for kernels that need more of it than the grid and the block say.
struct cl_range {
    unsigned long long global_offset[3], global_size[3], num_groups[3];
    unsigned long long first_group[3];  // the group that block (0, 0, 0) of this grid runs
    unsigned int local_size[3];         // as enqueued
    unsigned int work_dim;
};

static __device__ inline size_t cl_group_id(const cl_range &range, int axis)
{
    return range.first_group[axis] + (axis == 0 ? blockIdx.x : axis == 1 ? blockIdx.y : blockIdx.z);
}

static __device__ inline unsigned int cl_local_size(const cl_range &range, int axis)
{
    if (axis == 0 || range.local_size[2] <= 64)
        return axis == 0 ? blockDim.x : axis == 1 ? blockDim.y : blockDim.z;
    size_t left = range.global_size[axis] - cl_group_id(range, axis) * range.local_size[axis];
    return left < range.local_size[axis] ? left : range.local_size[axis];
}

// A group that is deeper than 64 runs as a block of x by y * z threads.
static __device__ inline unsigned int cl_local_id(const cl_range &range, int axis)
{
    if (axis == 0 || range.local_size[2] <= 64)
        return axis == 0 ? threadIdx.x : axis == 1 ? threadIdx.y : threadIdx.z;
    unsigned int height = cl_local_size(range, 1);
    return axis == 1 ? threadIdx.y % height : threadIdx.y / height;
}

static __device__ inline size_t cl_global_id(const cl_range &range, int axis)
{
    unsigned int item = cl_local_id(range, axis);
    return range.global_offset[axis] + cl_group_id(range, axis) * range.local_size[axis] + item;
}

static __device__ inline float mad(float a, float b, float c) { return fmaf(a, b, c); }

static __device__ __forceinline__ void scale_body(float *y, const float *x, float a, uint n, const cl_range &range)
{
    size_t i = cl_global_id(range, 0);
    if (i < n) y[i] = mad(a, x[i], y[i]);
}

extern "C" __global__ void scale(float *y, const float *x, float a, uint n, const cl_range range)
{
    scale_body(y, x, a, n, range);
}

// ==== scale: Facts(local_size=(256, 1, 1), ranged=False)
// Schedule(least_blocks=1)
// Schedule()
// Schedule(bundle=2, groups_per_block=2, merged=True)
// Schedule(bundle=2)
// Schedule(bundle=4, groups_per_block=4, merged=True)
// Schedule(bundle=4)

// ---- Schedule(least_blocks=1)

static __device__ __forceinline__ void scale_body(float *y, const float *x, float a, uint n)
{
    size_t i = (size_t)blockIdx.x * 256u + threadIdx.x;
    if (i < n) y[i] = mad(a, x[i], y[i]);
}

extern "C" __global__ void __launch_bounds__(256, 1) scale(float *y, const float *x, float a, uint n)
{
    scale_body(y, x, a, n);
}

// ---- Schedule(bundle=2, groups_per_block=2, merged=True)

// What CUDA's variables would be for a work-item that had a thread to itself.
struct cl_place {
    uint3 threadIdx, blockIdx, gridDim;
};

static __device__ __forceinline__ void scale_body(float *y, const float *x, float a, uint n, cl_place place)
{
    size_t i = (size_t)place.blockIdx.x * 256u + place.threadIdx.x;
    if (i < n) y[i] = mad(a, x[i], y[i]);
}

static __device__ __forceinline__ void scale_bundle(float *y, const float *x, float a, uint n, cl_place place)
{
    cl_place place_1 = place;
    place_1.threadIdx.x += 256;
    size_t i = (size_t)place.blockIdx.x * 256u + place.threadIdx.x;
    size_t i_1 = (size_t)place_1.blockIdx.x * 256u + place_1.threadIdx.x;
    if (__all_sync(__activemask(), (bool)(i < n && i_1 < n))) {
        float value = mad(a, x[i], y[i]);
        float value_1 = mad(a, x[i_1], y[i_1]);
        y[i] = value;
        y[i_1] = value_1;
    } else {
        if (i < n) y[i] = mad(a, x[i], y[i]);
        if (i_1 < n) y[i_1] = mad(a, x[i_1], y[i_1]);
    }
}

extern "C" __global__ void __launch_bounds__(256) scale(float *y, const float *x, float a, uint n, const cl_range range)
{
    cl_place place = {threadIdx, blockIdx, gridDim};
    place.blockIdx.x *= 2;
    place.gridDim.x = range.num_groups[0];
    if (place.blockIdx.x + 2 <= place.gridDim.x) {
        scale_bundle(y, x, a, n, place);
        return;
    }
    #pragma unroll 1
    for (; place.blockIdx.x < place.gridDim.x; place.blockIdx.x++) scale_body(y, x, a, n, place);
}

// ==== scale: Facts(local_size=(256, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True, waves=8)
// Schedule()
// Schedule(bundle=4, groups_per_block=4, merged=True)
// Schedule(least_blocks=1)
// Schedule(bundle=2, groups_per_block=2, merged=True)
// Schedule(bundle=2)
// Schedule(bundle=4)

// ---- Schedule()

static __device__ __forceinline__ void scale_body(float *__restrict__ y, const float *__restrict__ x, float a, uint n)
{
    size_t i = blockIdx.x * 256u + threadIdx.x;
    if (i < n) y[i] = mad(a, x[i], y[i]);
}

extern "C" __global__ void __launch_bounds__(256) scale(float *__restrict__ y, const float *__restrict__ x, float a, uint n)
{
    scale_body(y, x, a, n);
}

// ==== filter: Facts(local_size=(16, 16, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True, waves=2, constants=((3, 5),))
// Schedule()
// Schedule(constants=frozenset({3}))
// Schedule(constants=frozenset({3}), bundle=4, axis=1)
// Schedule(constants=frozenset({3}), least_blocks=1, unroll=16)
// Schedule(constants=frozenset({3}), least_blocks=1)
// Schedule(constants=frozenset({3}), bundle=2, axis=1, groups_per_block=2, merged=True)
// Schedule(constants=frozenset({3}), bundle=2, axis=1)
// Schedule(constants=frozenset({3}), bundle=2, groups_per_block=2, merged=True)
// Schedule(constants=frozenset({3}), bundle=2)
// Schedule(constants=frozenset({3}), bundle=4, axis=1, groups_per_block=4, merged=True)
// Schedule(constants=frozenset({3}), bundle=4, groups_per_block=4, merged=True)
// Schedule(constants=frozenset({3}), bundle=4)

// ---- Schedule()

static __device__ __forceinline__ void filter_body(int *__restrict__ out, const int *__restrict__ in, const int *__restrict__ weights, int taps)
{
    int i = (blockIdx.y * 16u + threadIdx.y) * (gridDim.x * 16u) + (blockIdx.x * 16u + threadIdx.x), sum = 0;
    for (int k = 0; k < taps; k++) sum += weights[k] * in[i + k];
    out[i] = sum;
}

extern "C" __global__ void __launch_bounds__(256) filter(int *__restrict__ out, const int *__restrict__ in, const int *__restrict__ weights, int taps)
{
    filter_body(out, in, weights, taps);
}

// ---- Schedule(constants=frozenset({3}))

extern "C" __global__ void __launch_bounds__(256) filter(int *__restrict__ out, const int *__restrict__ in, const int *__restrict__ weights, int taps)
{
    taps = 5;
    filter_body(out, in, weights, taps);
}

// ---- Schedule(constants=frozenset({3}), bundle=4, axis=1)

static __device__ __forceinline__ void filter_bundle(int *__restrict__ out, const int *__restrict__ in, const int *__restrict__ weights, int taps, cl_place place)
{
    cl_place place_1 = place;
    place_1.threadIdx.y += 4;
    cl_place place_2 = place;
    place_2.threadIdx.y += 8;
    cl_place place_3 = place;
    place_3.threadIdx.y += 12;
    int i = (place.blockIdx.y * 16u + place.threadIdx.y) * (place.gridDim.x * 16u) + (place.blockIdx.x * 16u + place.threadIdx.x), sum = 0;
    int i_1 = (place_1.blockIdx.y * 16u + place_1.threadIdx.y) * (place_1.gridDim.x * 16u) + (place_1.blockIdx.x * 16u + place_1.threadIdx.x), sum_1 = 0;
    int i_2 = (place_2.blockIdx.y * 16u + place_2.threadIdx.y) * (place_2.gridDim.x * 16u) + (place_2.blockIdx.x * 16u + place_2.threadIdx.x), sum_2 = 0;
    int i_3 = (place_3.blockIdx.y * 16u + place_3.threadIdx.y) * (place_3.gridDim.x * 16u) + (place_3.blockIdx.x * 16u + place_3.threadIdx.x), sum_3 = 0;
    {
        int k = 0;
        int k_1 = 0;
        int k_2 = 0;
        int k_3 = 0;
        for (; k < taps; k++, k_1++, k_2++, k_3++) {
            sum += weights[k] * in[i + k];
            sum_1 += weights[k_1] * in[i_1 + k_1];
            sum_2 += weights[k_2] * in[i_2 + k_2];
            sum_3 += weights[k_3] * in[i_3 + k_3];
        }
    }
    out[i] = sum;
    out[i_1] = sum_1;
    out[i_2] = sum_2;
    out[i_3] = sum_3;
}

extern "C" __global__ void __launch_bounds__(64) filter(int *__restrict__ out, const int *__restrict__ in, const int *__restrict__ weights, int taps, const cl_range range)
{
    taps = 5;
    cl_place place = {threadIdx, blockIdx, gridDim};
    filter_bundle(out, in, weights, taps, place);
}

// ---- Schedule(constants=frozenset({3}), least_blocks=1, unroll=16)

static __device__ __forceinline__ void filter_body(int *__restrict__ out, const int *__restrict__ in, const int *__restrict__ weights, int taps)
{
    int i = (blockIdx.y * 16u + threadIdx.y) * (gridDim.x * 16u) + (blockIdx.x * 16u + threadIdx.x), sum = 0;
    #pragma unroll 16
    for (int k = 0; k < taps; k++) sum += weights[k] * in[i + k];
    out[i] = sum;
}

extern "C" __global__ void __launch_bounds__(256, 1) filter(int *__restrict__ out, const int *__restrict__ in, const int *__restrict__ weights, int taps)
{
    taps = 5;
    filter_body(out, in, weights, taps);
}

// ==== count: Facts(local_size=(256, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True)
// Schedule(least_blocks=1)
// Schedule()
// Schedule(bundle=2, groups_per_block=2, merged=True)
// Schedule(bundle=2)
// Schedule(bundle=4, groups_per_block=4, merged=True)
// Schedule(bundle=4)

// ---- Schedule(least_blocks=1)

// A relaxed load that the L1 cache may answer with an older value.
static __device__ inline unsigned long long cl_load_stale(unsigned long long *p)
{
#if __CUDA_ARCH__ >= 700
    unsigned long long value;
    asm volatile("ld.relaxed.cta.b64 %0, [%1];" : "=l"(value) : "l"(p) : "memory");
    return value;
#else
    return *(volatile unsigned long long *)p;
#endif
}

static __device__ inline bool cl_one_address(unsigned int lanes, const void *p)
{
    unsigned long long address = (unsigned long long)p;
    return __all_sync(lanes, address == __shfl_sync(lanes, address, __ffs(lanes) - 1));
}

static __device__ inline unsigned long long cl_warp_min(unsigned int lanes, unsigned long long v)
{
#if __CUDA_ARCH__ >= 800
    unsigned int own = (unsigned int)(v >> 32), high = __reduce_min_sync(lanes, own);
    unsigned int low = __reduce_min_sync(lanes, own == high ? (unsigned int)v : ~0u);
    return (unsigned long long)high << 32 | low;
#else
    unsigned long long result = 18446744073709551615ull;
    for (unsigned int rest = lanes; rest; rest &= rest - 1)
        result = min(result, __shfl_sync(lanes, v, __ffs(rest) - 1));
    return result;
#endif
}

static __device__ inline unsigned int cl_lane_id()
{
    unsigned int lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

// An atomic min whose result nobody uses.
static __device__ inline void cl_atomic_min_if_needed_per_warp(unsigned long long *p, unsigned long long v)
{
    unsigned long long old = cl_load_stale(p);
    if (!(v < old))
        return;
    unsigned int lanes = __activemask();
    if (!cl_one_address(lanes, p)) {
        atomicMin(p, v);
        return;
    }
    v = cl_warp_min(lanes, v);
    __syncwarp(lanes);  // the update keeps its place among each lane's other accesses
    if (cl_lane_id() == __ffs(lanes) - 1)
        atomicMin(p, v);
    __syncwarp(lanes);
}

static __device__ __forceinline__ void count_body(uint *bins, unsigned long long *least, const uint *__restrict__ in)
{
    uint value = in[blockIdx.x * 256u + threadIdx.x];
    atomicAdd(bins + value % 256, 1);
    cl_atomic_min_if_needed_per_warp(least, (unsigned long long)value << 32 | (size_t)(blockIdx.x * 256u + threadIdx.x));
}

extern "C" __global__ void __launch_bounds__(256, 1) count(uint *bins, unsigned long long *least, const uint *__restrict__ in)
{
    count_body(bins, least, in);
}

// ==== count: Facts(local_size=(256, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True, small_buffers=frozenset({0, 1}), small_bytes=1024, waves=4)
// Schedule(bins=frozenset({0, 1}))
// Schedule()
// Schedule(bins=frozenset({0, 1}), least_blocks=1)
// Schedule(bundle=2, groups_per_block=2, merged=True)
// Schedule(bundle=2)
// Schedule(bundle=4, groups_per_block=4, merged=True)
// Schedule(bundle=4)

// ---- Schedule(bins=frozenset({0, 1}))

// An atomic min whose result nobody uses.
static __device__ inline void cl_atomic_min_if_needed_shared_per_warp(unsigned long long *p, unsigned long long v)
{
    unsigned long long old = *(volatile unsigned long long *)p;
    if (!(v < old))
        return;
    unsigned int lanes = __activemask();
    if (!cl_one_address(lanes, p)) {
        atomicMin(p, v);
        return;
    }
    v = cl_warp_min(lanes, v);
    __syncwarp(lanes);  // the update keeps its place among each lane's other accesses
    if (cl_lane_id() == __ffs(lanes) - 1)
        atomicMin(p, v);
    __syncwarp(lanes);
}

static __device__ inline unsigned int cl_local_linear_id()
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

static __device__ inline unsigned int cl_local_count()
{
    return blockDim.x * blockDim.y * blockDim.z;
}

// Carries a group's x, which has passed the end of a row, into y and z. False past the last group.
static __device__ inline bool cl_next_row(uint3 &group, uint3 groups)
{
    group.y += group.x / groups.x;
    group.x %= groups.x;
    group.z += group.y / groups.y;
    group.y %= groups.y;
    return group.z < groups.z;
}

static __device__ inline void cl_merge_add_uint(unsigned int *p, unsigned int v)
{
    atomicAdd(p, v);
}

static __device__ inline void cl_merge_min_ulong(unsigned long long *p, unsigned long long v)
{
    unsigned long long old = *(volatile unsigned long long *)p;
    if (v < old)
    atomicMin(p, v);
}

static __device__ __forceinline__ void count_body(uint *bins, unsigned long long *least, const uint *__restrict__ in, cl_place place)
{
    uint value = in[place.blockIdx.x * 256u + place.threadIdx.x];
    atomicAdd(bins + value % 256, 1);
    cl_atomic_min_if_needed_shared_per_warp(least, (unsigned long long)value << 32 | (size_t)(place.blockIdx.x * 256u + place.threadIdx.x));
}

extern "C" __global__ void __launch_bounds__(256) count(uint *bins, unsigned long long *least, const uint *__restrict__ in, const cl_range range, unsigned int bins_bytes, unsigned int least_bytes)
{
    unsigned char *cl_free = cl_local_memory;
    unsigned int *bins_copy = (unsigned int *)cl_free;
    cl_free += (bins_bytes + 15) & ~15u;
    for (unsigned int cl_bin = cl_local_linear_id(); cl_bin < bins_bytes / 4; cl_bin += cl_local_count()) {
        bins_copy[cl_bin] = 0u;
    }
    unsigned long long *least_copy = (unsigned long long *)cl_free;
    cl_free += (least_bytes + 15) & ~15u;
    for (unsigned int cl_bin = cl_local_linear_id(); cl_bin < least_bytes / 8; cl_bin += cl_local_count()) {
        least_copy[cl_bin] = 18446744073709551615ull;
    }
    __syncthreads();
    cl_place place = {threadIdx, blockIdx};
    place.gridDim.x = range.num_groups[0];
    place.gridDim.y = range.num_groups[1];
    place.gridDim.z = range.num_groups[2];
    for (;; place.blockIdx.x += gridDim.x) {
        if (place.blockIdx.x >= place.gridDim.x && !cl_next_row(place.blockIdx, place.gridDim)) break;
        count_body((uint *)bins_copy, (unsigned long long *)least_copy, in, place);
    }
    __syncthreads();
    for (unsigned int cl_bin = cl_local_linear_id(); cl_bin < bins_bytes / 4; cl_bin += cl_local_count()) {
        if (bins_copy[cl_bin] != 0u) cl_merge_add_uint((unsigned int *)bins + cl_bin, bins_copy[cl_bin]);
    }
    for (unsigned int cl_bin = cl_local_linear_id(); cl_bin < least_bytes / 8; cl_bin += cl_local_count()) {
        if (least_copy[cl_bin] != 18446744073709551615ull) cl_merge_min_ulong((unsigned long long *)least + cl_bin, least_copy[cl_bin]);
    }
}

// ==== reverse: Facts(local_size=(128, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True, waves=8)
// Schedule()
// Schedule(bundle=2, groups_per_block=4)
// Schedule(least_blocks=1)
// Schedule(bundle=2)
// Schedule(bundle=4)

// ---- Schedule()

static __device__ __forceinline__ void reverse_body(int *data)
{
    __shared__ int tile[256];
    int own = threadIdx.x;
    tile[own] = data[blockIdx.x * 128u + threadIdx.x];
    __syncthreads();
    data[blockIdx.x * 128u + threadIdx.x] = tile[(size_t)128u - 1 - own];
}

extern "C" __global__ void __launch_bounds__(128) reverse(int *data)
{
    reverse_body(data);
}

// ==== total: Facts(local_size=(256, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True, waves=2, aligned=True)
// Schedule()
// Schedule(throttled=True)
// Schedule(aligned=True)

// ---- Schedule()

static __device__ inline int as_int(float x) { return __float_as_int(x); }

static __device__ inline float as_float(int x) { return __int_as_float(x); }

static __device__ __forceinline__ void total_body(float *sum, const uchar *__restrict__ in)
{
    int i = 2 * (blockIdx.x * 256u + threadIdx.x), seen;
    float value = in[i] + in[i + 1];
    do seen = as_int(*(volatile float *)sum); while (atomicCAS((int *)sum, seen, as_int(as_float(seen) + value)) != seen);
}

extern "C" __global__ void __launch_bounds__(256) total(float *sum, const uchar *__restrict__ in)
{
    total_body(sum, in);
}

// ---- Schedule(throttled=True)

// ---- Schedule(aligned=True)

extern "C" __global__ void __launch_bounds__(256) total(float *sum, const uchar *__restrict__ in)
{
    in = (const uchar *)__builtin_assume_aligned((void *)in, 16);
    total_body(sum, in);
}

// ==== fetch: Facts(local_size=(256, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True, formats=((1, 4272, 4318),), samplers=((2, 18),))
// Schedule(least_blocks=1)
// Schedule()
// Schedule(bundle=2, groups_per_block=2, merged=True)
// Schedule(bundle=2)
// Schedule(bundle=4, groups_per_block=4, merged=True)
// Schedule(bundle=4)

// ---- Schedule(least_blocks=1)

// An image in linear memory. Fill one in and pass it by value.
typedef struct cl_image {
    void *data;                      // the first pixel, aligned to the size of a pixel
    unsigned long long row_pitch;    // bytes from one row to the next, below 4 GiB
    unsigned long long slice_pitch;  // bytes from one slice or array layer to the next
    int width, height, depth;        // 1 where unused; an array's layers are its depth
    int order;                       // the value of CL_RGBA, CL_R, ...
    int type;                        // the value of CL_UNORM_INT8, CL_FLOAT, ...
    unsigned int texture;            // needs no value: a launcher sets it, and order's high half
} cl_image;

static __device__ __forceinline__ uint4 cl_pixel_load(const unsigned char *row, unsigned int x, int size)
{
    uint4 w = {0, 0, 0, 0};
    switch (size) {
    case 1: w.x = __ldg((const unsigned char *)row + x); break;
    case 2: w.x = __ldg((const unsigned short *)row + x); break;
    case 4: w.x = __ldg((const unsigned int *)row + x); break;
    case 8: { uint2 two = __ldg((const uint2 *)row + x); w.x = two.x, w.y = two.y; break; }
    default: w = __ldg((const uint4 *)row + x);
    }
    return w;
}

// The values of cl_image's `order` and `type`.
enum {
    cl_image_R = 0x10b0,
    cl_image_A = 0x10b1,
    cl_image_RG = 0x10b2,
    cl_image_RA = 0x10b3,
    cl_image_RGB = 0x10b4,
    cl_image_RGBA = 0x10b5,
    cl_image_BGRA = 0x10b6,
    cl_image_ARGB = 0x10b7,
    cl_image_ABGR = 0x10c3,
    cl_image_INTENSITY = 0x10b8,
    cl_image_LUMINANCE = 0x10b9,
    cl_image_sRGBA = 0x10c1,
    cl_image_sBGRA = 0x10c2,
    cl_image_SNORM_INT8 = 0x10d0,
    cl_image_SNORM_INT16 = 0x10d1,
    cl_image_UNORM_INT8 = 0x10d2,
    cl_image_UNORM_INT16 = 0x10d3,
    cl_image_UNORM_SHORT_565 = 0x10d4,
    cl_image_UNORM_SHORT_555 = 0x10d5,
    cl_image_UNORM_INT_101010 = 0x10d6,
    cl_image_SIGNED_INT8 = 0x10d7,
    cl_image_SIGNED_INT16 = 0x10d8,
    cl_image_SIGNED_INT32 = 0x10d9,
    cl_image_UNSIGNED_INT8 = 0x10da,
    cl_image_UNSIGNED_INT16 = 0x10db,
    cl_image_UNSIGNED_INT32 = 0x10dc,
    cl_image_HALF_FLOAT = 0x10dd,
    cl_image_FLOAT = 0x10de
};

static __device__ __forceinline__ int cl_pixel_size(int order, int type)
{
    int channels = 4;
    switch (order) {
    case cl_image_R: case cl_image_A: case cl_image_INTENSITY: case cl_image_LUMINANCE: channels = 1; break;
    case cl_image_RG: case cl_image_RA: channels = 2; break;
    }
    switch (type) {
    case cl_image_UNORM_SHORT_565: case cl_image_UNORM_SHORT_555: return 2;
    case cl_image_UNORM_INT_101010: return 4;
    case cl_image_FLOAT: case cl_image_SIGNED_INT32: case cl_image_UNSIGNED_INT32: return channels * 4;
    case cl_image_UNORM_INT16: case cl_image_SNORM_INT16: case cl_image_HALF_FLOAT:
    case cl_image_SIGNED_INT16: case cl_image_UNSIGNED_INT16: return channels * 2;
    default: return channels;
    }
}

// From the channels as they are stored to red, green, blue and alpha.
static __device__ __forceinline__ float4 cl_pixel_color_float(float4 c, int order)
{
    switch (order) {
    case cl_image_R: return make_float4(c.x, 0, 0, 1);
    default: return c;
    }
}

// With no `keep`, the pixel's bits are all zero: that gives the border colour of every order.
static __device__ __forceinline__ float4 cl_pixel_decode_float(const unsigned char *row, int x, int keep, int order, int type)
{
    uint4 w = cl_pixel_load(row, x, cl_pixel_size(order, type));
    w = make_uint4(keep ? w.x : 0, keep ? w.y : 0, keep ? w.z : 0, keep ? w.w : 0);
    float4 c = {0, 0, 0, 0};
    switch (type) {
    case cl_image_FLOAT:
        c.x = __uint_as_float(w.x);
        c.y = __uint_as_float(w.y);
        c.z = __uint_as_float(w.z);
        c.w = __uint_as_float(w.w);
        break;
    }
    return cl_pixel_color_float(c, order);
}

static __device__ __forceinline__ float4 cl_pixel_read_float(const unsigned char *row, int x, int keep, int order, int type)
{
    return cl_pixel_decode_float(row, x, keep, order, type);
}

// The pixel at the nearest place inside the image or, with `border`, the border colour outside it.
static __device__ __forceinline__ float4 cl_fetch_float_2d(cl_image image, int border, int x, int y)
{
    int keep = !border || ((unsigned int)x < (unsigned int)image.width && (unsigned int)y < (unsigned int)image.height);
    x = max(min(x, image.width - 1), 0);
    y = max(min(y, image.height - 1), 0);
    const unsigned char *row = (unsigned char *)image.data + (unsigned long long)(unsigned int)image.row_pitch * (unsigned int)y;
    return cl_pixel_read_float(row, x, keep, (image.order & 0xffff), image.type);
}

// A sampler is the bitwise or of an addressing mode, a filter and, optionally, NORMALIZED.
enum {
    cl_sampler_NORMALIZED = 1,
    cl_sampler_NONE = 0,
    cl_sampler_CLAMP_TO_EDGE = 2,
    cl_sampler_CLAMP = 4,
    cl_sampler_REPEAT = 6,
    cl_sampler_MIRRORED_REPEAT = 8,
    cl_sampler_NEAREST = 16,
    cl_sampler_LINEAR = 32,
    cl_sampler_ADDRESS = 14  // the bits of the addressing mode
};

static __device__ __forceinline__ float4 read_imagef(cl_image image, cl_sampler sampler, int2 coord)
{
    return cl_fetch_float_2d(image, (sampler & cl_sampler_ADDRESS) == cl_sampler_CLAMP, coord.x, coord.y);
}

static __device__ __forceinline__ void fetch_body(float *__restrict__ out, cl_image picture, cl_sampler sampler)
{
    int x = blockIdx.x * 256u + threadIdx.x;
    out[x] = read_imagef(picture, sampler, make_int2(x, 0)).x;
}

extern "C" __global__ void __launch_bounds__(256, 1) fetch(float *__restrict__ out, cl_image picture, cl_sampler sampler)
{
    picture.order = 4272;
    picture.type = 4318;
    sampler = 18;
    fetch_body(out, picture, sampler);
}
