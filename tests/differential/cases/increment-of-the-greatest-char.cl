// {"name": "k747", "size": [192], "local": [96], "offset": [0], "expected": "7809c48bb1259dd7"}
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define K4_747 0x8000000000000000uL
static uint f1_747(long a, uint b)
{
    uint step = 0;
    long *p2 = ((ushort)(((int)b) & 2 ? ((ushort)a) : ((ushort)b)) < ((ushort)a)) ? &a : &a;
    ulong v3 = select(K4_747, 18446744073709551615uL, ((long)b));
    return ((b * b) << ((short)(*p2)));
}
constant short table5_747[4] = {-7, 300, 0x7fff, 0};
#define T7_747 char
#ifdef PEER
#define either9_747(c, a, b, v) (c ? (*(a) ^= (v)) : (*(b) ^= (v)))
#else
void either9_747(int c, ulong *a, ulong *b, ulong v) { *(c ? a : b) ^= v; }
#endif

kernel void k747(global ulong *out, global const uint *in, global uint *narrow,
global long *wide, global uint *tickets, int n)
{
    int id = get_global_id(0);
    const uint lid = id % 96, group = n - 2;
    uint step = 0;
    ulong sum = 0;
    T7_747 v6 = (char)(((char)in[id]) - ((char)(uint)get_global_id(1)));
    ushort v8 = (ushort)((((ushort)in[2 * id]) >> 9) * (((ushort)n) >> 9));
    v6++;
    if (((v6 >= (char)0xdeu) || !((v6 ^ ((char)(uint)get_global_id(1))) % 7 != 0))) {
        atomic_add(&tickets[1], atomic_inc(tickets) * 3);
    } else {
        --v8;
    }
    if (((short)(table5_747[(uint)get_global_id(1) & 3] ^ table5_747[in[2 * id] & 3] & ((short)in[id])) > table5_747[in[2 * id] & 3]) && (((short)out[id]) > ((short)(uint)get_global_id(1)))) { out[id] ^= (n & 2 ? ((ulong)in[id]) : ((ulong)in[id % 61])); return; }
    switch ((group ^ ((uint)get_global_id(1) <= 0xffffffffu)) % 5) {
        default: {
            either9_747((((n ^ n) % 7 != 0) && (((uchar)0xffu ^ ((uchar)out[id])) % 7 > 1)), &out[id], &sum, ((ulong)((out[id] - ((char)in[group])) >> 0)));
        } break;
        case 2: case 4: {
            if (((convert_long_sat(((short)group)) ^ ((long)lid)) % 7 < 3) && (0x7fffffffffffffffL < ((long)in[id + 3]))) { out[id] ^= select(((ulong)in[2 * id]), out[id], ((long)(uint)get_global_id(1))); return; }
        } break;
        case 1: {
            v6 ^= ((char)(uint)(((((ulong)((out[id] - ((uchar)lid)) >> 0)) ^ ((ulong)v6)) % 7 != 0) || step--));
        } break;
    }
    sum = sum * 1000003 + v6;
    sum = sum * 1000003 + v8;
    out[id] += sum + step;
}
