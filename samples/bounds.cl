// Finds the earliest and the latest of a log's timestamps, in nanoseconds since 1970.
//
// They need all 64 bits, and their sign: a time before 1970 is negative.

#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define EARLIEST 0
#define LATEST 1

// What a logger writes when its clock is not set.
#define NOT_SET 0L

bool is_valid(long stamp)
{
    return stamp != NOT_SET;
}

// `range` starts as { LONG_MAX, LONG_MIN }.
__kernel void bounds(__global const long *stamps, uint count, __global long *range)
{
    size_t i = get_global_id(0);
    if (i < count && is_valid(stamps[i])) {
        atom_min(&range[EARLIEST], stamps[i]);
        atom_max(&range[LATEST], stamps[i]);
    }
}
