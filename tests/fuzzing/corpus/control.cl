#define CHECK(holds) if (!(holds)) out[0] = __LINE__
#define LARGER(a, b) ({ __typeof__(a) x_ = (a), y_ = (b); x_ > y_ ? x_ : y_; })

void bump(int *n) { ++*n; }
void forward(int *n) { return bump(n); }

int classify(char c)
{
    switch (c) {
        int unreached;
    case '0' ... '9': return 1;
    case 'a':
    case 'b': { int inner = 2; return inner; }
    default: break;
    case -1: return 3;
    }
    return 0;
}

kernel void k(global int *out)
{
    local int shared[4];
    int n = out[1], steps = 0;
    bool flag = n + 2;
    for (int i = 0, j = 5; i < j; i++, j--) {
        if (i == 1) continue;
        steps += i;
    }
    do forward(&steps); while (steps < 4);
again:
    if (++n < 3) goto again;
    switch (n & 1) case 1: while (n < 5) { n++; default: steps++; }
    shared[get_local_id(0)] = n;
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll 2
    for (;;) { if (n-- == 4) break; }
    CHECK(steps == 6 && n == 3 && shared[0] == 5);
    CHECK(classify('7') + classify('b') + classify(255) + classify(0) == 6);
    CHECK(LARGER(n++, 2) == 3 && (0 ?: n) == 4 && (n ? steps : 0.5f) == 6);
    flag += 2;
    flag--;
    CHECK(!flag && __builtin_expect(n, 4) == 4 && _Generic(n, float: 0, int: 1));
    n ? bump(&n) : (void)0;
    CHECK(n == 5);
}
