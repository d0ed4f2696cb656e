// Translated from samples/bounds.cl by cl2cuda 0.1.0.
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

typedef long long __attribute__((may_alias)) cl_long;

typedef unsigned int __attribute__((may_alias)) cl_uint;

typedef int __attribute__((may_alias)) cl_int;

typedef unsigned long long __attribute__((may_alias)) cl_ulong;

typedef _Bool __attribute__((may_alias)) cl_bool;

static inline cl_long cl_min_long(cl_long x, cl_long y)
{
    return y < x ? y : x;
}

static inline cl_long cl_atomic_min_long(volatile cl_long *p, cl_long v)
{
    cl_long old, next;
    __atomic_load(p, &old, __ATOMIC_RELAXED);
    do
        next = cl_min_long(old, v);
    while (!__atomic_compare_exchange(p, &old, &next, 1, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    return old;
}

// Skips an update that would change nothing.
static inline void cl_load_first_min_long(volatile cl_long *p, cl_long v)
{
    cl_long old = __atomic_load_n(p, __ATOMIC_RELAXED);
    if ((cl_min_long(old, v)) != old)
        cl_atomic_min_long(p, v);
}

static inline cl_long cl_max_long(cl_long x, cl_long y)
{
    return x < y ? y : x;
}

static inline cl_long cl_atomic_max_long(volatile cl_long *p, cl_long v)
{
    cl_long old, next;
    __atomic_load(p, &old, __ATOMIC_RELAXED);
    do
        next = cl_max_long(old, v);
    while (!__atomic_compare_exchange(p, &old, &next, 1, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    return old;
}

// Skips an update that would change nothing.
static inline void cl_load_first_max_long(volatile cl_long *p, cl_long v)
{
    cl_long old = __atomic_load_n(p, __ATOMIC_RELAXED);
    if ((cl_max_long(old, v)) != old)
        cl_atomic_max_long(p, v);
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

// ---- samples/bounds.cl --------------------------------------------------------------------------

// Each kernel is a function that runs a whole range, and returns when it has finished:
//
//     int NAME(work_dim, global_size, local_size, global_offset, arguments...)
//
// The three arrays have work_dim elements; local_size and global_offset may be NULL. In place of a
// __local pointer, pass its size in bytes. The result is 0, or 1 if memory ran out, or 2 if the
// sizes are not valid for the kernel.

static __attribute__((noinline)) void bounds_group(cl_item *item, const cl_long *stamps, cl_uint count, cl_long *range)
{
    cl_ulong first_id = cl_first_id(item, 0);
    cl_int height = cl_side(item, 1);
    cl_int width = cl_side(item, 0);
    cl_int depth = cl_side(item, 2);
    {
        {
            __label__ finish;
            for (cl_int z = 0; z < depth; z++) {
                for (cl_int y = 0; y < height; y++) {
                    for (cl_int x = 0; x < width; x++) {
                        cl_ulong i;
                        cl_long t;
                        cl_long stamp;
                        cl_int result;
                        cl_int holds;
                        cl_long t_;
                        cl_long t_2;
                        i = first_id + (cl_ulong)x;
                        if (i < (cl_ulong)count) {
                            t = stamps[i];
                            stamp = t;
                            result = stamp != 0LL;
                            holds = !!(cl_bool)result;
                        } else {
                            holds = 0;
                        }
                        if (holds != 0) {
                            t_ = stamps[i];
                            cl_load_first_min_long(&range[0], t_);
                            t_2 = stamps[i];
                            cl_load_first_max_long(&range[1], t_2);
                        }
                    }
                }
            }
            finish:;
        }
    }
}

// kernel void bounds(__global const long *stamps, uint count, __global long *range)
int bounds(unsigned int work_dim, const size_t *global_size, const size_t *local_size, const size_t *global_offset, const cl_long *stamps, cl_uint count, cl_long *range)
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
                bounds_group(&cl_own, stamps, count, range);
            }
        }
    }
    return cl_next < cl_groups;
}
