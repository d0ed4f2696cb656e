// {"name": "k401", "size": [16], "local": [16], "offset": [0], "expected": "46f891f8a0113eaf"}
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
typedef struct { short a; int4 b; } S1_401;
typedef struct { long a[2]; S1_401 b; ushort c[2]; } S2_401;
constant short table3_401[4] = {-7, 300, 0x7fff, 20};
#define K5_401 (int)0x80000000u
#define T8_401 ushort
#define M10_401(x, f) (x ^ \
~f)
#define M12_401(x, f) ((x) ^ (f))
#define M13_401(x, f) mi##n(x, /* the other */ f)
#define M15_401(x, f) (min(x, f) ^ (int4)(x))

kernel void k401(global ulong *out, global const uint *in, global uint *narrow,
global long *wide, global uint *tickets, int n)
{
    const uint lid = get_local_id(0), group = get_group_id(0);
    const int id = get_global_id(0);
    if (id >= n * 23) return;
    uint step = 0;
    ulong sum = 0;
    int4 v4 = ((int4)((int)lid) % ((int4)((int)0xffffffffu, 2, K5_401, 0x0) & (int)63 | (int)1));
    long v6 = ((long)((((char)in[2 * id]) + out[id]) >> 0));
    T8_401 v7[3] = {((ushort)table3_401[group & 3]), ((ushort)group)};
    short4 v9 = M10_401((short4)((short)table3_401[group & 3]), (short4)((short)group));
    S2_401 s11 = {{(long)0xd3d015e95e560c6du, v6}, {((short)in[id + 3]), (int4)((int)in[id])}, {v7[(uint)get_global_id(0) % 3], ((ushort)(vload4(id % 15, in + 1)).y)}};
    if ((((((int)out[id]) ^ n) % 7 < 3) || !((out[id] ^ out[id]) % 7 > 1))) {
        if (((table3_401[((uint)s11.b.a) & 3] <= (short)0x8000u) && (((ushort)0xffffu ^ (*(v7 + 1))) % 7 != 0)) && ((n ^ n) % 7 > 1)) { out[id] ^= (~((ulong)v7[(uint)get_global_id(1) % 3]) ^ ((ulong)in[2 * id])); return; }
    } else {
        if ((M13_401(s11.a[(uint)id & 1], v6) /* a, b */ > (long)0xb71a27b9cc10b7ecu) && ((((short)(*(v7 + 1))) ^ s11.b.a) % 7 < 3)) { out[id] ^= ((ulong)((in[2 * id] * (*(v7 + 1))) >> 0)); return; }
        if ((((ushort)((ushort)((0xe24971709f3f8144uL * 0x7fffffffu) >> 0)) ^ s11.c[2147483648u & 1]) % 7 < 3) && (((int)(uint)get_global_id(1)) >= n)) { out[id] ^= (out[id] - out[id]); return; }
    }
    for (int i14 = 0; i14 < n; i14++) {
        s11.b.b = M15_401(v4, s11.b.b);
        {
            int i16 = (uint)id % 6;
            do {
                ushort *p17 = (((char)clz(((char)lid)) ^ ((char)(s11.b.b).w)) % 7 > 1) ? &(*(v7 + 1)) : &(*(v7 + 1));
                atomic_max(&narrow[0 + ((uint)i14) % 4], (0x7fffffffu - (in[group] - ((uint)(v4).z))));
                s11.c[(uint)id & 1] -= (ushort)convert_ushort(convert_long_rtp(convert_float((uchar)(((uchar)(v4).hi.lo) * ((uchar)in[id]))) * 0.25f));
            } while (i16-- > 0 && (((ushort)((*(v7 + 1)) % (v7[in[group] % 3] | (ushort)1)) < v7[((uint)v6) % 3]) || i16 & 1));
        }
    }
    int4 *p18 = (((ushort)(((ushort)(v9).lo.s1) >> ((char)(uint)get_global_id(0))) ^ ((ushort)(v4).s3)) % 7 != 0) ? &s11.b.b : &v4;
    if (lid == (uint)id % 9) {
        S2_401 *s19 = &s11;
    }
    for (int i20 = 0; i20 < (int)(((uint)(v9).hi.hi) % 5); i20++) {
        s11.c[step++ & 1] ^= (ushort)((ushort)((((char)lid) ^ table3_401[in[2 * id] & 3]) >> 9));
    }
    sum = sum * 1000003 + (ulong)v4.s0 * 1 + (ulong)v4.s1 * 3 + (ulong)v4.s2 * 5 + (ulong)v4.s3 * 7;
    sum = sum * 1000003 + v6;
    sum = sum * 1000003 + v7[lid % 3];
    sum = sum * 1000003 + (*(v7 + 1));
    sum = sum * 1000003 + (ulong)v9.s0 * 1 + (ulong)v9.s1 * 3 + (ulong)v9.s2 * 5 + (ulong)v9.s3 * 7;
    sum = sum * 1000003 + s11.a[lid & 1];
    sum = sum * 1000003 + s11.b.a;
    sum = sum * 1000003 + (ulong)s11.b.b.s0 * 1 + (ulong)s11.b.b.s1 * 3 + (ulong)s11.b.b.s2 * 5 + (ulong)s11.b.b.s3 * 7;
    sum = sum * 1000003 + s11.c[lid & 1];
    sum = sum * 1000003 + (ulong)(*p18).s0 * 1 + (ulong)(*p18).s1 * 3 + (ulong)(*p18).s2 * 5 + (ulong)(*p18).s3 * 7;
    out[id] += sum + step;
}
