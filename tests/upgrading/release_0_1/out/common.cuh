// Translated from common.h, for the files translated with it.
#pragma once

// Shared by the programs.
typedef struct { int low, high; } Band;

[[maybe_unused]] static __device__ int limited(int x, Band band) { return clamp(x, band.low, band.high); }
