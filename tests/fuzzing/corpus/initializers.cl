#define CHECK(holds) if (!(holds)) out[0] = __LINE__

typedef union { int bits; float real; uchar bytes[4]; } word;
typedef struct {
    char tag;
    union { int whole; struct { short low, high; }; };
    float2 at;
    char name[3];
} item;
struct __attribute__((packed)) tight { char a; int b; };
#pragma pack(push, 2)
struct snug { char a; long b; char c; };
#pragma pack(pop)

constant item items[] = { [1] = { 'b', .low = 1, 2, .name = "abc" }, { .at = (float2)(1, 2) } };
constant word one = { .real = 1.0f };
constant int runs[8] = { [1 ... 3] = 4, 5, [6] = -1 };
constant float4 corners[2] = { 1.0f, { 1, 2, 3, 4 } };

int total(const int *values, int n) { int sum = 0; while (n--) sum += *values++; return sum; }

kernel void k(global int *out)
{
    int n = out[1] + 2;
    item own = { 1, n, { 0.5f, n }, "a" }, copies[2] = { own, items[1] };
    word w = { .bytes = { [1] = n } }, zero = {};
    int grid[][2] = { n, [1][1] = 3, 4 }, plain = { n };
    int4 mixed = { (int2)(n), 3, 4 };
    struct tight t = { 1, n };
    CHECK(items[1].whole == 0x20001 && items[2].at.y == 2 && items[1].name[2] == 'c');
    CHECK(one.bits == 0x3f800000 && runs[n] + runs[4] + runs[5] == 9);
    CHECK(corners[0].w == 1 && corners[1].w == 4);
    CHECK(copies[0].low == 2 && copies[1].high == 2 && !own.name[2]);
    CHECK(w.bits == 0x200 && !zero.bits && sizeof grid == 24 && grid[2][0] == 4);
    CHECK(total((int[]){ 1, n, plain }, 3) == 5 && ((item){ .high = n }).whole == 0x20000);
    CHECK(mixed.y + mixed.w == 6 && t.b == 2 && sizeof t == 5);
    struct snug s[2] = { { 1, n } };
    CHECK((char *)&s[1].c - (char *)s == 22 && s[0].b == 2 && sizeof(struct snug) == 12);
    CHECK(__builtin_offsetof(item, at) == 8);
}
