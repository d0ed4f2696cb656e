// The sieve of Eratosthenes, with one bit per number.
//
// Work-items that strike out the multiples of different factors meet in the same word, so each
// clears its bits with atom_and.

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define WORD_BITS 64
#define ZERO_AND_ONE 3UL

void strike(__global ulong *candidates, ulong number)
{
    atom_and(&candidates[number / WORD_BITS], ~(1UL << number % WORD_BITS));
}

// `candidates` starts with every bit set. Dimension 1 is the factor, from 2 to the square root of
// the limit, and the work-items along dimension 0 share its multiples.
__kernel void sieve(__global ulong *candidates, ulong limit)
{
    ulong factor = get_global_id(1);
    if (factor > 2 && factor % 2 == 0)
        return;  // 2 strikes these multiples

    ulong first = factor * (factor + get_global_id(0));
    for (ulong n = first; n < limit; n += factor * get_global_size(0))
        strike(candidates, n);
}

// One work-item per word.
__kernel void count_primes(__global const ulong *candidates, __global ulong *primes)
{
    size_t i = get_global_id(0);
    ulong word = i == 0 ? candidates[i] & ~ZERO_AND_ONE : candidates[i];
    atom_add(primes, popcount(word));
}
