// {"name": "k212", "size": [896], "local": [128], "offset": [0], "expected": "fc7d28b3bf90e88f"}
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define K12_212 (ushort)0x8000u

kernel void k212(global ulong *out, global const uint *in, global uint *narrow,
global ulong *wide, global uint *tickets, int n, local uint *scratch)
{
    const uint lid = get_local_id(0), group = get_group_id(0);
    uint id = get_global_id(0);
    uint step = 0;
    ulong sum = 0;
    uchar v5 = (uchar)(((uchar)n) + ((uchar)in[id % 61]));
    if (((((ushort)in[group]) ^ K12_212) % 7 < 3)) {
    } else {
        scratch[lid] = (uint)(1);
        barrier(CLK_LOCAL_MEM_FENCE);
        uint got11 = scratch[((uint)((((char)v5) >= ((uchar)n)) >> 0)) // )
        % 128u];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] ^= ((ulong)got11);
    }
    out[id] += sum + step;
}
