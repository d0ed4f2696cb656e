// Translated from samples/paths.cl by cl2cuda 0.1.0.
// Compile with: nvcc -c --prec-div=false --prec-sqrt=false

// ---- Helpers ------------------------------------------------------------------------------------

typedef unsigned int uint;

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

// As CL_SAME_TYPE. A large literal or a `sizeof` may be `long` in place of `long long`.
#ifndef CL_SAME_TYPE_64
#define CL_SAME_TYPE_64(macro, type) \
    static_assert(cl_same_type(macro + 0ll, (type)0) && sizeof(macro) == 8 && sizeof((char)macro) == 1, \
                  #macro " needs parentheses, or has another type: translate again")
#endif

// ---- samples/paths.cl ---------------------------------------------------------------------------

// OpenCL's constants.
#ifndef ULLONG_MAX
#define ULLONG_MAX 0xffffffffffffffffULL
#endif

// Shortest paths from one node of a directed graph, by the method of Bellman and Ford.
//
// A node's label holds its distance in the high half and its predecessor in the low half, so one
// atom_min keeps the two in step. Every edge is at least 1 long.

#define UNREACHED ULLONG_MAX
#define LABEL(distance, via) ((unsigned long long)(distance) << 32 | (via))

typedef struct {
    uint from;
    uint to;
    uint length;
} Edge;

static __device__ uint distance_of(unsigned long long label)
{
    return label >> 32;
}

// One work-item per node.
extern "C" __global__ void start(unsigned long long *labels, uint source)
{
    uint node = blockIdx.x * blockDim.x + threadIdx.x;
    labels[node] = node == source ? LABEL(0, source) : UNREACHED;
}

// One work-item per edge. After n launches, every path of up to n edges has been tried.
extern "C" __global__ void relax(const Edge *edges, volatile unsigned long long *labels)
{
    Edge edge = edges[(size_t)blockIdx.x * blockDim.x + threadIdx.x];
    unsigned long long label = labels[edge.from];
    if (label != UNREACHED)
        atomicMin((unsigned long long *)&labels[edge.to], LABEL(distance_of(label) + edge.length, edge.from));
}

// One work-item per node. A node that no path reaches gets -1 for both.
extern "C" __global__ void finish(const unsigned long long *labels, int *distances, int *previous)
{
    uint node = blockIdx.x * blockDim.x + threadIdx.x;
    distances[node] = distance_of(labels[node]);
    previous[node] = (int)labels[node];
}

// The translation holds only while these assertions do.
CL_SAME_TYPE_64(UNREACHED, unsigned long long);
CL_UNCHANGED(LABEL(distance, via), ((unsigned long long)(distance) << 32 | (via)));
