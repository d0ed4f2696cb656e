// {"name": "k1361", "size": [640], "local": [128], "offset": [0], "expected": "91b8b9c9cff7ea40"}
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
static void f1_1361(ulong *p, uint a)
{
    uint step = 0;
    if ((int)(1) && (((long)p[0]) < (long)(1))) return;
    p[0] /= (convert_ulong(convert_int_rtn(convert_float(((uchar)p[0])) - convert_float((uchar)(1)) * convert_float((uchar)(1)))) & (ulong)63 | (ulong)1);
}
constant short table2_1361[4] = {-7, 300, 0x7fff, 84};

kernel void k1361(global ulong *out, global const uint *in, global int *narrow,
global long *wide, global uint *tickets, int n, local uint *scratch)
{
    const uint lid = get_local_id(0), group = get_group_id(0);
    uint id = get_global_id(0);
    uint step = 0;
    ulong sum = 0;
    local uint tally[8];
    for (uint i = lid; i < 8; i += 128)
    tally[i] = in[i] * 0x10001UL;
    barrier(CLK_LOCAL_MEM_FENCE);
    int v3 = ((int)in[id % 61]);
    if (((table2_1361[group & 3] ^ (short)(1)) % 7 > 1)) {
        for (int i5 = 0; i5 < n; i5++) {
        }
    } else {
        if ((table2_1361[lid & 3] <= (short)(1))) {
            ulong v8 = (ulong)(1);
            f1_1361(&v8, (uint)(1));
        } else {
        }
    }
    sum = sum * 1000003 + v3;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum ^= tally[id % 8];
    out[id] += sum + step;
}
