// Translated from samples/checksum.cl by cl2cuda 0.1.0.
// Compile with: nvcc -c --prec-div=false --prec-sqrt=false

// ---- Helpers ------------------------------------------------------------------------------------

#ifndef CL_HAS_ATOMIC_XOR_HALVES_9C14AACD
#define CL_HAS_ATOMIC_XOR_HALVES_9C14AACD
// Shared memory has only 32-bit atomics; CUDA's 64-bit ones are loops.
static __device__ inline void cl_atomic_xor_halves(unsigned long long *p, unsigned long long v)
{
    unsigned int *word = (unsigned int *)p, low = (unsigned int)v, high = (unsigned int)(v >> 32);
    if (low != 0u)
        atomicXor(word, low);
    if (high != 0u)
        atomicXor(word + 1, high);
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

#ifndef CL_HAS_WARP_XOR_7FEE2A60
#define CL_HAS_WARP_XOR_7FEE2A60
static __device__ inline unsigned long long cl_warp_xor(unsigned int lanes, unsigned long long v)
{
#if __CUDA_ARCH__ >= 800
    unsigned long long high = __reduce_xor_sync(lanes, (unsigned int)(v >> 32));
    return high << 32 | __reduce_xor_sync(lanes, (unsigned int)v);
#else
    unsigned long long result = 0ull;
    for (unsigned int rest = lanes; rest; rest &= rest - 1)
        result = result ^ __shfl_sync(lanes, v, __ffs(rest) - 1);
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

#ifndef CL_HAS_ATOMIC_XOR_PER_WARP_BY_HALVES_D5068F28
#define CL_HAS_ATOMIC_XOR_PER_WARP_BY_HALVES_D5068F28
// An atomic xor whose result nobody uses.
static __device__ inline void cl_atomic_xor_per_warp_by_halves(unsigned long long *p, unsigned long long v)
{
    unsigned int lanes = __activemask();
    if (!cl_one_address(lanes, p)) {
        cl_atomic_xor_halves(p, v);
        return;
    }
    v = cl_warp_xor(lanes, v);
    __syncwarp(lanes);  // the update keeps its place among each lane's other accesses
    if (cl_lane_id() == __ffs(lanes) - 1)
        cl_atomic_xor_halves(p, v);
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

// ---- samples/checksum.cl ------------------------------------------------------------------------

// A checksum of 64-bit words that notices a changed word, and two that have changed places.
//
// Each group folds its words together in local memory, and then makes one global update.

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL
#define MULTIPLIER 0xff51afd7ed558ccdULL

// What the word at a position adds to the checksum.
static __device__ unsigned long long digest(unsigned long long word, unsigned long long position)
{
    unsigned long long mixed = (word + position * GOLDEN_RATIO) * MULTIPLIER;
    return mixed ^ mixed >> 33;
}

// `total` starts as zero.
extern "C" __global__ void checksum(const unsigned long long *words, unsigned long long count, unsigned long long *total)
{
    __shared__ unsigned long long partial;

    if (threadIdx.x == 0)
        partial = 0;
    __syncthreads();

    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        cl_atomic_xor_per_warp_by_halves(&partial, digest(words[i], i));
    __syncthreads();

    if (threadIdx.x == 0)
        atomicXor(total, partial);
}

// The translation holds only while these assertions do.
CL_SAME_TYPE_64(GOLDEN_RATIO, unsigned long long);
CL_SAME_TYPE_64(MULTIPLIER, unsigned long long);
