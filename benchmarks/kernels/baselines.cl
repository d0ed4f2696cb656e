// Reads every value and does next to nothing with it: the least that a reduction can cost.
__kernel void find(__global const ulong *values, uint count, ulong wanted, __global uint *found)
{
    uint i = get_global_id(0);
    if (i < count && values[i] == wanted)
        *found = i;
}
