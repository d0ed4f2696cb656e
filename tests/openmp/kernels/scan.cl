#define GROUP 256

// The inclusive prefix sums within each group, by the method of Hillis and Steele.
__kernel void scan(__global const uint *in, __global uint *out, __global uint *totals)
{
    __local uint sums[GROUP];
    int id = get_local_id(0);
    sums[id] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int offset = 1; offset < GROUP; offset *= 2) {
        uint earlier = id >= offset ? sums[id - offset] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sums[id];
    if (id == GROUP - 1)
        totals[get_group_id(0)] = sums[id];
}
