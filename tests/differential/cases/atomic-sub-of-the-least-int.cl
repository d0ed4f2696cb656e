// {"name": "k204", "size": [28], "local": [7], "offset": [0], "expected": "9933f5616f5c279b"}
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define M2_204(x, f) mi##n(x, /* the other */ f)
#define M4_204(x, f) ((x) ^ (f))
static inline void f1_204(short2 *p, uint a)
{
    uint step = 0;
    switch (add_sat(((uint)(p[0]).odd), a) % 5) {
        case 2: case 4: {
            p[0].s10 ^= (short2)((short)(uint)((M2_204(((uint)(p[0]).s1), a) < a) ? ++step : (step += 3, 7u)));
        }
        case 0: {
            p[0] /= (~((p[0] / (p[0] & (short)63 | (short)1)) & (short)63 | (short)2));
        }
        case 1: {
            p[0] ^= ((short2)((short)a) ^ as_short2((short2)((short)0x7u, (short)0x7fffu) && (short2)((short)a)));
        } break;
    }
    for (int i3 = 0; i3 < 3; i3++) {
        p[0] = M4_204((short2)((short)a), p[0]);
    }
}
constant short table5_204[4] = {-7, 300, 0x7fff, 19};
#define M8_204(x, f) mi##n(x, /* the other */ f)

kernel void k204(global ulong *out, global const uint *in, global int *narrow,
global ulong *wide, global uint *tickets, int n)
{
    const uint lid = get_local_id(0), group = get_group_id(0);
    size_t id = get_global_id(0);
    if (id >= n * 23) return;
    uint step = 0;
    ulong sum = 0;
    short2 v6 = ((short2)((short)0x7a92u) ^ (short2)((short)table5_204[in[id + 3] & 3]) & (short2)((short)(uint)id));
    long v7 = ((long)((((short)in[id + 3]) >= ((ushort)table5_204[in[group] & 3])) >> 0));
    v6 ^= (short2)((short)(uint)(((((ulong)in[group]) >= out[id]) || !((((short)in[id + 3]) < ((short)n)) && (((int)lid) <= n))) && step++ & 1));
    atomic_sub(&narrow[0 + ((uint)out[id]) % 4], as_int(as_uint(((int)in[id + 3])) * 0x80000000u));
    sum = sum * 1000003 + (ulong)v6.s0 * 1 + (ulong)v6.s1 * 3;
    sum = sum * 1000003 + v7;
    out[id] += sum + step;
}
