// Translated from src/tally.cl by cl2cuda 0.1.0.
// Options: -DWIDTH=25
// Compile with: nvcc -c --prec-div=false --prec-sqrt=false

// ---- Helpers ------------------------------------------------------------------------------------

static __device__ inline int clamp(int x, int low, int high)
{
    return min(max(x, low), high);
}

// ---- src/tally.cl -------------------------------------------------------------------------------

// From the build options.
#define WIDTH 25

// ---- common.h ----
// Shared by the programs.
typedef struct { int low, high; } Band;

static __device__ int limited(int x, Band band) { return clamp(x, band.low, band.high); }
// ---- end of common.h ----

extern "C" __global__ void tally(const int *values, int *bins, Band band, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(&bins[limited(values[i], band) / WIDTH], 1);
}
