// Translated from samples/energy.cl by cl2cuda 0.1.0.
// Options: -cl-std=CL3.0
// Compile with: nvcc -c --prec-div=false --prec-sqrt=false

// ---- Helpers ------------------------------------------------------------------------------------

// The dynamic shared memory of a launch.
extern __shared__ __align__(128) unsigned char cl_local_memory[];

#ifndef CL_HAS_LOCAL_COUNT_818C1873
#define CL_HAS_LOCAL_COUNT_818C1873
static __device__ inline unsigned int cl_local_count()
{
    return blockDim.x * blockDim.y * blockDim.z;
}
#endif

#ifndef CL_HAS_LOCAL_LINEAR_ID_C64A3876
#define CL_HAS_LOCAL_LINEAR_ID_C64A3876
static __device__ inline unsigned int cl_local_linear_id()
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
#endif

#ifndef CL_HAS_SUB_GROUP_ID_FC6571CD
#define CL_HAS_SUB_GROUP_ID_FC6571CD
static __device__ inline unsigned int cl_sub_group_id(unsigned int width = 32)
{
    return cl_local_linear_id() / width;
}
#endif

#ifndef CL_HAS_SUB_GROUP_SIZE_95EF7C89
#define CL_HAS_SUB_GROUP_SIZE_95EF7C89
static __device__ inline unsigned int cl_sub_group_size(unsigned int width = 32)
{
    return min(cl_local_count() - cl_sub_group_id(width) * width, width);
}
#endif

#ifndef CL_HAS_WARP_MASK_8886FD91
#define CL_HAS_WARP_MASK_8886FD91
// The lanes that this warp has. The last warp of a block may not be full.
static __device__ inline unsigned int cl_warp_mask()
{
    return 0xffffffffu >> (32 - cl_sub_group_size());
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

#ifndef CL_HAS_WARP_SCAN_ADD_45C8DE8C
#define CL_HAS_WARP_SCAN_ADD_45C8DE8C
// The add of `x` over this lane and the live ones before it.
[[maybe_unused]] static __device__ inline long long cl_warp_scan_add(unsigned int live, long long x)
{
    int lane = cl_lane_id();
    unsigned int before = live & ((1u << lane) - 1);
    unsigned int run = live >> (__ffs(live) - 1);
    if (run & (run + 1)) {  // the live lanes are not one run, so each tracks the lane that it reads
        int source = 31 - __clz(before);
#pragma unroll 1
        for (int step = 1; step < 32; step *= 2) {
            long long other = __shfl_sync(live, x, source < 0 ? lane : source);
            int next = __shfl_sync(live, source, source < 0 ? lane : source);
            if (source >= 0)
                x = (unsigned long long)other + x;
            source = next;
        }
        return x;
    }
    for (int step = 1; step < 32; step *= 2) {
        long long other = __shfl_up_sync(live, x, step);
        if (step <= __popc(before))
            x = (unsigned long long)other + x;
    }
    return x;
}
#endif

#ifndef CL_HAS_WARP_REDUCE_ADD_D47E5DD2
#define CL_HAS_WARP_REDUCE_ADD_D47E5DD2
static __device__ inline long long cl_warp_reduce_add(unsigned int live, long long x)
{
    return __shfl_sync(live, cl_warp_scan_add(live, x), 31 - __clz(live));
}
#endif

#ifndef CL_HAS_SUB_GROUP_REDUCE_ADD_C9BC2C4D
#define CL_HAS_SUB_GROUP_REDUCE_ADD_C9BC2C4D
static __device__ inline long long sub_group_reduce_add(long long x)
{
    unsigned int live = __ballot_sync(cl_warp_mask(), 1);  // those that have not left the kernel
    return cl_warp_reduce_add(live, x);
}
#endif

#ifndef CL_HAS_WARP_SCAN_MAX_1E9C1E39
#define CL_HAS_WARP_SCAN_MAX_1E9C1E39
// The max of `x` over this lane and the live ones before it.
[[maybe_unused]] static __device__ inline int cl_warp_scan_max(unsigned int live, int x)
{
    int lane = cl_lane_id();
    unsigned int before = live & ((1u << lane) - 1);
    unsigned int run = live >> (__ffs(live) - 1);
    if (run & (run + 1)) {  // the live lanes are not one run, so each tracks the lane that it reads
        int source = 31 - __clz(before);
#pragma unroll 1
        for (int step = 1; step < 32; step *= 2) {
            int other = __shfl_sync(live, x, source < 0 ? lane : source);
            int next = __shfl_sync(live, source, source < 0 ? lane : source);
            if (source >= 0)
                x = max(other, x);
            source = next;
        }
        return x;
    }
    for (int step = 1; step < 32; step *= 2) {
        int other = __shfl_up_sync(live, x, step);
        if (step <= __popc(before))
            x = max(other, x);
    }
    return x;
}
#endif

#ifndef CL_HAS_WARP_REDUCE_MAX_B922876E
#define CL_HAS_WARP_REDUCE_MAX_B922876E
static __device__ inline int cl_warp_reduce_max(unsigned int live, int x)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(live, x);
#else
    return __shfl_sync(live, cl_warp_scan_max(live, x), 31 - __clz(live));
#endif
}
#endif

#ifndef CL_HAS_SUB_GROUP_REDUCE_MAX_1A2A5B83
#define CL_HAS_SUB_GROUP_REDUCE_MAX_1A2A5B83
static __device__ inline int sub_group_reduce_max(int x)
{
    unsigned int live = __ballot_sync(cl_warp_mask(), 1);  // those that have not left the kernel
    return cl_warp_reduce_max(live, x);
}
#endif

#ifndef CL_HAS_ABS_51EA0A10
#define CL_HAS_ABS_51EA0A10
static __device__ inline unsigned int cl_abs(int x) { return x < 0 ? 0 - (unsigned int)x : (unsigned int)x; }
#endif

#ifndef CL_HAS_SUB_GROUP_LOCAL_ID_038F93A2
#define CL_HAS_SUB_GROUP_LOCAL_ID_038F93A2
static __device__ inline unsigned int cl_sub_group_local_id(unsigned int width = 32)
{
    return cl_local_linear_id() % width;
}
#endif

typedef unsigned int uint;

#ifndef CL_HAS_NUM_SUB_GROUPS_05095179
#define CL_HAS_NUM_SUB_GROUPS_05095179
static __device__ inline unsigned int cl_num_sub_groups(unsigned int width = 32)
{
    return (cl_local_count() + width - 1) / width;
}
#endif

#ifndef CL_HAS_OPAQUE_279C9E35
#define CL_HAS_OPAQUE_279C9E35
// The same integer, at no cost. It keeps nvcc 13 from adding a product into a 64-bit sum with 32-bit
// dp4a, and from assuming that a char or short in an address has not wrapped around.
template <class Type> static __device__ inline Type cl_opaque(Type value)
{
    double bits = __longlong_as_double((long long)value);  // nvcc would treat an integer as an address
    asm("" : "+d"(bits));
    return (Type)__double_as_longlong(bits);
}
#endif

// CL_UNCHANGED(M, text) stops the build once the macro M is edited: the translation depends on it.
#ifndef CL_UNCHANGED
__host__ __device__ constexpr bool cl_same_text(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (*a == ' ') a++;
        while (*b == ' ') b++;
        if (*a != *b || !*a) return *a == *b;
    }
}
#define CL_TEXT(...) #__VA_ARGS__
#define CL_UNCHANGED(macro, ...) \
    static_assert(cl_same_text(CL_TEXT(macro), CL_TEXT(__VA_ARGS__)), #macro " has changed: translate again")
#endif

// ---- samples/energy.cl --------------------------------------------------------------------------

// The energy (the sum of squares) and the peak of each block of a recording, one block a group.
//
// Each sub-group reduces in registers, so local memory holds one value per sub-group and one
// barrier is enough. Build with -cl-std=CL3.0.

#if 1 // OpenCL: #ifdef cl_khr_subgroups
#define TEAM cl_sub_group_id()
#define TEAMS cl_num_sub_groups()
#define LEADS_TEAM (cl_sub_group_local_id() == 0)
#define TEAM_SUM(x) sub_group_reduce_add(x)
#define TEAM_MAX(x) sub_group_reduce_max(x)
#else
// On a device without sub-groups, each work-item is a team of one.
#error "This case is not translated: translate again with -U cl_khr_subgroups"
#define TEAM get_local_id(0)
#define TEAMS get_local_size(0)
#define LEADS_TEAM true
#define TEAM_SUM(x) (x)
#define TEAM_MAX(x) (x)
#endif

static __device__ long long square(int sample)
{
    return (long long)sample * sample;
}

// `sums` and `peaks` have room for one value per work-item, as a sub-group may be that small.
// For each __local argument, pass its byte offset in dynamic shared memory: sums (a multiple of
// 8), peaks (a multiple of 4). Give the total size as the third value of <<<grid, block, bytes>>>.
extern "C" __global__ void measure(const short *samples, long long *energy, int *peak,
                                   unsigned int sums_offset, unsigned int peaks_offset)
{
    long long *sums = (long long *)(cl_local_memory + sums_offset);
    int *peaks = (int *)(cl_local_memory + peaks_offset);
    int sample = samples[(size_t)blockIdx.x * blockDim.x + threadIdx.x];
    long long sum = TEAM_SUM(square(sample));
    int most = TEAM_MAX((int)cl_abs(sample));
    if (LEADS_TEAM) {
        sums[TEAM] = sum;
        peaks[TEAM] = most;
    }
    __syncthreads();

    if (threadIdx.x == 0) {
        for (uint team = 1; team < TEAMS; team++) {
            sum += cl_opaque(sums[team]);
            most = max(most, peaks[team]);
        }
        energy[blockIdx.x] = sum;
        peak[blockIdx.x] = most;
    }
}

// The translation holds only while these assertions do.
CL_UNCHANGED(TEAM, cl_sub_group_id());
CL_UNCHANGED(TEAMS, cl_num_sub_groups());
CL_UNCHANGED(LEADS_TEAM, (cl_sub_group_local_id() == 0));
CL_UNCHANGED(TEAM_SUM(x), sub_group_reduce_add(x));
CL_UNCHANGED(TEAM_MAX(x), sub_group_reduce_max(x));
