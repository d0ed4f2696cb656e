// Translated from samples/bounds.cl by cl2cuda 0.1.0.
// Compile with: nvcc -c --prec-div=false --prec-sqrt=false

// ---- Helpers ------------------------------------------------------------------------------------

typedef unsigned int uint;

#ifndef CL_HAS_LOAD_GLOBAL_A378F9F5
#define CL_HAS_LOAD_GLOBAL_A378F9F5
// A relaxed load that sees the whole device's updates.
static __device__ inline long long cl_load_global(long long *p)
{
#if __CUDA_ARCH__ >= 700
    long long value;
    asm volatile("ld.relaxed.gpu.b64 %0, [%1];" : "=l"(value) : "l"(p) : "memory");
    return value;
#else
    return *(volatile long long *)p;
#endif
}
#endif

#ifndef CL_HAS_ONE_ADDRESS_C8E18749
#define CL_HAS_ONE_ADDRESS_C8E18749
static __device__ inline bool cl_one_address(unsigned int lanes, const void *p)
{
    unsigned long long address = (unsigned long long)p;
    return __all_sync(lanes, address == __shfl_sync(lanes, address, __ffs(lanes) - 1));
}
#endif

#ifndef CL_HAS_WARP_MIN_D15B581F
#define CL_HAS_WARP_MIN_D15B581F
static __device__ inline long long cl_warp_min(unsigned int lanes, long long v)
{
#if __CUDA_ARCH__ >= 800
    int own = (int)(v >> 32), high = __reduce_min_sync(lanes, own);
    unsigned int low = __reduce_min_sync(lanes, own == high ? (unsigned int)v : ~0u);
    return (unsigned long long)high << 32 | low;
#else
    long long result = 9223372036854775807ll;
    for (unsigned int rest = lanes; rest; rest &= rest - 1)
        result = min(result, __shfl_sync(lanes, v, __ffs(rest) - 1));
    return result;
#endif
}
#endif

#ifndef CL_HAS_LANE_ID_2A15FA92
#define CL_HAS_LANE_ID_2A15FA92
static __device__ inline unsigned int cl_lane_id()
{
    unsigned int lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}
#endif

#ifndef CL_HAS_ATOMIC_MIN_IF_NEEDED_GLOBAL_PER_WARP_8F38AA65
#define CL_HAS_ATOMIC_MIN_IF_NEEDED_GLOBAL_PER_WARP_8F38AA65
// An atomic min whose result nobody uses.
static __device__ inline void cl_atomic_min_if_needed_global_per_warp(long long *p, long long v)
{
    long long old = cl_load_global(p);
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
#endif

#ifndef CL_HAS_WARP_MAX_EE5214E8
#define CL_HAS_WARP_MAX_EE5214E8
static __device__ inline long long cl_warp_max(unsigned int lanes, long long v)
{
#if __CUDA_ARCH__ >= 800
    int own = (int)(v >> 32), high = __reduce_max_sync(lanes, own);
    unsigned int low = __reduce_max_sync(lanes, own == high ? (unsigned int)v : 0u);
    return (unsigned long long)high << 32 | low;
#else
    long long result = (-9223372036854775807ll - 1);
    for (unsigned int rest = lanes; rest; rest &= rest - 1)
        result = max(result, __shfl_sync(lanes, v, __ffs(rest) - 1));
    return result;
#endif
}
#endif

#ifndef CL_HAS_ATOMIC_MAX_IF_NEEDED_GLOBAL_PER_WARP_FBE6830E
#define CL_HAS_ATOMIC_MAX_IF_NEEDED_GLOBAL_PER_WARP_FBE6830E
// An atomic max whose result nobody uses.
static __device__ inline void cl_atomic_max_if_needed_global_per_warp(long long *p, long long v)
{
    long long old = cl_load_global(p);
    if (!(v > old))
        return;
    unsigned int lanes = __activemask();
    if (!cl_one_address(lanes, p)) {
        atomicMax(p, v);
        return;
    }
    v = cl_warp_max(lanes, v);
    __syncwarp(lanes);  // the update keeps its place among each lane's other accesses
    if (cl_lane_id() == __ffs(lanes) - 1)
        atomicMax(p, v);
    __syncwarp(lanes);
}
#endif

// CL_SAME_TYPE(M, type) lets the macro M take any other value of that type.
#ifndef CL_SAME_TYPE
template <class cl_A, class cl_B> __host__ __device__ constexpr bool cl_same_type(cl_A, cl_B) { return false; }
template <class cl_A> __host__ __device__ constexpr bool cl_same_type(cl_A, cl_A) { return true; }
#define CL_SAME_TYPE(macro, type) \
    static_assert(cl_same_type((macro), (type)0) && sizeof((char)macro) == 1, \
                  #macro " needs parentheses, or has another type: translate again")
#endif

// As CL_SAME_TYPE. A large literal or a `sizeof` may be `long` in place of `long long`.
#ifndef CL_SAME_TYPE_64
#define CL_SAME_TYPE_64(macro, type) \
    static_assert(cl_same_type(macro + 0ll, (type)0) && sizeof(macro) == 8 && sizeof((char)macro) == 1, \
                  #macro " needs parentheses, or has another type: translate again")
#endif

// ---- samples/bounds.cl --------------------------------------------------------------------------

// Finds the earliest and the latest of a log's timestamps, in nanoseconds since 1970.
//
// They need all 64 bits, and their sign: a time before 1970 is negative.

#define EARLIEST 0
#define LATEST 1

// What a logger writes when its clock is not set.
#define NOT_SET 0LL

static __device__ bool is_valid(long long stamp)
{
    return stamp != NOT_SET;
}

// `range` starts as { LONG_MAX, LONG_MIN }.
extern "C" __global__ void bounds(const long long *stamps, uint count, long long *range)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count && is_valid(stamps[i])) {
        cl_atomic_min_if_needed_global_per_warp(&range[EARLIEST], stamps[i]);
        cl_atomic_max_if_needed_global_per_warp(&range[LATEST], stamps[i]);
    }
}

// The translation holds only while these assertions do.
CL_SAME_TYPE(EARLIEST, int);
CL_SAME_TYPE(LATEST, int);
CL_SAME_TYPE_64(NOT_SET, long long);
