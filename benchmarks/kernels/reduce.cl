// The sum of each group's values, by halving.
__kernel void reduce(__global const float *in, __global float *sums, uint n, __local float *scratch)
{
    uint id = get_local_id(0);
    uint i = get_global_id(0);
    scratch[id] = i < n ? in[i] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint step = get_local_size(0) / 2; step > 0; step >>= 1) {
        if (id < step)
            scratch[id] += scratch[id + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0)
        sums[get_group_id(0)] = scratch[0];
}
