// Translated from src/tally.cl by cl2cuda 0.1.0.
// Options: -DWIDTH=25
// Compile with: nvcc -c --prec-div=false --prec-sqrt=false

#include "helpers.cuh"

// From the build options.
#define WIDTH 25

#include "common.cuh"

extern "C" __global__ void tally(const int *values, int *bins, Band band, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(&bins[limited(values[i], band) / WIDTH], 1);
}
