// Keeps the values below a threshold, in any order. The atomic's result is the place to write.
__kernel void compact(__global const uint *values, uint count, uint threshold,
                      __global uint *kept, __global uint *kept_count)
{
    uint i = get_global_id(0);
    if (i < count && values[i] < threshold)
        kept[atomic_inc(kept_count)] = values[i];
}
