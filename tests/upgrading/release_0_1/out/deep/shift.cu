// Translated from src/deep/shift.cl by cl2cuda 0.1.0.
// Options: -DWIDTH=25 -DSTEP=1
// Compile with: nvcc -c --prec-div=false --prec-sqrt=false

#include "../helpers.cuh"

// From the build options.
#define WIDTH 25
#define STEP 1

#include "../common.cuh"

extern "C" __global__ void shift_shift(int *x, Band band) { *x = limited(*x + STEP, band); }
