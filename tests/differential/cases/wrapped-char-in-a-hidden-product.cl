// {"name": "k1445", "size": [256], "local": [64], "offset": [0], "expected": "65f2f70b88d7b37c"}
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
void f1_1445(int *p, uint a)
{
    uint step = 0;
    p[0] >>= as_int(as_uint(p[0]) + a);
    int *p2 = (((((long)p[0]) >> 1) + (((long)p[0]) >> 1)) <= ((long)p[0])) ? &p[0] : &p[0];
}
constant short table3_1445[4] = {-7, 300, 0x7fff, 23};
#define K6_1445 (uchar)0x56u
#define M7_1445(x, f) (min(x, f) ^ (char)(x))

kernel void k1445(global ulong *out, global const uint *in, global int *narrow,
global ulong *wide, global uint *tickets, int n)
{
    const int id = get_global_id(0);
    const uint lid = id % 64, group = n - 2;
    if (get_global_id(0) + n >= get_global_size(0) + 0) return;
    uint step = 0;
    ulong sum = 0;
    uint v4 = select(in[id + 3], group, n);
    char2 v5 = as_char2(as_uchar2((char2)((char)(uint)get_global_id(0))) * (uchar2)(K6_1445, (uchar)0x7u));
    // it's a */ comment
    out[id] = (char)M7_1445((v5).hi, ((char)group));
    v5 ^= (~v5 ^ v5);
    ulong v8 = (((ulong)(uint)get_global_id(0)) ^ out[id]);
    char2 v9 = (~v5 ^ v5);
    sum = sum * 1000003 + v4;
    sum = sum * 1000003 + (ulong)v5.s0 * 1 + (ulong)v5.s1 * 3;
    sum = sum * 1000003 + v8;
    sum = sum * 1000003 + (ulong)v9.s0 * 1 + (ulong)v9.s1 * 3;
    out[id] += sum + step;
}
