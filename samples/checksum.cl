// A checksum of 64-bit words that notices a changed word, and two that have changed places.
//
// Each group folds its words together in local memory, and then makes one global update.

#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define GOLDEN_RATIO 0x9e3779b97f4a7c15UL
#define MULTIPLIER 0xff51afd7ed558ccdUL

// What the word at a position adds to the checksum.
ulong digest(ulong word, ulong position)
{
    ulong mixed = (word + position * GOLDEN_RATIO) * MULTIPLIER;
    return mixed ^ mixed >> 33;
}

// `total` starts as zero.
__kernel void checksum(__global const ulong *words, ulong count, __global ulong *total)
{
    __local ulong partial;

    if (get_local_id(0) == 0)
        partial = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    size_t i = get_global_id(0);
    if (i < count)
        atom_xor(&partial, digest(words[i], i));
    barrier(CLK_LOCAL_MEM_FENCE);

    if (get_local_id(0) == 0)
        atom_xor(total, partial);
}
