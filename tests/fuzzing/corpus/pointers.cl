#define CHECK(holds) if (!(holds)) out[0] = __LINE__
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

typedef struct { int count; float weights[2]; } cell;

global int *after(global void *p, size_t bytes) { return (global int *)((global char *)p + bytes); }

kernel void k(global int *restrict out)
{
    local cell cells[2];
    local volatile uint ticket;
    int own[4] = { 1, 2, 3, 4 }, *end = own + 4, **handle = &end;
    const int *walker = &1[own];
    void *anything = own;
    global int *nothing = NULL;
    half small = 1.5h;
    ticket = 0;
    cells[1].count = 0;
    (cells + 1)->weights[1] = small * 2;
    atomic_add(&cells[1].count, 2);
    atomic_inc(&ticket);
    CHECK(*handle - walker == 3 && walker > own && *(int *)anything == 1);
    CHECK(!nothing && (nothing ? nothing : out) == out && after(out, 4) == &out[1]);
    CHECK(cells[1].count + ticket == 3 && cells[1].weights[1] == 3);
    CHECK((ulong)end - (uintptr_t)own == 16 && (*handle)[-1] == 4);
    CHECK((uchar)end - (uchar)own == 16 - 256 * ((uchar)end < 16) && (uint *)own == walker - 1);
    CHECK((half){ small } == 1.5f && ((int4){ (int2)(1, 2), 3, own[3] }).y == 2);
    CHECK((own[1] *= small) == 3 && (own[1] -= 0.5h) == 2);
    CHECK(sizeof "abc" == 4 && "abc"[1] == 'b');
    if (out[1]) printf("%d %d", atomic_inc(out), own[0]++ ?: *out);
    if (out[1])
        printf("%d %v2hlf %s\n", *walker, (float2)small, ({ barrier(0); "text"; }));
}
