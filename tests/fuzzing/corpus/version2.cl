// -cl-std=CL2.0
#define CHECK(holds) if (!(holds)) out[0] = __LINE__

global atomic_int tickets = ATOMIC_VAR_INIT(1);
int table[3] = { 1, 2 }, *global middle = table + 1;
constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

int read(const int *anywhere) { return *anywhere; }
float4 corner(read_only image2d_t image) { return read_imagef(image, nearest, (int2)(0)); }

kernel void copy(read_only image2d_t from, write_only image2d_t to)
{
    write_imagef(to, get_image_dim(to) - 1, corner(from));
}

kernel void k(global int *out)
{
    static int calls;
    local int staged[2];
    int own = 2, expected = 2;
    event_t done = async_work_group_copy(staged, table, 2, 0);
    wait_group_events(1, &done);
    CHECK(read(&own) + read(staged) + read(middle) == 5 && ++calls == 1);
    CHECK(atomic_fetch_add_explicit(&tickets, 1, memory_order_relaxed, memory_scope_device) == 1);
    CHECK(atomic_compare_exchange_strong(&tickets, &expected, 5) && atomic_load(&tickets) == 5);
    own = work_group_reduce_add(own);
    CHECK(ctz(own) == 1 && to_global(middle) == &table[1]);
}
