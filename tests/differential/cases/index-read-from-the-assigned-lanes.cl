// {"name": "k306", "size": [5, 6], "local": [5, 3], "offset": [0, 0], "expected": "e3fe5360c2e6f16b"}
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
constant short table7_306[4] = {-7, 300, 0x7fff, 68};

kernel void k306(global ulong *out, global const uint *in, global int *narrow,
global long *wide, global uint *tickets, int n, local uint *scratch)
{
    const uint lid = (uint)(get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)));
    const uint group = (uint)(get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2)));
    const uint id = group * 15 + lid;
    uint step = 0;
    ulong sum = 0;
    char4 v9[3] = {(char4)(1), (char4)(1)};
    v9[((uint)((*(v9 + 1))).even.s1) % 3].zywx ^= (char4)((char3)((char)table7_306[(uint)(1) & 3]), (char)(1));
    out[id] += upsample((uint)(1), (in[group] ^ (((int)((*(v9 + 1))).lo.odd) > (int)(1))));
    out[id] += sum + step;
}
