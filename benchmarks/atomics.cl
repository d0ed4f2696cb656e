// Reductions by atomics. T is the type, UPDATE the atomic, and IDENTITY the value that it ignores.

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

__kernel void into_one(__global const T *values, uint count, __global T *result)
{
    size_t i = get_global_id(0);
    if (i < count)
        UPDATE(result, values[i]);
}

__kernel void into_local(__global const T *values, uint count, __global T *results)
{
    __local T partial;
    if (get_local_id(0) == 0)
        partial = IDENTITY;
    barrier(CLK_LOCAL_MEM_FENCE);

    size_t i = get_global_id(0);
    if (i < count)
        UPDATE(&partial, values[i]);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (get_local_id(0) == 0)
        results[get_group_id(0)] = partial;
}

// There are 2^bits bins, and a hash of the value picks one.
__kernel void into_bins(__global const T *values, uint count, __global T *bins, uint bits)
{
    size_t i = get_global_id(0);
    if (i < count) {
        T value = values[i];
        uint bin = (uint)value * 2654435761u >> (32 - bits);
        UPDATE(&bins[bin], value);
    }
}

// Keeps the values below a threshold, in any order, after their count. The atomic's result is used.
__kernel void compact(__global const uint *values, uint count, __global uint *kept, uint threshold)
{
    uint i = get_global_id(0);
    if (i < count && values[i] < threshold)
        kept[1 + atomic_inc(kept)] = values[i];
}
