// SHA-256, as FIPS 180-4 defines it. The cache's names and checksums are made with it.

#include "compiler.h"

enum { BLOCK = 64, ROUNDS = 64 };

static uint32_t round_constants[ROUNDS], first_state[8];
static pthread_once_t computed = PTHREAD_ONCE_INIT;

// The first 32 bits of the fraction of a square or cube root.
static uint32_t root_fraction(unsigned int number, int degree)
{
    const unsigned __int128 scaled = (unsigned __int128)number << 32 * degree;
    uint64_t root = 0;
    for (uint64_t bit = 1ull << 36; bit; bit >>= 1) {
        unsigned __int128 trial = root | bit;
        root |= trial * trial * (degree == 3 ? trial : 1) <= scaled ? bit : 0;
    }
    return (uint32_t)root;
}

static void compute_constants(void)
{
    for (unsigned int number = 2, found = 0; found < ROUNDS; number++) {
        unsigned int divisor = 2;
        while (number % divisor)
            divisor++;
        if (divisor < number)
            continue;
        if (found < COUNT(first_state))
            first_state[found] = root_fraction(number, 2);
        round_constants[found++] = root_fraction(number, 3);
    }
}

static uint32_t turn(uint32_t x, int bits) { return x >> bits | x << (32 - bits); }

static void absorb(uint32_t state[8], const unsigned char *block)
{
    uint32_t w[ROUNDS];
    for (size_t k = 0; k < 16; k++)
        w[k] = (uint32_t)block[4 * k] << 24 | (uint32_t)block[4 * k + 1] << 16
            | (uint32_t)block[4 * k + 2] << 8 | block[4 * k + 3];
    for (size_t k = 16; k < ROUNDS; k++) {
        uint32_t early = w[k - 15], late = w[k - 2];
        w[k] = w[k - 16] + (turn(early, 7) ^ turn(early, 18) ^ early >> 3) + w[k - 7]
            + (turn(late, 17) ^ turn(late, 19) ^ late >> 10);
    }
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5],
             g = state[6], h = state[7];
    for (size_t k = 0; k < ROUNDS; k++) {
        uint32_t one = h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g))
            + round_constants[k] + w[k];
        uint32_t two = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + one, d = c, c = b, b = a, a = one + two;
    }
    const uint32_t added[] = {a, b, c, d, e, f, g, h};
    for (size_t k = 0; k < COUNT(added); k++)
        state[k] += added[k];
}

void sha256(unsigned char digest[DIGEST], const void *data, size_t size)
{
    pthread_once(&computed, compute_constants);
    uint32_t state[8];
    memcpy(state, first_state, sizeof state);
    size_t rest = size % BLOCK, padded = rest < BLOCK - 8 ? BLOCK : 2 * BLOCK;
    for (size_t at = 0; at < size - rest; at += BLOCK)
        absorb(state, (const unsigned char *)data + at);
    unsigned char tail[2 * BLOCK] = {0};
    if (rest)
        memcpy(tail, (const char *)data + size - rest, rest);
    tail[rest] = 0x80;
    for (size_t k = 0; k < 8; k++)
        tail[padded - 1 - k] = (unsigned char)(8 * size >> 8 * k);
    for (size_t at = 0; at < padded; at += BLOCK)
        absorb(state, tail + at);
    for (size_t k = 0; k < DIGEST; k++)
        digest[k] = (unsigned char)(state[k / 4] >> (24 - 8 * (k % 4)));
}
