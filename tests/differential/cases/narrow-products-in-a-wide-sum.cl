// {"name": "k1283", "size": [198], "local": [33], "offset": [0], "expected": "54ecddc6db77bff1"}
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define K3_1283 (ushort)0x7fffu
static inline long4 f1_1283(char3 a, uint b)
{
    uint step = 0;
    for (int i2 = 0; i2 < 3; i2++) {
        a.x ^= ((char)(uint)(((ushort)(((ushort)i2) / (K3_1283 & (ushort)63 | (ushort)1)) >= ((ushort)(uint)get_global_id(0))) || step--));
    }
    #if 0
    @
    #endif
    for (int i4 = 0; i4 < 3; i4++) {
        char3 v5 = convert_char3(convert_int3(mad(convert_float3(convert_uchar3(a)), convert_float3((uchar3)((uchar)0xdbu)), convert_float3((uchar3)((uchar)(uint)get_global_id(0))))));
        uint *p6 = (((((long)(v5).s0) ^ ((long)b)) % 7 > 1) || !((((ulong)b) ^ ((ulong)b)) % 7 < 3)) ? &b : &b;
        v5.s012 ^= ((char3)((char)0xd8u) / (~((char3)((char)b) & (char)63 | (char)2)));
    }
    return as_long4(as_ulong4((long4)(convert_long2((a).s11), ((long)(uint)get_global_id(0)), (long)0xffffffffffffffffu)) * (ulong4)((ulong)(uint)get_global_id(0)));
}
constant short table7_1283[4] = {-7, 300, 0x7fff, 59};
#define K10_1283 (short)0x7fffu

kernel void k1283(global ulong *out, global const uint *in, global uint *narrow,
global ulong *wide, global uint *tickets, int n)
{
    uint id = get_global_id(0);
    const uint lid = id % 33, group = n - 2;
    uint step = 0;
    ulong sum = 0;
    uchar v8 = (uchar)min((uchar)0x7fu, ((uchar)n));
    char3 v9 = convert_char3(convert_int3(convert_float3((char3)((char)group)) - convert_float3((char3)((char)out[id])) * convert_float3((char3)((char)in[group]))));
    v9 = convert_char3(convert_long3_rtp(convert_float3((short3)(K10_1283, (short)0x0u, (short)0x7u)) * 0.25f));
    if (((((uint)get_global_id(1) + ((uint)(v9).y) * 2147483647u) ^ (uint)get_global_id(0)) % 7 > 1)) {
        v9.s1 += (char)as_char(((char)group));
    }
    atom_max(&wide[4 + group % 4], (((int)group) & 2 ? out[id] : out[id]));
    v8 ^= ((uchar)(uint)((((int)(f1_1283(v9, in[id % 61])).hi.s1) >= n) || step--));
    sum = sum * 1000003 + v8;
    sum = sum * 1000003 + (ulong)v9.s0 * 1 + (ulong)v9.s1 * 3 + (ulong)v9.s2 * 5;
    out[id] += sum + step;
}
