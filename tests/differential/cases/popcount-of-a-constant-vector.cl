// {"name": "k49", "size": [48, 12], "local": [16, 4], "offset": [0, 0], "expected": "1f36b911a69947da"}
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
static inline char f1_49(int a, char b)
{
    uint step = 0;
    /* two
    lines */ if ((int)(1)) {
        char *p2 = (int)(1) ? &b : &b;
    }
    return (char)convert_char(convert_int_rte(fdim(convert_float(((uchar)a)), convert_float((uchar)(1))) - trunc(convert_float((uchar)((uchar)__builtin_popcountl(((ulong)b)))))));
}

kernel void k49(global ulong *out, global const uint *in, global uint *narrow,
global ulong *wide, global uint *tickets, int n, local uint *scratch)
{
    const uint lid = (uint)(get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)));
    const uint group = (uint)(get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2)));
    const uint id = group * 64 + lid;
    uint step = 0;
    ulong sum = 0;
    uint v5 = ((uint)f1_49(n, (char)0x80u));
    sum = sum * 1000003 + v5;
    out[id] += sum + step;
}
