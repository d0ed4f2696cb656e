// Translated from samples/bloom.cl by cl2cuda 0.1.0.
// Compile with: nvcc -c --prec-div=false --prec-sqrt=false

// ---- Helpers ------------------------------------------------------------------------------------

typedef unsigned int uint;

typedef unsigned char uchar;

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

// CL_SAME_TYPE(M, type) lets the macro M take any other value of that type.
#ifndef CL_SAME_TYPE
template <class cl_A, class cl_B> __host__ __device__ constexpr bool cl_same_type(cl_A, cl_B) { return false; }
template <class cl_A> __host__ __device__ constexpr bool cl_same_type(cl_A, cl_A) { return true; }
#define CL_SAME_TYPE(macro, type) \
    static_assert(cl_same_type((macro), (type)0) && sizeof((char)macro) == 1, \
                  #macro " needs parentheses, or has another type: translate again")
#endif

// ---- samples/bloom.cl ---------------------------------------------------------------------------

// A Bloom filter of 64-bit keys: a set that may claim a key that it lacks, but never loses one.
//
// All the bits of a key lie in one word, so inserting it is a single atom_or.

#ifndef BITS_PER_KEY
#define BITS_PER_KEY 4
#endif

#define BIT(n) (1ULL << (n))

// The finaliser of SplitMix64: each bit of the key changes half the bits of the result.
static __device__ unsigned long long scramble(unsigned long long key)
{
    key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9ULL;
    key = (key ^ key >> 27) * 0x94d049bb133111ebULL;
    return key ^ key >> 31;
}

// The low half of a hash picks the bits, six at a time.
static __device__ unsigned long long bits_of(unsigned long long hash)
{
    unsigned long long bits = 0;
    for (int k = 0; k < BITS_PER_KEY; k++)
        bits |= BIT(hash >> (6 * k & 63) & 63);
    return bits;
}

// The high half picks the word.
static __device__ uint word_of(unsigned long long hash, uint words)
{
    return (uint)(hash >> 32) % words;
}

extern "C" __global__ void insert(const unsigned long long *keys, unsigned long long *filter, uint words)
{
    unsigned long long hash = scramble(keys[(size_t)blockIdx.x * blockDim.x + threadIdx.x]);
    atomicOr(&filter[word_of(hash, words)], bits_of(hash));
}

extern "C" __global__ void query(const unsigned long long *keys, const unsigned long long *filter, uint words,
                                 uchar *found)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long hash = scramble(keys[i]);
    unsigned long long bits = bits_of(hash);
    found[i] = (filter[word_of(hash, words)] & bits) == bits;
}

// The translation holds only while these assertions do.
CL_SAME_TYPE(BITS_PER_KEY, int);
CL_UNCHANGED(BIT(n), (1ULL << (n)));
