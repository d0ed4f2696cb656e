// Translated from samples/bloom.cl by cl2cuda 0.1.0.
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

typedef unsigned long long __attribute__((may_alias)) cl_ulong;

typedef unsigned int __attribute__((may_alias)) cl_uint;

typedef int __attribute__((may_alias)) cl_int;

// Dividing by zero gives some value, and never traps.
static inline cl_uint cl_modulo_uint(cl_uint a, cl_uint b)
{
    return a % (b == 0 ? 1 : b);
}

static inline cl_uint cl_remainder_uint(cl_uint a, cl_uint b)
{
    return cl_modulo_uint(a, b);
}

static inline cl_ulong cl_atomic_or_ulong(volatile cl_ulong *p, cl_ulong v)
{
    return __atomic_fetch_or(p, v, __ATOMIC_SEQ_CST);
}

// Skips an update that would change nothing.
static inline void cl_load_first_or_ulong(volatile cl_ulong *p, cl_ulong v)
{
    cl_ulong old = __atomic_load_n(p, __ATOMIC_RELAXED);
    if (((cl_ulong)((cl_ulong)old | v)) != old)
        cl_atomic_or_ulong(p, v);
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

typedef unsigned char __attribute__((may_alias)) cl_uchar;

static inline cl_ulong cl_get_global_id(const cl_item *item, cl_uint dim)
{
    return dim < 3 ? cl_first_id(item, dim) + item->local_id[dim] : 0;
}

static inline void cl_move(cl_item *item, int x, int y, int z)
{
    item->local_id[0] = x, item->local_id[1] = y, item->local_id[2] = z;
}

// ---- samples/bloom.cl ---------------------------------------------------------------------------

// Each kernel is a function that runs a whole range, and returns when it has finished:
//
//     int NAME(work_dim, global_size, local_size, global_offset, arguments...)
//
// The three arrays have work_dim elements; local_size and global_offset may be NULL. In place of a
// __local pointer, pass its size in bytes. The result is 0, or 1 if memory ran out, or 2 if the
// sizes are not valid for the kernel.

static __attribute__((noinline)) void insert_group(cl_item *item, const cl_ulong *keys, cl_ulong *filter, cl_uint words)
{
    cl_ulong first_id = cl_first_id(item, 0);
    cl_int height = cl_side(item, 1);
    cl_int width = cl_side(item, 0);
    cl_int depth = cl_side(item, 2);
    {
        cl_uint words_;
        cl_int k;
        cl_int k_;
        {
            __label__ finish;
            words_ = words;
            k = 0;
            for (cl_int z = 0; z < depth; z++) {
                for (cl_int y = 0; y < height; y++) {
                    for (cl_int x = 0; x < width; x++) {
                        cl_int k_2;
                        cl_ulong t;
                        cl_ulong key;
                        cl_ulong key_;
                        cl_ulong key_2;
                        cl_ulong result;
                        cl_ulong hash;
                        cl_ulong hash_;
                        cl_uint result_;
                        cl_ulong hash_2;
                        cl_ulong bits;
                        cl_ulong result_2;
                        k_2 = k;
                        t = keys[first_id + (cl_ulong)x];
                        key = t;
                        key_ = (key ^ key >> 30) * 0xbf58476d1ce4e5b9ULL;
                        key_2 = (key_ ^ key_ >> 27) * 0x94d049bb133111ebULL;
                        result = key_2 ^ key_2 >> 31;
                        hash = result;
                        hash_ = hash;
                        result_ = cl_remainder_uint((cl_uint)(hash_ >> 32), words_);
                        hash_2 = hash;
                        bits = 0;
                        {
                            __label__ done;
                            for (;;) {
                                if (!(k_2 < 4)) {
                                    goto done;
                                }
                                bits = bits | 1ULL << (hash_2 >> (6 * k_2 & 63) & (cl_ulong)63);
                                k_2 = k_2 + 1;
                            }
                            done:;
                        }
                        result_2 = bits;
                        cl_load_first_or_ulong(&filter[result_], result_2);
                    }
                }
            }
            finish:;
        }
    }
}

// kernel void insert(__global const ulong *keys, __global ulong *filter, uint words)
int insert(unsigned int work_dim, const size_t *global_size, const size_t *local_size, const size_t *global_offset, const cl_ulong *keys, cl_ulong *filter, cl_uint words)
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
                insert_group(&cl_own, keys, filter, words);
            }
        }
    }
    return cl_next < cl_groups;
}

static inline cl_ulong scramble(cl_ulong key)
{
    key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9ULL;
    key = (key ^ key >> 27) * 0x94d049bb133111ebULL;
    return key ^ key >> 31;
}

static inline cl_ulong bits_of(cl_ulong hash)
{
    cl_ulong bits = 0;
    for (cl_int k = 0; k < 4; k++) {
        bits |= (1ULL << (hash >> (6 * k & 63) & (cl_ulong)63));
    }
    return bits;
}

static inline cl_uint word_of(cl_ulong hash, cl_uint words)
{
    return cl_remainder_uint((cl_uint)(hash >> 32), words);
}

static inline void query_item(const cl_ulong *keys, const cl_ulong *filter, cl_uint words, cl_uchar *found, cl_item *item)
{
    cl_ulong i = cl_get_global_id(item, 0);
    cl_ulong hash = scramble(keys[i]);
    cl_ulong bits = bits_of(hash);
    found[i] = (filter[word_of(hash, words)] & bits) == bits;
}

static __attribute__((noinline)) void query_group(cl_item *item, const cl_ulong *keys, const cl_ulong *filter, cl_uint words, cl_uchar *found)
{
    cl_int width = cl_side(item, 0);
    cl_int height = cl_side(item, 1);
    cl_int depth = cl_side(item, 2);
    for (cl_int z = 0; z < depth; z++) {
        for (cl_int y = 0; y < height; y++) {
            for (cl_int x = 0; x < width; x++) {
                (cl_move(item, x, y, z), query_item(keys, filter, words, found, item));
            }
        }
    }
}

// kernel void query(__global const ulong *keys, __global const ulong *filter, uint words, __global uchar *found)
int query(unsigned int work_dim, const size_t *global_size, const size_t *local_size, const size_t *global_offset, const cl_ulong *keys, const cl_ulong *filter, cl_uint words, cl_uchar *found)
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
                query_group(&cl_own, keys, filter, words, found);
            }
        }
    }
    return cl_next < cl_groups;
}
