// A Bloom filter of 64-bit keys: a set that may claim a key that it lacks, but never loses one.
//
// All the bits of a key lie in one word, so inserting it is a single atom_or.

#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#ifndef BITS_PER_KEY
#define BITS_PER_KEY 4
#endif

#define BIT(n) (1UL << (n))

// The finaliser of SplitMix64: each bit of the key changes half the bits of the result.
ulong scramble(ulong key)
{
    key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9UL;
    key = (key ^ key >> 27) * 0x94d049bb133111ebUL;
    return key ^ key >> 31;
}

// The low half of a hash picks the bits, six at a time.
ulong bits_of(ulong hash)
{
    ulong bits = 0;
    for (int k = 0; k < BITS_PER_KEY; k++)
        bits |= BIT(hash >> 6 * k & 63);
    return bits;
}

// The high half picks the word.
uint word_of(ulong hash, uint words)
{
    return (uint)(hash >> 32) % words;
}

__kernel void insert(__global const ulong *keys, __global ulong *filter, uint words)
{
    ulong hash = scramble(keys[get_global_id(0)]);
    atom_or(&filter[word_of(hash, words)], bits_of(hash));
}

__kernel void query(__global const ulong *keys, __global const ulong *filter, uint words,
                    __global uchar *found)
{
    size_t i = get_global_id(0);
    ulong hash = scramble(keys[i]);
    ulong bits = bits_of(hash);
    found[i] = (filter[word_of(hash, words)] & bits) == bits;
}
