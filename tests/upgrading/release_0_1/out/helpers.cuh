// Helpers for CUDA that cl2cuda made from OpenCL C. It adds those that each file needs.

#pragma once

static __device__ inline int clamp(int x, int low, int high)
{
    return min(max(x, low), high);
}
