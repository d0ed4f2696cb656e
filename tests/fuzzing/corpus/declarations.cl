// Each kernel of this folder leaves in out[0] the line of a check that does not hold, or 0.
#define CHECK(holds) if (!(holds)) out[0] = __LINE__
#define NOT_VARIADIC(x) x __VA_ARGS__

typedef int row[3], *cursor;
typedef const row fixed_row;
typedef struct node { struct node *next; int value; } node;
typedef float pair __attribute__((ext_vector_type(2)));
struct later;
enum level { LOW, HIGH = 1 << 4, HIGHER };
enum { WIDE = 0x80000000, NARROW = 1 };
extern constant int primes[], never_defined[];
constant float unknown = NAN + NAN, endless = 1e38f * 10, größe = 2;
constant short meaningless = NAN, cut = 2.5f;
constant int primes[] = { 2, 3, 5, 7 }, count = sizeof primes / sizeof *primes;
constant int *constant third = &primes[2];
constant char greeting[] = "hi" "\x21";
struct later { short a, b[2]; };

struct made { int x; } make(int x) { struct made m = { x }; return m; }
static inline int sum(const int values[static 3]) { return values[0] + values[1] + values[2]; }
int (*pick(row *rows, int i))[3] { return rows + i; }
int twice(int), thrice(int);

kernel void k(global int *out)
{
    row rows[2] = { { 1, 2, 3 }, 4, 5 };
    fixed_row ones = { 1, 1, 1 };
    node last = { 0, 2 }, first = { .value = 1, .next = &last };
    int unsigned const volatile seven = 7;
    const int length = 2;
    int sized[length * 2];
    cursor at = *rows;
    typeof(*at) copy = 3;
    const __typeof__(&copy) same = &copy, *indirect = &same;
    __typeof__(sized) wider[2];
    enum level level = HIGHER;
    struct { const row plain; fixed_row fixed[2]; } members = { 1, 2, 3, 4 };
    pair both = 1.5f;
    CHECK(sum(*pick(rows, 1)) == 9 && sum(ones) == 3);
    CHECK(first.next->value == 2 && sizeof sized == 16);
    CHECK(*third + count == 9 && greeting[2] == '!' && seven + copy == 10);
    CHECK(level == 17 && WIDE > NARROW && both.y == 1.5f);
    CHECK(++**indirect == 4 && sizeof wider == 32);
    CHECK(members.plain[2] + members.fixed[0][0] == 7 && sizeof members == 36);
    CHECK(isnan(unknown) && isinf(endless) && größe == cut);
    CHECK(make(4).x == 4 && twice(thrice(1)) == 6);
    CHECK(sizeof(struct inner { char c; long n; }) == 16);
    {
        typedef long row;
        struct later { char only; } shadow = { 1 };
        int node = sizeof(row) + sizeof shadow;
        CHECK(node == 9);
    }
}

int twice(int n) { return 2 * n; }
int thrice(int n) { return 3 * n; }
