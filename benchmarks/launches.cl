// Counts its launches.
__kernel void tick(__global uint *count)
{
    if (get_global_id(0) == 0)
        ++*count;
}
