#include "common.h"

kernel void tally(global const int *values, global int *bins, Band band, int n)
{
    int i = get_global_id(0);
    if (i < n)
        atomic_inc(&bins[limited(values[i], band) / WIDTH]);
}
