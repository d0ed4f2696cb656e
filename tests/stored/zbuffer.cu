// Translated from samples/zbuffer.cl by cl2cuda 0.1.0.
// Compile with: nvcc -c --prec-div=false --prec-sqrt=false

// ---- Helpers ------------------------------------------------------------------------------------

typedef unsigned int uint;

#ifndef CL_HAS_AS_UINT_1FAE57FC
#define CL_HAS_AS_UINT_1FAE57FC
static __device__ inline unsigned int as_uint(float x) { return __float_as_uint(x); }
#endif

#ifndef CL_HAS_AS_FLOAT_527D5AF4
#define CL_HAS_AS_FLOAT_527D5AF4
static __device__ inline float as_float(unsigned int x) { return __uint_as_float(x); }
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

// ---- samples/zbuffer.cl -------------------------------------------------------------------------

// OpenCL's constants.
#ifndef ULLONG_MAX
#define ULLONG_MAX 0xffffffffffffffffULL
#endif

// Renders a point cloud from the front, keeping the nearest point in each pixel.
//
// A pixel holds its depth in the high half of a ulong and the point's index in the low half, so
// one atom_min settles both. Of two points at the same depth, the earlier one wins.

#define EMPTY ULLONG_MAX
#define NO_POINT (-1)

// Floats that are not negative sort as their bits do.
static __device__ unsigned long long pack(float depth, uint index)
{
    return (unsigned long long)as_uint(depth) << 32 | index;
}

// One work-item per point. The view is the square from -1 to 1, and z is the depth.
extern "C" __global__ void splat(const float4 *points, uint count,
                                 unsigned long long *zbuffer, int width, int height)
{
    uint i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;

    float4 p = points[i];
    int x = (int)floor((p.x + 1.0f) * (0.5f * width));
    int y = (int)floor((p.y + 1.0f) * (0.5f * height));
    if (p.z <= 0.0f || x < 0 || x >= width || y < 0 || y >= height)
        return;  // behind the camera, or out of view

    atomicMin(&zbuffer[y * width + x], pack(p.z, i));
}

// One work-item per pixel. Splits the z-buffer into a depth map and a map of indexes.
extern "C" __global__ void resolve(const unsigned long long *zbuffer, float *depth, int *nearest)
{
    size_t pixel = ((size_t)blockIdx.y * blockDim.y + threadIdx.y) * ((size_t)gridDim.x * blockDim.x) + ((size_t)blockIdx.x * blockDim.x + threadIdx.x);
    unsigned long long winner = zbuffer[pixel];

    depth[pixel] = winner == EMPTY ? 0.0f : as_float((uint)(winner >> 32));
    nearest[pixel] = winner == EMPTY ? NO_POINT : (int)winner;
}

// The translation holds only while these assertions do.
CL_SAME_TYPE_64(EMPTY, unsigned long long);
CL_SAME_TYPE(NO_POINT, int);
