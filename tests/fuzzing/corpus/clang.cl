#define CHECK(holds) if (!(holds)) failed[0] = __LINE__
#define OVERLOAD __attribute__((overloadable))
typedef int pair __attribute__((vector_size(8)));
typedef unsigned narrow __attribute__((mode(HI)));
typedef struct { int count; short items[]; } list;
enum sign { MINUS = -1, PLUS = 1 };

constant list primes = {3, {2, 3, 5}};
global long long total = 1LL << 70;

int elsewhere(int x);
static int unused(int x) { return elsewhere(x); }
int OVERLOAD which(char x) { return 1; }
int OVERLOAD which(signed char x) { return 2; }
int OVERLOAD which(enum sign x) { return x; }
uint power(uint x, int n) { return n ? x * power(x, n - 1) : 1; }
void copy(int *to, const int *from) { __builtin_memcpy(to, from, sizeof *to); }

kernel void k(global int *failed)
{
    ulong seed = failed[1] + 3;
    __auto_type hash = (seed * 0x9E3779B97F4A7C15ULL) >> 32;
    pair v = {seed, primes.items[2]};
    narrow low;
    int own = which((signed char)seed) + which((enum sign)PLUS), sum = 0;
    copy(failed + 1, &own);
    CHECK(failed[1] == 3 && hash == 0x1DAA66D2C);
    CHECK(__builtin_add_overflow(own, hash, &low) && __builtin_bswap16(low) == 0x2F6D);
    CHECK(__builtin_clzll(hash) == 95 && total / (seed + 1) >> 64 == 16);
    CHECK((long)__builtin_shufflevector(v, v + 1, 3, 0) == 0x300000006);
    CHECK(__builtin_astype(__builtin_floorf(own), int) == 0x40400000 && bit_reverse(own) < 0);
    for (struct { int at; } s = {0}; s.at < 3; s.at++)
        sum += power(own, s.at) + _Generic(hash, ulong: 1, default: ctz(own));
    CHECK(sum == 13);
    if (0)
        elsewhere(printf(own ? "%d\n" : "%llx\n", hash));
}
