// Translated from samples/zbuffer.cl by cl2cuda 0.1.0.
// Compile with: cc -O3 -fopenmp -c

// ---- Helpers ------------------------------------------------------------------------------------

#include <stddef.h>

// Products and sums round as written, pointers of any type may alias, and integers wrap.
#if defined __clang__
#pragma STDC FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#else
#pragma GCC optimize("fp-contract=off", "no-strict-aliasing", "wrapv", "no-trapping-math")
#pragma GCC optimize("no-ivopts")  // with it, gcc 12 may misplace a masked store
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wpsabi"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wunused-variable"

typedef float __attribute__((may_alias)) cl_float;

typedef struct __attribute__((aligned(16), may_alias)) {
    cl_float x, y, z, w;
} cl_float4;

typedef unsigned int __attribute__((may_alias)) cl_uint;

typedef unsigned long long __attribute__((may_alias)) cl_ulong;

typedef int __attribute__((may_alias)) cl_int;

// For how many of the next `count` work-items a rising value compares as it does for the first.
static inline int cl_run_below_rising_uint(cl_uint value, cl_uint bound, unsigned int step, int count)
{
    cl_uint from = (cl_uint)value ^ 0u, to = (cl_uint)bound ^ 0u;  // now rising, and unsigned
    cl_uint last = from < to ? to - 1 : 4294967295u;
    cl_uint more = (last - from) / step;
    return more < (cl_uint)count ? (int)more + 1 : count;
}

static inline cl_uint cl_as_uint_float(cl_float x)
{
    union { cl_float from; cl_uint to; } both = {x};
    return both.to;
}

static inline cl_ulong cl_min_ulong(cl_ulong x, cl_ulong y)
{
    return y < x ? y : x;
}

static inline cl_ulong cl_atomic_min_ulong(volatile cl_ulong *p, cl_ulong v)
{
    cl_ulong old, next;
    __atomic_load(p, &old, __ATOMIC_RELAXED);
    do
        next = cl_min_ulong(old, v);
    while (!__atomic_compare_exchange(p, &old, &next, 1, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    return old;
}

// Skips an update that would change nothing.
static inline void cl_load_first_min_ulong(volatile cl_ulong *p, cl_ulong v)
{
    cl_ulong old = __atomic_load_n(p, __ATOMIC_RELAXED);
    if ((cl_min_ulong(old, v)) != old)
        cl_atomic_min_ulong(p, v);
}

// A launch, the group that a thread is running, and the work-item that it has reached.
typedef struct {
    unsigned int work_dim;
    size_t global_size[3], global_offset[3], enqueued_size[3], num_groups[3];
    size_t group_id[3], local_size[3], local_id[3];
    char *scratch;  // the thread's memory for __local and large or long-lived private variables
    size_t scratch_bytes, column;  // its size, and the length of an array over the work-items
    size_t locals[3], stack;  // offsets: local variables from, to; local arguments. The top of the stack
    size_t bins, bin_bytes;  // where it gathers atomic updates, and the size of one set of bins
} cl_item;

static inline size_t cl_first_id(const cl_item *item, unsigned int dim)
{
    return item->global_offset[dim] + item->group_id[dim] * item->enqueued_size[dim];
}

static inline int cl_side(const cl_item *item, int dim)
{
    return (int)item->local_size[dim];
}

// Adds room to the scratch block, and returns where it starts. A size that overflows stays too large.
static inline size_t cl_reserve(cl_item *range, size_t bytes, size_t alignment)
{
    const size_t most = (size_t)-1 / 4;
    size_t start = (range->scratch_bytes + alignment - 1) / alignment * alignment;
    range->scratch_bytes = bytes < most && start < most ? start + bytes : most;
    return start;
}

// Fills in the sizes of a launch. Returns 0 if they are not valid.
static int cl_plan(cl_item *range, unsigned int work_dim, const size_t *global_size,
    const size_t *local_size, const size_t *global_offset, const size_t *required)
{
    if (work_dim < 1 || work_dim > 3 || !global_size)
        return 0;
    size_t items = 1, room = 256;
    range->work_dim = work_dim;
    for (unsigned int d = 0; d < 3; d++) {
        size_t size = d < work_dim ? global_size[d] : 1, side = 1;
        if (d < work_dim && (local_size || required))
            side = local_size ? local_size[d] : required[d];
        else if (size)
            for (side = size < room ? size : room; size % side; side--) {}
        if (side < 1 || side > 8192 || (required && side != required[d]) || size % side)
            return 0;
        items *= side;
        room = side < room ? room / side : 1;
        range->global_size[d] = size;
        range->enqueued_size[d] = side;
        range->global_offset[d] = d < work_dim && global_offset ? global_offset[d] : 0;
    }
    return items <= 8192;
}

// Counts the groups, and returns how many there are.
static inline size_t cl_divide(cl_item *range)
{
    size_t groups = 1, items = 1;
    for (int d = 0; d < 3; d++) {
        size_t size = range->global_size[d], side = range->enqueued_size[d];
        groups *= range->num_groups[d] = size / side + (size % side != 0);
        items *= side;
    }
    range->column = (items + 15) / 16 * 16;
    return groups;
}

#ifdef _OPENMP
int omp_get_max_threads(void);
#endif

// Into how many parts work is cut, so that threads finish together.
static inline size_t cl_shares(void)
{
#ifdef _OPENMP
    return 8 * (size_t)omp_get_max_threads();
#else
    return 1;
#endif
}

// Takes some of the groups that are left: many at first, and fewer towards the end.
static inline int cl_take(size_t *next, size_t groups, size_t *first, size_t *stop)
{
    size_t shares = cl_shares();
    *first = __atomic_load_n(next, __ATOMIC_RELAXED);
    do
        *stop = *first + (groups - *first + shares - 1) / shares;
    while (*first < groups
        && !__atomic_compare_exchange_n(next, first, *stop, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return *first < groups;
}

// Moves to a group, which is the one after the last unless it is the `first` of a share.
static inline void cl_enter(cl_item *item, size_t index, int first)
{
    size_t *id = item->group_id, *count = item->num_groups;
    if (first || ++id[0] == count[0]) {
        id[0] = index % count[0];
        id[1] = index / count[0] % count[1];
        id[2] = index / count[0] / count[1];
    }
    for (int d = 0; d < 3; d++) {
        size_t side = item->enqueued_size[d], left = item->global_size[d] - id[d] * side;
        item->local_size[d] = left < side ? left : side;
    }
}

static inline cl_ulong cl_get_global_id(const cl_item *item, cl_uint dim)
{
    return dim < 3 ? cl_first_id(item, dim) + item->local_id[dim] : 0;
}

static inline cl_ulong cl_get_global_size(const cl_item *item, cl_uint dim)
{
    return dim < 3 ? item->global_size[dim] : 1;
}

static inline cl_float cl_as_float_uint(cl_uint x)
{
    union { cl_uint from; cl_float to; } both = {x};
    return both.to;
}

static inline void cl_move(cl_item *item, int x, int y, int z)
{
    item->local_id[0] = x, item->local_id[1] = y, item->local_id[2] = z;
}

// ---- samples/zbuffer.cl -------------------------------------------------------------------------

// Each kernel is a function that runs a whole range, and returns when it has finished:
//
//     int NAME(work_dim, global_size, local_size, global_offset, arguments...)
//
// The three arrays have work_dim elements; local_size and global_offset may be NULL. In place of a
// __local pointer, pass its size in bytes. The result is 0, or 1 if memory ran out, or 2 if the
// sizes are not valid for the kernel.

static __attribute__((noinline)) void splat_group(cl_item *item, const cl_float4 *points, cl_uint count, cl_ulong *zbuffer, cl_int width, cl_int height)
{
    cl_ulong first_id = cl_first_id(item, 0);
    cl_int height_ = cl_side(item, 1);
    cl_int width_ = cl_side(item, 0);
    cl_int depth = cl_side(item, 2);
    {
        {
            __label__ finish;
            for (cl_int z = 0; z < depth; z++) {
                for (cl_int y = 0; y < height_; y++) {
                    {
                        cl_int start;
                        cl_int stop;
                        cl_int guard;
                        start = 0;
                        {
                            __label__ row;
                            for (;;) {
                                {
                                    cl_int count_;
                                    count_ = width_ - start;
                                    guard = (cl_uint)(first_id + (cl_ulong)start) >= count;
                                    count_ = cl_run_below_rising_uint((cl_uint)(first_id + (cl_ulong)start), count, 1, count_);
                                    stop = start + count_;
                                }
                                if (guard ? 0 : 1) {
                                    for (cl_int x = start; x < stop; x++) {
                                        cl_uint i;
                                        cl_float t;
                                        cl_float t_;
                                        cl_float t_2;
                                        cl_float p;
                                        cl_float p_;
                                        cl_float p_2;
                                        cl_int x_;
                                        cl_int y_;
                                        cl_float depth_;
                                        cl_uint index;
                                        cl_ulong result;
                                        i = first_id + (cl_ulong)x;
                                        {
                                            __label__ finish_;
                                            if (guard) {
                                                goto finish_;
                                            }
                                            t = points[i].x;
                                            t_ = points[i].y;
                                            t_2 = points[i].z;
                                            p = t;
                                            p_ = t_;
                                            p_2 = t_2;
                                            x_ = (cl_int)__builtin_floorf((p + 1.0f) * (0.5f * (cl_float)width));
                                            y_ = (cl_int)__builtin_floorf((p_ + 1.0f) * (0.5f * (cl_float)height));
                                            if (p_2 <= 0.0f | x_ < 0 | x_ >= width | y_ < 0 | y_ >= height) {
                                                goto finish_;
                                            }
                                            depth_ = p_2;
                                            index = i;
                                            result = (cl_ulong)cl_as_uint_float(depth_) << 32 | (cl_ulong)index;
                                            cl_load_first_min_ulong(&zbuffer[y_ * width + x_], result);
                                            finish_:;
                                        }
                                    }
                                }
                                if (stop == width_) {
                                    goto row;
                                }
                                start = stop;
                            }
                            row:;
                        }
                    }
                }
            }
            finish:;
        }
    }
}

// kernel void splat(__global const float4 *points, uint count, __global ulong *zbuffer, int width, int height)
int splat(unsigned int work_dim, const size_t *global_size, const size_t *local_size, const size_t *global_offset, const cl_float4 *points, cl_uint count, cl_ulong *zbuffer, cl_int width, cl_int height)
{
    cl_item cl_range = {0};
    if (!cl_plan(&cl_range, work_dim, global_size, local_size, global_offset, NULL)) {
        return 2;
    }
    size_t cl_groups = cl_divide(&cl_range), cl_next = 0;
    #pragma omp parallel if (cl_groups > 1)
    {
        cl_item cl_own = cl_range;
        size_t cl_first, cl_stop;
        while (cl_take(&cl_next, cl_groups, &cl_first, &cl_stop)) {
            for (size_t cl_index = cl_first; cl_index < cl_stop; cl_index++) {
                cl_enter(&cl_own, cl_index, cl_index == cl_first);
                splat_group(&cl_own, points, count, zbuffer, width, height);
            }
        }
    }
    return cl_next < cl_groups;
}

static inline void resolve_item(const cl_ulong *zbuffer, cl_float *depth, cl_int *nearest, cl_item *item)
{
    cl_ulong pixel = cl_get_global_id(item, 1) * cl_get_global_size(item, 0) + cl_get_global_id(item, 0);
    cl_ulong winner = zbuffer[pixel];
    depth[pixel] = winner == 0xffffffffffffffffULL ? 0.0f : cl_as_float_uint((cl_uint)(winner >> 32));
    nearest[pixel] = winner == 0xffffffffffffffffULL ? (-1) : (cl_int)winner;
}

static __attribute__((noinline)) void resolve_group(cl_item *item, const cl_ulong *zbuffer, cl_float *depth, cl_int *nearest)
{
    cl_int width = cl_side(item, 0);
    cl_int height = cl_side(item, 1);
    cl_int depth_ = cl_side(item, 2);
    for (cl_int z = 0; z < depth_; z++) {
        for (cl_int y = 0; y < height; y++) {
            for (cl_int x = 0; x < width; x++) {
                (cl_move(item, x, y, z), resolve_item(zbuffer, depth, nearest, item));
            }
        }
    }
}

// kernel void resolve(__global const ulong *zbuffer, __global float *depth, __global int *nearest)
int resolve(unsigned int work_dim, const size_t *global_size, const size_t *local_size, const size_t *global_offset, const cl_ulong *zbuffer, cl_float *depth, cl_int *nearest)
{
    cl_item cl_range = {0};
    if (!cl_plan(&cl_range, work_dim, global_size, local_size, global_offset, NULL)) {
        return 2;
    }
    size_t cl_groups = cl_divide(&cl_range), cl_next = 0;
    #pragma omp parallel if (cl_groups > 1)
    {
        cl_item cl_own = cl_range;
        size_t cl_first, cl_stop;
        while (cl_take(&cl_next, cl_groups, &cl_first, &cl_stop)) {
            for (size_t cl_index = cl_first; cl_index < cl_stop; cl_index++) {
                cl_enter(&cl_own, cl_index, cl_index == cl_first);
                resolve_group(&cl_own, zbuffer, depth, nearest);
            }
        }
    }
    return cl_next < cl_groups;
}
