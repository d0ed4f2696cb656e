// {"name": "k439", "size": [768], "local": [128], "offset": [0], "expected": "9107525c3d034903"}
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

kernel void k439(global ulong *out, global const uint *in, global uint *narrow,
global long *wide, global uint *tickets, int n, local uint *scratch)
{
    const uint lid = get_local_id(0), group = get_group_id(0);
    size_t id = get_global_id(0);
    uint step = 0;
    ulong sum = 0;
    ushort v12 = (ushort)((ushort)((((short)in[id % 61]) ^ ((ushort)in[group])) >> 0));
    --v12;
    sum = sum * 1000003 + v12;
    out[id] += sum + step;
}
