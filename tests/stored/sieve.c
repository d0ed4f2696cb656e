// Translated from samples/sieve.cl by cl2cuda 0.1.0.
// Compile with: cc -O3 -fopenmp -c

// ---- Helpers ------------------------------------------------------------------------------------

#include <stddef.h>

// Products and sums round as written: only the helpers for a * b + c fuse them.
#if defined __clang__
#pragma STDC FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#else
#pragma GCC optimize("fp-contract=off", "no-strict-aliasing", "no-trapping-math")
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

typedef int __attribute__((may_alias)) cl_int;

static inline cl_ulong cl_atomic_and_ulong(volatile cl_ulong *p, cl_ulong v)
{
    return __atomic_fetch_and(p, v, __ATOMIC_SEQ_CST);
}

// Skips an update that would change nothing.
static inline void cl_load_first_and_ulong(volatile cl_ulong *p, cl_ulong v)
{
    cl_ulong old = __atomic_load_n(p, __ATOMIC_RELAXED);
    if (((cl_ulong)((cl_ulong)old & v)) != old)
        cl_atomic_and_ulong(p, v);
}

static inline void cl_unseen_and_ulong(volatile cl_ulong *p, cl_ulong v)
{
    cl_load_first_and_ulong(p, v);
}

// Updates the thread's own bin, if it has one for this part of the buffer.
static inline void cl_binned_and_ulong(volatile cl_ulong *p, cl_ulong v, const volatile void *buffer, void *bins, size_t size)
{
    size_t offset = (size_t)p - (size_t)buffer;
    if (__builtin_expect(offset < size, 1)) {
        cl_ulong *bin = (cl_ulong *)((char *)bins + offset);
        *bin = (cl_ulong)((cl_ulong)*bin & v);
    } else {
        cl_unseen_and_ulong(p, v);
    }
}

// A launch, the group that a thread is running, and the work-item that it has reached.
typedef struct {
    unsigned int work_dim;
    size_t global_size[3], global_offset[3], enqueued_size[3], num_groups[3];
    size_t group_id[3], local_size[3], local_id[3];
    char *scratch;  // the thread's memory for __local and large or long-lived private variables
    size_t scratch_bytes, column;  // its size, and the length of an array over the work-items
    size_t locals[3];  // in scratch: where __local variables start and end, and arguments start
    size_t stack;  // the top of the thread's stack
    size_t stack_floor;  // a recursion may not go below this
    unsigned int sub_group_size;
    unsigned int turns, starved;  // of work-items that wait for one another
    struct cl_launch *launch;
    size_t bins, bin_bytes;  // where it gathers atomic updates, and the size of one set of bins
} cl_item;

static inline size_t cl_first_id(const cl_item *item, unsigned int dim)
{
    return item->global_offset[dim] + item->group_id[dim] * item->enqueued_size[dim];
}

static inline void *cl_bins(const cl_item *item, size_t set)
{
    return item->scratch + item->bins + set * item->bin_bytes;
}

static inline size_t cl_bin_bytes(const cl_item *item)
{
    return item->bin_bytes;
}

typedef unsigned int __attribute__((may_alias)) cl_uint;

static inline cl_ulong cl_get_global_size(const cl_item *item, cl_uint dim)
{
    return dim < 3 ? item->global_size[dim] : 1;
}

static inline int cl_side(const cl_item *item, int dim)
{
    return (int)item->local_size[dim];
}

// What the threads of a launch share.
struct cl_launch {
    cl_item range;
    size_t groups;
    _Alignas(64) size_t next;  // all threads write it, so it has a cache line of its own
    _Alignas(64) int too_deep, stoppable;
    // For groups that wait for one another: see cl_stalled.
    void (*run)(struct cl_launch *launch, int once), (*hold)(int held);
    struct cl_helper *helpers;
    size_t helped;
};

#ifdef _OPENMP
int omp_get_max_threads(void);
#endif

static inline size_t cl_threads(void)
{
#ifdef _OPENMP
    return (size_t)omp_get_max_threads();
#else
    return 1;
#endif
}

// Into how many parts work is cut, so that threads finish together.
static inline size_t cl_shares(void) { return 8 * cl_threads(); }

// Gives a thread its scratch block. Returns what to free, or NULL.
static inline void *cl_allocate(cl_item *item, size_t alignment)
{
    char *block = (char *)__builtin_malloc(item->scratch_bytes + alignment);
    item->scratch = block ? block + (0 - (size_t)block) % alignment : block;
    return block;
}

static inline void cl_clear_bins_ulong(const cl_item *item, size_t set, cl_ulong identity)
{
    cl_ulong *bins = (cl_ulong *)cl_bins(item, set);
    size_t count = item->bin_bytes / sizeof *bins;
#pragma omp simd
    for (size_t k = 0; k < count; k++)
        bins[k] = identity;
}

// Sets this thread's floating-point control word, and returns the one before. A kernel rounds to
// nearest and traps nothing, whatever the program or one of its libraries has chosen.
#if defined __SSE2__
enum { cl_keep_denormals = 0x1f80, cl_flush_denormals = 0x9fc0 };
#else
enum { cl_keep_denormals = 0, cl_flush_denormals = 1 << 24 };
#endif
static inline unsigned long long cl_swap_float_mode(unsigned long long mode)
{
    unsigned long long before = mode;
#if defined __SSE2__
    before = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr((unsigned int)mode);
#elif defined __aarch64__
    __asm__ volatile("mrs %0, fpcr" : "=r"(before));
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#endif
    return before;
}

// Takes some of the groups that are left: many at first, and fewer towards the end.
static inline int cl_take(size_t *next, size_t groups, size_t shares, size_t *first, size_t *stop)
{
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

// A bin that was never updated may lie beyond the end of the buffer.
static inline void cl_merge_bins_and_ulong(const cl_item *item, size_t set, cl_ulong identity, const volatile void *buffer)
{
    cl_ulong *bins = (cl_ulong *)cl_bins(item, set);
    for (size_t first = 0, count = item->bin_bytes / sizeof *bins; first < count; first += 32) {
        cl_ulong changes = 0;
        for (int k = 0; k < 32; k++)
            changes |= bins[first + k] ^ identity;
        for (size_t k = first; changes && k < first + 32; k++)
            if (bins[k] != identity)
                cl_unseen_and_ulong((cl_ulong *)buffer + k, bins[k]);
    }
}

// Adds room to the scratch block, and returns where it starts. A size that overflows stays too large.
static inline size_t cl_reserve(cl_item *range, size_t bytes, size_t alignment)
{
    const size_t most = (size_t)-1 / 4;
    size_t start = (range->scratch_bytes + alignment - 1) / alignment * alignment;
    range->scratch_bytes = bytes < most && start < most ? start + bytes : most;
    return start;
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

static inline size_t cl_volume(const size_t *size)
{
    return size[0] * size[1] * size[2];
}

// As many bins as the work-items repay the cost of clearing and merging, and the caches hold.
static inline void cl_reserve_bins(cl_item *range, size_t sets)
{
    size_t bytes = cl_volume(range->global_size) / cl_shares() * 4;
    range->bin_bytes = bytes < 1 << 20 ? (bytes | 255) + 1 : 1 << 20;
    range->bins = cl_reserve(range, sets * range->bin_bytes, 64);
}

#ifndef CL2CUDA_RESULTS
#define CL2CUDA_RESULTS
// Results. The negative ones are OpenCL's nearest codes, and a positive one is a cudaError_t.
enum {
    CL2CUDA_SUCCESS = 0,
    CL2CUDA_NO_DEVICE = -1,
    CL2CUDA_OUT_OF_MEMORY = -4,
    CL2CUDA_OUT_OF_LOCAL_MEMORY = -5,
    CL2CUDA_MISALIGNED = -13,
    CL2CUDA_NULL_POINTER = -30,
    CL2CUDA_MIXED_TARGETS = -34,
    CL2CUDA_INVALID_IMAGE = -40,
    CL2CUDA_INVALID_WORK_DIMENSION = -53,
    CL2CUDA_INVALID_LOCAL_SIZE = -54,
    CL2CUDA_UNSUPPORTED = -59,
    CL2CUDA_INVALID_GLOBAL_SIZE = -63
};
#endif

#ifndef CL2CUDA_SIZES
#define CL2CUDA_SIZES
// From the sizes that a caller gives to an extent: checked, and with a group size.

enum {
    CL2CUDA_COOPERATIVE = 1,  // its work-items can tell how they are grouped
    CL2CUDA_UNIFORM_GROUPS = 2,  // the local size must divide the global size
    CL2CUDA_REGROUPABLE = 4,  // a launch may use groups of another size than it asks for
    CL2CUDA_RECURSIVE = 8,
    CL2CUDA_PRINTS = 16,
    CL2CUDA_ASSEMBLY = 32,
    CL2CUDA_COSTLY = 64  // each of its variants takes seconds to build
};

enum {
    CL2CUDA_CHOSEN_GROUP = 256,  // the most work-items in a group of our choice
    CL2CUDA_BLOCK_DEPTH = 64,  // the most threads along z in a CUDA block
    CL2CUDA_LARGE_LAUNCH = 1 << 16,  // work-items; below this, how they are grouped costs little
    CL2CUDA_LEAST_WARPS = 4  // of a block that keeps a multiprocessor busy
};

// What a kernel asks of its groups. A size of zeros asks nothing.
typedef struct {
    unsigned int traits;
    size_t required_size[3], size_hint[3];
} cl2cuda_demands;

// How a device likes its work divided.
typedef struct {
    size_t row;  // the width of a good group of several rows
    size_t lanes;  // work-items that run as one
    size_t least_groups;  // that keep the whole device busy
    size_t largest_group;
    size_t resident_items;  // that a GPU holds at once; 0 for the CPU
} cl2cuda_grouping;

typedef struct {
    size_t dimensions, size[3], local[3], offset[3];
    size_t chosen;  // the group size is our choice
} cl2cuda_extent;

static inline size_t cl2cuda_min(size_t a, size_t b) { return a < b ? a : b; }

static inline size_t cl2cuda_volume(const size_t sides[3])
{
    return sides[0] * sides[1] * sides[2];
}

static inline int cl2cuda_divides(const size_t local[3], const size_t size[3])
{
    return !(size[0] % local[0] || size[1] % local[1] || size[2] % local[2]);
}

// `most` if that divides `number`; else the next lower multiple of `step` that does, or 1.
static inline size_t cl2cuda_divisor(size_t number, size_t most, size_t step)
{
    size_t found = number % most ? most - most % step : most;
    while (found && number % found)
        found -= step;
    return found ? found : 1;
}

// Fills a budget of work-items, rows first. The sides divide the global size, unless that leaves
// under a quarter of the ideal group and the kernel cannot tell that those at the edges are
// smaller.
static inline void cl2cuda_choose_group(size_t local[3], const size_t size[3],
    const cl2cuda_demands *kernel, const cl2cuda_grouping *device)
{
    const size_t *hint = kernel->size_hint;
    size_t budget = CL2CUDA_CHOSEN_GROUP, ideal[3];
    int cooperative = (kernel->traits & CL2CUDA_COOPERATIVE) != 0;
    if (hint[0] && cl2cuda_volume(hint) <= budget && cl2cuda_divides(hint, size)) {
        local[0] = hint[0], local[1] = hint[1], local[2] = hint[2];
        return;
    }
    while (budget > 1 && cl2cuda_volume(size) < budget * device->least_groups)
        budget /= 4;
    if (device->resident_items && budget < device->lanes)
        budget = device->lanes;

    size_t row = budget / (size[1] * size[2]);
    ideal[0] = cl2cuda_min(cl2cuda_min(size[0], budget), row > device->row ? row : device->row);
    ideal[1] = cl2cuda_min(size[1], budget / ideal[0]);
    ideal[2] = cl2cuda_min(cl2cuda_min(size[2], CL2CUDA_BLOCK_DEPTH), budget / ideal[0] / ideal[1]);
    local[0] = cl2cuda_divisor(size[0], ideal[0], cooperative ? 1 : device->lanes);
    local[1] = cl2cuda_divisor(size[1], budget / local[0], 1);
    size_t depth = cl2cuda_min(CL2CUDA_BLOCK_DEPTH, budget / local[0] / local[1]);
    local[2] = cl2cuda_divisor(size[2], depth, 1);
    int good = local[0] * 4 >= ideal[0] && cl2cuda_volume(local) * 4 >= cl2cuda_volume(ideal);
    if (!good && !cooperative)
        local[0] = ideal[0], local[1] = ideal[1], local[2] = ideal[2];
}

// Takes the sizes of clEnqueueNDRangeKernel, and returns 0 or what is wrong with them.
static inline int cl2cuda_extent_of(cl2cuda_extent *extent, const cl2cuda_demands *kernel,
    const cl2cuda_grouping *device, unsigned int work_dim, const size_t *global_size,
    const size_t *local_size, const size_t *global_offset)
{
    const size_t most = (size_t)-1, *required = kernel->required_size;
    const size_t *given = local_size ? local_size : required[0] ? required : NULL;
    size_t items = 1, group = 1;
    if (work_dim < 1 || work_dim > 3)
        return CL2CUDA_INVALID_WORK_DIMENSION;
    if (!global_size)
        return CL2CUDA_INVALID_GLOBAL_SIZE;
    extent->dimensions = work_dim;
    for (unsigned int d = 0; d < 3; d++) {
        size_t size = extent->size[d] = d < work_dim ? global_size[d] : 1;
        extent->offset[d] = d < work_dim && global_offset ? global_offset[d] : 0;
        extent->local[d] = d < work_dim && given ? given[d] : 1;
        if (size > most - extent->offset[d])
            return CL2CUDA_INVALID_GLOBAL_SIZE;
        items = size && items > most / 2 / size ? most : items * size;
    }
    if (items == most)
        return CL2CUDA_INVALID_GLOBAL_SIZE;
    for (int d = 0; d < 3; d++) {
        size_t side = extent->local[d];
        if (!side || side > device->largest_group / group || (required[0] && side != required[d]))
            return CL2CUDA_INVALID_LOCAL_SIZE;
        group *= side;
    }
    if (kernel->traits & CL2CUDA_UNIFORM_GROUPS && !cl2cuda_divides(extent->local, extent->size))
        return CL2CUDA_INVALID_LOCAL_SIZE;

    int awkward = group % device->lanes || group < CL2CUDA_LEAST_WARPS * device->lanes;
    int wastes_warps = device->resident_items && awkward && items >= CL2CUDA_LARGE_LAUNCH;
    extent->chosen = !given || (kernel->traits & CL2CUDA_REGROUPABLE && wastes_warps);
    if (extent->chosen && items)
        cl2cuda_choose_group(extent->local, extent->size, kernel, device);
    return CL2CUDA_SUCCESS;
}
#endif

#ifndef CL2CUDA_CPU
#define CL2CUDA_CPU
// How the CPU likes its work divided: in long rows, and in several groups for each thread.
static inline cl2cuda_grouping cl2cuda_cpu_grouping(size_t threads)
{
    cl2cuda_grouping cpu = {CL2CUDA_CHOSEN_GROUP, 16, 4 * threads, 8192, 0};
    return cpu;
}
#endif

static inline cl_ulong cl_atomic_add_ulong(volatile cl_ulong *p, cl_ulong v)
{
    return __atomic_fetch_add(p, v, __ATOMIC_SEQ_CST);
}

static inline cl_ulong cl_popcount_ulong(cl_ulong x)
{
    return __builtin_popcountll((cl_ulong)x);
}

// ---- samples/sieve.cl ---------------------------------------------------------------------------

// Each kernel is a function that runs a whole range, and returns when it has finished:
//
//     int NAME(work_dim, global_size, local_size, global_offset, arguments...)
//
// The three arrays have work_dim elements; local_size and global_offset may be NULL. In place of a
// __local pointer, pass its size in bytes. The result is 0, or 1 if memory ran out, 2 if the sizes
// are not valid for the kernel, 3 if recursion went too deep, or 4 if a pointer is misaligned.

static __attribute__((noinline)) void sieve_group(cl_item *item, cl_ulong *candidates, cl_ulong limit)
{
    cl_ulong first_id = cl_first_id(item, 1);
    cl_ulong first_id_ = cl_first_id(item, 0);
    void *bins = cl_bins(item, 0);
    cl_ulong binned = cl_bin_bytes(item);
    cl_ulong global_size = cl_get_global_size(item, 0);
    cl_int height = cl_side(item, 1);
    cl_int width = cl_side(item, 0);
    cl_int depth = cl_side(item, 2);
    {
        {
            __label__ finish;
            for (cl_int z = 0; z < depth; z++) {
                for (cl_int y = 0; y < height; y++) {
                    for (cl_int x = 0; x < width; x++) {
                        cl_ulong factor;
                        cl_ulong first;
                        cl_ulong n;
                        cl_ulong *candidates_;
                        cl_ulong number;
                        factor = first_id + (cl_ulong)y;
                        {
                            __label__ finish_;
                            if (factor > (cl_ulong)2 & factor % (cl_ulong)2 == (cl_ulong)0) {
                                goto finish_;
                            }
                            first = factor * (factor + (first_id_ + (cl_ulong)x));
                            n = first;
                            {
                                __label__ done;
                                for (;;) {
                                    if (!(n < limit)) {
                                        goto done;
                                    }
                                    candidates_ = candidates;
                                    number = n;
                                    cl_binned_and_ulong(&candidates_[number / (cl_ulong)64], ~(1ULL << (number % (cl_ulong)64 & 63)), candidates, bins, binned);
                                    n = n + factor * global_size;
                                }
                                done:;
                            }
                            finish_:;
                        }
                    }
                }
            }
            finish:;
        }
    }
}

struct sieve_arguments {
    struct cl_launch cl_shared;
    cl_ulong *candidates;
    cl_ulong limit;
};

static void sieve_thread(struct cl_launch *cl_shared, int cl_once)
{
    const struct sieve_arguments *cl_given = (const struct sieve_arguments *)cl_shared;
    cl_item cl_own = cl_shared->range;
    size_t cl_first, cl_stop, cl_parts = cl_shares();
    void *cl_block = cl_allocate(&cl_own, 128);
    if (!cl_block) return;
    cl_clear_bins_ulong(&cl_own, 0, 18446744073709551615ull);
    unsigned long long cl_mode = cl_swap_float_mode(cl_keep_denormals);
    while (cl_take(&cl_shared->next, cl_shared->groups, cl_parts, &cl_first, &cl_stop)) {
        for (size_t cl_index = cl_first; cl_index < cl_stop; cl_index++) {
            cl_enter(&cl_own, cl_index, cl_index == cl_first);
            sieve_group(&cl_own, cl_given->candidates, cl_given->limit);
        }
        if (cl_once) break;
    }
    cl_swap_float_mode(cl_mode);
    cl_merge_bins_and_ulong(&cl_own, 0, 18446744073709551615ull, cl_given->candidates);
    __builtin_free(cl_block);
}

static int sieve_range(unsigned int work_dim, const size_t *global_size, const size_t *local_size, const size_t *global_offset, cl_ulong *candidates, cl_ulong limit)
{
    cl_item cl_range = {.work_dim = work_dim, .sub_group_size = 32};
    __builtin_memcpy(cl_range.global_size, global_size, sizeof cl_range.global_size);
    __builtin_memcpy(cl_range.enqueued_size, local_size, sizeof cl_range.enqueued_size);
    __builtin_memcpy(cl_range.global_offset, global_offset, sizeof cl_range.global_offset);
    size_t cl_groups = cl_divide(&cl_range);
    cl_reserve(&cl_range, 0ull + 0ull * cl_range.column, 1);
    cl_reserve_bins(&cl_range, 1);
    struct sieve_arguments cl_all = { {.range = cl_range, .groups = cl_groups, .run = sieve_thread}, candidates, limit };
    struct cl_launch *cl_shared = cl_all.cl_shared.range.launch = &cl_all.cl_shared;
    #pragma omp parallel if (cl_groups > 1)
    sieve_thread(cl_shared, 0);
    return cl_shared->too_deep ? 3 : cl_shared->next < cl_groups;
}

// kernel void sieve(__global ulong *candidates, ulong limit)
int sieve(unsigned int work_dim, const size_t *global_size, const size_t *local_size, const size_t *global_offset, cl_ulong *candidates, cl_ulong limit)
{
    const cl2cuda_demands cl_demands = {CL2CUDA_UNIFORM_GROUPS, {0, 0, 0}, {0, 0, 0}};
    const cl2cuda_grouping cl_cpu = cl2cuda_cpu_grouping(cl_threads());
    cl2cuda_extent cl_extent;
    if (cl2cuda_extent_of(&cl_extent, &cl_demands, &cl_cpu, work_dim, global_size, local_size, global_offset)) return 2;
    if ((size_t)candidates % 8) return 4;
    return sieve_range(work_dim, cl_extent.size, cl_extent.local, cl_extent.offset, candidates, limit);
}

static __attribute__((noinline)) void count_primes_group(cl_item *item, const cl_ulong *candidates, cl_ulong *primes)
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
                        cl_ulong t;
                        cl_ulong chosen;
                        cl_ulong t_;
                        cl_ulong word;
                        i = first_id + (cl_ulong)x;
                        if (i == (cl_ulong)0) {
                            t = candidates[i];
                            chosen = t & ~3ULL;
                        } else {
                            t_ = candidates[i];
                            chosen = t_;
                        }
                        word = chosen;
                        cl_atomic_add_ulong(primes, cl_popcount_ulong(word));
                    }
                }
            }
            finish:;
        }
    }
}

struct count_primes_arguments {
    struct cl_launch cl_shared;
    const cl_ulong *candidates;
    cl_ulong *primes;
};

static void count_primes_thread(struct cl_launch *cl_shared, int cl_once)
{
    const struct count_primes_arguments *cl_given = (const struct count_primes_arguments *)cl_shared;
    cl_item cl_own = cl_shared->range;
    size_t cl_first, cl_stop, cl_parts = cl_shares();
    unsigned long long cl_mode = cl_swap_float_mode(cl_keep_denormals);
    while (cl_take(&cl_shared->next, cl_shared->groups, cl_parts, &cl_first, &cl_stop)) {
        for (size_t cl_index = cl_first; cl_index < cl_stop; cl_index++) {
            cl_enter(&cl_own, cl_index, cl_index == cl_first);
            count_primes_group(&cl_own, cl_given->candidates, cl_given->primes);
        }
        if (cl_once) break;
    }
    cl_swap_float_mode(cl_mode);
}

static int count_primes_range(unsigned int work_dim, const size_t *global_size, const size_t *local_size, const size_t *global_offset, const cl_ulong *candidates, cl_ulong *primes)
{
    cl_item cl_range = {.work_dim = work_dim, .sub_group_size = 32};
    __builtin_memcpy(cl_range.global_size, global_size, sizeof cl_range.global_size);
    __builtin_memcpy(cl_range.enqueued_size, local_size, sizeof cl_range.enqueued_size);
    __builtin_memcpy(cl_range.global_offset, global_offset, sizeof cl_range.global_offset);
    size_t cl_groups = cl_divide(&cl_range);
    struct count_primes_arguments cl_all = { {.range = cl_range, .groups = cl_groups, .run = count_primes_thread}, candidates, primes };
    struct cl_launch *cl_shared = cl_all.cl_shared.range.launch = &cl_all.cl_shared;
    #pragma omp parallel if (cl_groups > 1)
    count_primes_thread(cl_shared, 0);
    return cl_shared->too_deep ? 3 : cl_shared->next < cl_groups;
}

// kernel void count_primes(__global const ulong *candidates, __global ulong *primes)
int count_primes(unsigned int work_dim, const size_t *global_size, const size_t *local_size, const size_t *global_offset, const cl_ulong *candidates, cl_ulong *primes)
{
    const cl2cuda_demands cl_demands = {CL2CUDA_UNIFORM_GROUPS, {0, 0, 0}, {0, 0, 0}};
    const cl2cuda_grouping cl_cpu = cl2cuda_cpu_grouping(cl_threads());
    cl2cuda_extent cl_extent;
    if (cl2cuda_extent_of(&cl_extent, &cl_demands, &cl_cpu, work_dim, global_size, local_size, global_offset)) return 2;
    if ((size_t)candidates % 8) return 4;
    if ((size_t)primes % 8) return 4;
    return count_primes_range(work_dim, cl_extent.size, cl_extent.local, cl_extent.offset, candidates, primes);
}
