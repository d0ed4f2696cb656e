#include "common.h"

kernel void shift(global int *x, Band band) { *x = limited(*x + STEP, band); }
