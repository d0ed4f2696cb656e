// Translated from samples/sieve.cl by cl2cuda 0.1.0.
// Compile with: nvcc -c --prec-div=false --prec-sqrt=false

// ---- Helpers ------------------------------------------------------------------------------------

#ifndef CL_HAS_ONE_ADDRESS_C8E18749
#define CL_HAS_ONE_ADDRESS_C8E18749
static __device__ inline bool cl_one_address(unsigned int lanes, const void *p)
{
    unsigned long long address = (unsigned long long)p;
    return __all_sync(lanes, address == __shfl_sync(lanes, address, __ffs(lanes) - 1));
}
#endif

#ifndef CL_HAS_WARP_ADD_8A4B838E
#define CL_HAS_WARP_ADD_8A4B838E
static __device__ inline unsigned long long cl_warp_add(unsigned int lanes, unsigned long long v)
{
#if __CUDA_ARCH__ >= 800
    unsigned long long sum = 0;
    for (int shift = 0; shift < 64; shift += 27)  // 32 numbers of 27 bits cannot overflow
        sum += (unsigned long long)__reduce_add_sync(lanes, (unsigned int)(v >> shift) & 0x7ffffff) << shift;
    return sum;
#else
    unsigned long long result = 0ull;
    for (unsigned int rest = lanes; rest; rest &= rest - 1)
        result = result + __shfl_sync(lanes, v, __ffs(rest) - 1);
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

#ifndef CL_HAS_ATOMIC_ADD_PER_WARP_3D958C45
#define CL_HAS_ATOMIC_ADD_PER_WARP_3D958C45
// An atomic add whose result nobody uses.
static __device__ inline void cl_atomic_add_per_warp(unsigned long long *p, unsigned long long v)
{
    unsigned int lanes = __activemask();
    if (!cl_one_address(lanes, p)) {
        atomicAdd(p, v);
        return;
    }
    v = cl_warp_add(lanes, v);
    __syncwarp(lanes);  // the update keeps its place among each lane's other accesses
    if (cl_lane_id() == __ffs(lanes) - 1)
        atomicAdd(p, v);
    __syncwarp(lanes);
}
#endif

#ifndef CL_HAS_POPCOUNT_9C2C4768
#define CL_HAS_POPCOUNT_9C2C4768
static __device__ inline unsigned long long popcount(unsigned long long x) { return __popcll(x); }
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

// ---- samples/sieve.cl ---------------------------------------------------------------------------

// The sieve of Eratosthenes, with one bit per number.
//
// Work-items that strike out the multiples of different factors meet in the same word, so each
// clears its bits with atom_and.

#define WORD_BITS 64
#define ZERO_AND_ONE 3ULL

static __device__ void strike(unsigned long long *candidates, unsigned long long number)
{
    atomicAnd(&candidates[number / WORD_BITS], ~(1ULL << (number % WORD_BITS & 63)));
}

// `candidates` starts with every bit set. Dimension 1 is the factor, from 2 to the square root of
// the limit, and the work-items along dimension 0 share its multiples.
extern "C" __global__ void sieve(unsigned long long *candidates, unsigned long long limit)
{
    unsigned long long factor = (size_t)blockIdx.y * blockDim.y + threadIdx.y;
    if (factor > 2 && factor % 2 == 0)
        return;  // 2 strikes these multiples

    unsigned long long first = factor * (factor + ((size_t)blockIdx.x * blockDim.x + threadIdx.x));
    for (unsigned long long n = first; n < limit; n += factor * ((size_t)gridDim.x * blockDim.x))
        strike(candidates, n);
}

// One work-item per word.
extern "C" __global__ void count_primes(const unsigned long long *candidates, unsigned long long *primes)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long word = i == 0 ? candidates[i] & ~ZERO_AND_ONE : candidates[i];
    cl_atomic_add_per_warp(primes, popcount(word));
}

// The translation holds only while these assertions do.
CL_SAME_TYPE(WORD_BITS, int);
CL_SAME_TYPE_64(ZERO_AND_ONE, unsigned long long);
static_assert(WORD_BITS != 0, "WORD_BITS has changed too much: translate again");
