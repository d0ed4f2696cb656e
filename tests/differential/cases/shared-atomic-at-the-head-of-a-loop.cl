// {"name": "k1740", "size": [48, 4], "local": [16, 4], "offset": [45, 43], "expected": "c0de8ed36e3ad41e"}
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
constant short table1_1740[4] = {-7, 300, 0x7fff, 71};
uint exchange2_1740(local uint *slots, uint lid, uint value)
{
    slots[lid] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value -= slots[(lid + 1) % 64] * 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}
#define M4_1740(x, f) (min(x, f) ^ (char)(x))
#define M8_1740(x, f) (x ^ \
~f)

kernel void k1740(global ulong *out, global const uint *in, global int *narrow,
global long *wide, global uint *tickets, int n, local uint *scratch)
{
    const uint lid = (uint)(get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)));
    const uint group = (uint)(get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2)));
    const uint id = group * 64 + lid;
    uint step = 0;
    ulong sum = 0;
    local char tile[64];
    global ulong *ours = out + group * 64;
    local ulong tally[8];
    for (uint i = lid; i < 8; i += 64)
    tally[i] = in[i] * 0x10001UL;
    barrier(CLK_LOCAL_MEM_FENCE);
    char v3 = (char)M4_1740(((char)table1_1740[in[id % 61] & 3]), ((char)in[group]));
    uint v5 = ((uint)id + in[((uint)id + 0x80000000u) % 64]);
    int v6 = as_int(as_uint(n) + group);
    int v7[3] = {2147483647, ((int)(uint)get_global_id(1))};
    (*(v7 + 1)) = convert_int(convert_long(convert_float_rtz((uchar)M8_1740(((uchar)group), ((uchar)lid))) * 0.25f));
    #if 0
    @
    #endif
    for (int i9 = 0; i9 < (int)(in[((uint)id + (uint)id) % 64] % 5); i9++) {
        atomic_max(&narrow[0 + ((uint)n) % 4], ((int)__builtin_bitreverse64(((ulong)in[group]) ^ out[id])));
        // it's a */ comment
        {
            int i11 = lid % 6;
            do {
                int *p12 = (convert_ulong(v3) < out[id]) ? &(*(v7 + 1)) : &v7[0x7fffffffu % 3];
            } while (i11-- > 0 && ((((char)(v3 / (~(((char)in[id % 61]) & (char)63 | (char)2))) ^ v3) % 7 > 1) || i11 & 1));
        }
        v7[((uint)(*(v7 + 1))) % 3] /= (~(((clamp(v7[(uint)get_global_id(0) % 3], (int)3, (int)100) >> 1) - (((int)in[id + 3]) >> 1)) & (int)63 | (int)2));
    }
    v5 ^= convert_uint(convert_long_rte(convert_float(as_int(as_uint(((int)in[((uint)id + in[group]) % 64])) - (uint)get_global_id(0)) // )
    ) * 0.25f));
    char *p13 = ((v3 > v3) || !(v7[in[id] % 3] > ((int)v3))) ? &v3 : &v3;
    for (int i14 = 0; i14 < n; i14++) {
        atom_xor(&tally[4 + ((uint)out[id]) % 4], (out[id] - (out[id] - out[id])));
        if ((((((int)lid) >> table1_1740[0x7fffffffu & 3]) ^ v6) % 7 < 3) && ((out[id] ^ ((ulong)in[id + 3])) % 7 < 3)) continue;
        for (int i15 = 0; i15 < (int)(group % 4); i15++) {
            (*p13) -= (char)add_sat((*p13), ((char)in[id % 61]));
        }
    }
    sum = sum * 1000003 + v3;
    sum = sum * 1000003 + v5;
    sum = sum * 1000003 + v6;
    sum = sum * 1000003 + v7[lid % 3];
    sum = sum * 1000003 + (*(v7 + 1));
    sum = sum * 1000003 + (*p13);
    barrier(CLK_LOCAL_MEM_FENCE);
    sum ^= tally[id % 8];
    out[id] += sum + step;
}
