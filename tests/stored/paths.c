// Translated from samples/paths.cl by cl2cuda 0.1.0.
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
#pragma GCC diagnostic ignored "-Wpacked-not-aligned"
#endif
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wpsabi"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wunused-variable"

#if __GNUC__ < 14 && !defined __clang__ && (defined __AVX512VPOPCNTDQ__ || defined __AVX512BITALG__)
// gcc 12 takes the population count of a constant vector to be that vector.
#pragma GCC target("no-avx512vpopcntdq,no-avx512bitalg")
#endif

// A launch, the group that a thread is running, and the work-item that it has reached.
typedef struct {
    unsigned int work_dim;
    size_t global_size[3], global_offset[3], enqueued_size[3], num_groups[3];
    size_t group_id[3], local_size[3], local_id[3];
    char *scratch;  // the thread's memory for __local and large or long-lived private variables
    size_t scratch_bytes, column;  // its size, and the length of an array over the work-items
    size_t locals[3];  // in scratch: where __local variables start and end, and arguments start
    const size_t *local_starts;  // in scratch: each __local argument
    size_t stack;  // the top of the thread's stack
    size_t stack_floor;  // a recursion may not go below this
    size_t part;  // of the launch, from which the thread takes its groups
    unsigned int sub_group_size;
    unsigned int turns, starved;  // of work-items that wait for one another
    struct cl_launch *launch;
    size_t bins, bin_bytes;  // where it gathers atomic updates, and the size of one set of bins
} cl_item;

// What a launch needs to know of a kernel. Its `block` is ten sizes and then the packed arguments.
typedef struct cl_code {
    const struct cl_code *successor;  // faster code, which may be set while this one runs
    void (*run_group)(cl_item *item, const void *block);
    size_t fixed_bytes, item_bytes, alignment, locals[2];  // of the scratch memory
    size_t local_count;
    const size_t *local_fields;  // in the block: the size of each __local argument
    size_t widest, lanes, least;  // for cl_regroup, if the kernel cannot tell how it is grouped
    unsigned int sub_group_size, flushes_denormals, expects_successor, bin_sets;
    void (*clear_bins)(cl_item *item), (*merge_bins)(cl_item *item, const void *block);
    void (*join_helpers)(struct cl_launch *launch);  // if groups may wait for one another
} cl_code;

// Says, between two shares of groups, whether a thread is to take no more.
typedef int (*cl_pause)(struct cl_launch *launch);

// Consecutive groups. Each thread starts with a part of its own, which is the same at each launch,
// so that it finds its data in its own cache. Then it helps with the others.
enum { cl_most_parts = 64 };
struct cl_part {
    _Alignas(64) size_t next;
    size_t start, stop;
};

// What the threads of a launch share.
struct cl_launch {
    cl_item range;
    const cl_code *code;
    const void *block;
    size_t groups, threads, part_count;
    struct cl_part *parts;
    void (*work)(struct cl_launch *launch, size_t thread, cl_pause pause);
    void (*take_shares)(cl_item *item, cl_pause pause);  // what of its work may be stopped
    void (*hold)(int held);  // puts off a stop, if there can be one
    int too_deep;
    struct cl_helper *helpers;  // for groups that wait for one another: see cl_stalled
    size_t helped;
};

// What a kernel gets from a runtime that has loaded it.
typedef struct {
    int (*run)(const cl_code *code, const void *block);
    void (*hold)(int held);  // between a call with 1 and one with 0, Ctrl-C waits
} cl_runtime;

typedef unsigned long long __attribute__((may_alias)) cl_ulong;

typedef unsigned int __attribute__((may_alias)) cl_uint;

typedef int __attribute__((may_alias)) cl_int;

static inline size_t cl_first_id(const cl_item *item, unsigned int dim)
{
    return item->global_offset[dim] + item->group_id[dim] * item->enqueued_size[dim];
}

static inline cl_ulong cl_get_global_id(const cl_item *item, cl_uint dim)
{
    return dim < 3 ? cl_first_id(item, dim) + item->local_id[dim] : 0;
}

static inline void cl_move(cl_item *item, int x, int y, int z)
{
    item->local_id[0] = x, item->local_id[1] = y, item->local_id[2] = z;
}

static inline int cl_side(const cl_item *item, int dim)
{
    return (int)item->local_size[dim];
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
    CL2CUDA_INVALID_DEVICE = -33,
    CL2CUDA_MIXED_TARGETS = -34,
    CL2CUDA_INVALID_IMAGE = -40,
    CL2CUDA_INVALID_KERNEL_NAME = -46,
    CL2CUDA_INVALID_ARG_INDEX = -49,
    CL2CUDA_INVALID_ARG_VALUE = -50,
    CL2CUDA_INVALID_ARG_SIZE = -51,
    CL2CUDA_INVALID_KERNEL_ARGS = -52,
    CL2CUDA_INVALID_WORK_DIMENSION = -53,
    CL2CUDA_INVALID_LOCAL_SIZE = -54,
    CL2CUDA_INVALID_EVENT = -58,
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

#ifdef CL2CUDA_LOADED  // by cl2cuda's runtime, which has threads of its own
const cl_runtime *cl2cuda_runtime;
#define cl_run cl2cuda_runtime->run
#else
// Cuts a launch into groups, and runs shares of them on each thread that calls `launch->work`.

// Adds room to the scratch block, and returns where it starts. An overflow leaves it too large.
static inline size_t cl_reserve(cl_item *range, size_t bytes, size_t alignment)
{
    const size_t most = (size_t)-1 / 4;
    size_t start = (range->scratch_bytes + alignment - 1) / alignment * alignment;
    range->scratch_bytes = bytes < most && start < most ? start + bytes : most;
    return start;
}

// Chooses groups of about `items`. A row of one is `lanes` long or a multiple of that, unless so
// few work-items would leave the other threads idle.
static inline void cl_regroup(cl_item *range, const cl_code *code, size_t total, size_t items)
{
    const size_t *size = range->global_size, most = 4096;
    items = items < code->least ? code->least : items > most ? most : items;
    if (total >= 2 * code->lanes)
        items = (items + code->lanes - 1) / code->lanes * code->lanes;
    size_t width = size[1] > 1 && code->widest < items ? code->widest : items;
    range->enqueued_size[0] = size[0] && size[0] < width ? size[0] : width;
    range->enqueued_size[1] = items / range->enqueued_size[0];
    range->enqueued_size[2] = 1;
}

// The work-items in one of as many shares as let the threads finish together.
static inline size_t cl_share(const struct cl_launch *launch)
{
    const size_t *size = launch->range.global_size;
    return size[0] * size[1] * size[2] / (8 * launch->threads);
}

// Lays out a thread's scratch block for this code. `starts` has room for each __local argument.
static inline void cl_lay_out(struct cl_launch *launch, const cl_code *code, size_t *starts)
{
    cl_item *range = &launch->range;
    launch->code = code;
    range->sub_group_size = code->sub_group_size;
    range->scratch_bytes = 0;
    cl_reserve(range, code->fixed_bytes + code->item_bytes * range->column, 1);
    range->locals[0] = code->locals[0];
    range->locals[1] = code->locals[1];
    range->locals[2] = range->scratch_bytes;
    range->local_starts = starts;
    for (size_t k = 0, bytes; k < code->local_count; k++) {
        __builtin_memcpy(&bytes, (const char *)launch->block + code->local_fields[k], sizeof bytes);
        starts[k] = cl_reserve(range, bytes, code->alignment);
    }
    if (code->bin_sets) {  // as many as repay clearing and merging, and as the caches hold
        size_t bytes = cl_share(launch) * 4;
        range->bin_bytes = bytes < 1 << 20 ? (bytes | 255) + 1 : 1 << 20;
        range->bins = cl_reserve(range, code->bin_sets * range->bin_bytes, 64);
    }
}

// Takes some of a part's groups: many at first, and fewer towards the end. A thread that may pause
// starts with few instead, so that a share is short beside what has been done.
static inline int cl_take_from(const struct cl_launch *launch, struct cl_part *part, int may_pause,
    size_t *first, size_t *stop)
{
    size_t ways = 4 * launch->threads / launch->part_count;
    size_t least = (part->stop - part->start) / (16 * ways);
    *first = __atomic_load_n(&part->next, __ATOMIC_RELAXED);
    do {
        size_t left = part->stop - *first, done = *first - part->start, count = left / ways;
        count = count < least ? least : count;
        count = may_pause && done / ways < count ? done / ways : count;
        count = launch->code->join_helpers || !count ? 1 : count;
        *stop = *first + (count < left ? count : left);
    } while (*first < part->stop
        && !__atomic_compare_exchange_n(
            &part->next, first, *stop, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return *first < part->stop;
}

static inline int cl_take(cl_item *item, int may_pause, size_t *first, size_t *stop)
{
    const struct cl_launch *launch = item->launch;
    if (__atomic_load_n(&launch->too_deep, __ATOMIC_RELAXED))
        return 0;
    for (size_t tried = 0; tried < launch->part_count; tried++) {
        if (cl_take_from(launch, &launch->parts[item->part], may_pause, first, stop))
            return 1;
        item->part = (item->part + 1) % launch->part_count;
    }
    return 0;
}

static inline int cl_has_groups_left(const struct cl_launch *launch)
{
    for (size_t k = 0; k < launch->part_count; k++)
        if (__atomic_load_n(&launch->parts[k].next, __ATOMIC_RELAXED) < launch->parts[k].stop)
            return 1;
    return 0;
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

static inline void cl_take_shares(cl_item *item, cl_pause pause)
{
    struct cl_launch *launch = item->launch;
    for (size_t first, stop; cl_take(item, !!pause, &first, &stop);) {
        for (size_t index = first; index < stop; index++) {
            cl_enter(item, index, index == first);
            launch->code->run_group(item, launch->block);
        }
        if (pause && pause(launch))
            break;
    }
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

// A thread that gets no memory leaves the groups to the others.
static inline void cl_work(struct cl_launch *launch, size_t thread, cl_pause pause)
{
    if (!cl_has_groups_left(launch))
        return;
    const cl_code *code = launch->code;
    cl_item item = launch->range;
    item.part = thread % launch->part_count;
    item.stack = (size_t)__builtin_frame_address(0);
    char *memory = NULL;
    if (item.scratch_bytes || code->local_count) {
        if (!(memory = (char *)__builtin_malloc(item.scratch_bytes + code->alignment)))
            return;
        item.scratch = memory + (0 - (size_t)memory) % code->alignment;
    }
    if (code->bin_sets)
        code->clear_bins(&item);
    unsigned long long mode =
        cl_swap_float_mode(code->flushes_denormals ? cl_flush_denormals : cl_keep_denormals);
    launch->take_shares(&item, pause);
    cl_swap_float_mode(mode);
    if (code->bin_sets)
        code->merge_bins(&item, launch->block);
    __builtin_free(memory);
}

// Groups that may wait for one another are one part, since they must start in their order.
static inline void cl_cut(struct cl_launch *launch, const cl_code *code)
{
    size_t count = launch->threads < cl_most_parts ? launch->threads : cl_most_parts;
    count = code->join_helpers || !launch->groups ? 1
        : count < launch->groups                  ? count
                                                  : launch->groups;
    size_t each = launch->groups / count, longer = launch->groups % count;
    for (size_t k = 0, start = 0; k < count; k++) {
        launch->parts[k] = (struct cl_part){start, start, start + each + (k < longer)};
        start = launch->parts[k].stop;
    }
    launch->part_count = count;
}

// `parts` has room for cl_most_parts.
static inline void cl_begin(struct cl_launch *launch, struct cl_part *parts, const cl_code *code,
    const void *block, size_t threads)
{
    size_t sizes[10], items = 1;
    __builtin_memcpy(sizes, block, sizeof sizes);
    *launch = (struct cl_launch){.range = {.work_dim = (unsigned int)sizes[0], .launch = launch},
        .block = block,
        .groups = 1,
        .threads = threads,
        .parts = parts,
        .work = cl_work,
        .take_shares = cl_take_shares};
    cl_item *range = &launch->range;
    for (int d = 0; d < 3; d++) {
        range->global_size[d] = sizes[1 + d];
        range->enqueued_size[d] = sizes[4 + d];
        range->global_offset[d] = sizes[7 + d];
    }
    if (code->lanes)
        cl_regroup(range, code, sizes[1] * sizes[2] * sizes[3], cl_share(launch));
    for (int d = 0; d < 3; d++) {
        size_t size = range->global_size[d], side = range->enqueued_size[d];
        launch->groups *= range->num_groups[d] = size / side + (size % side != 0);
        items *= side;
    }
    range->column = (items + 15) / 16 * 16;
    cl_cut(launch, code);
}

// Returns 0, or 1 if memory ran out, or 3 if recursion went too deep.
static inline int cl_end(struct cl_launch *launch)
{
    if (launch->code->join_helpers)
        launch->code->join_helpers(launch);
    return launch->too_deep ? 3 : cl_has_groups_left(launch);
}

#ifdef _OPENMP
double omp_get_wtime(void);
int omp_get_thread_num(void);

// A team waits for each member, also for one whose core another program has. So after a launch
// that was mostly such a wait, the caller works alone for a while, on launches that are shorter.
static _Thread_local double cl_alone_until, cl_longest_alone, cl_launched_at;

static inline int cl_needs_team(struct cl_launch *launch)
{
    return (void)launch, omp_get_wtime() - cl_launched_at > cl_longest_alone;
}

static inline void cl_work_in_team(struct cl_launch *launch)
{
    const double least_wait = 5e-4;  // seconds: far more than it takes to wake a thread
    cl_launched_at = omp_get_wtime();
    if (cl_launched_at < cl_alone_until)
        cl_work(launch, 0, cl_needs_team);
    if (!cl_has_groups_left(launch))
        return;
    double began = omp_get_wtime(), longest = 0;
#pragma omp parallel reduction(max : longest)
    {
        double start = omp_get_wtime();
        cl_work(launch, (size_t)omp_get_thread_num(), NULL);
        longest = omp_get_wtime() - start;
    }
    double ended = omp_get_wtime(), wait = ended - began - longest;
    if (wait > least_wait && wait > longest)
        cl_alone_until = ended + 20 * wait, cl_longest_alone = wait;
}
#else
static inline void cl_work_in_team(struct cl_launch *launch) { cl_work(launch, 0, NULL); }
#endif

static inline int cl_run(const cl_code *code, const void *block)
{
    struct cl_launch launch;
    size_t starts[code->local_count + 1];
    struct cl_part parts[cl_most_parts];
    cl_begin(&launch, parts, code, block, cl_threads());
    cl_lay_out(&launch, code, starts);
    if (launch.groups > 1)
        cl_work_in_team(&launch);
    else
        cl_work(&launch, 0, NULL);
    return cl_end(&launch);
}
#endif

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

// ---- samples/paths.cl ---------------------------------------------------------------------------

struct unnamed;

struct __attribute__((may_alias)) unnamed {
    cl_uint from;
    cl_uint to;
    cl_uint length;
};

static inline void start_item(cl_ulong *labels, cl_uint source, cl_item *item)
{
    cl_uint node = cl_get_global_id(item, 0);
    labels[node] = node == source ? ((cl_ulong)(0) << 32 | (cl_ulong)(source)) : 0xffffffffffffffffULL;
}

static inline cl_uint distance_of(cl_ulong label)
{
    return label >> 32;
}

static inline void finish_item(const cl_ulong *labels, cl_int *distances, cl_int *previous, cl_item *item)
{
    cl_uint node = cl_get_global_id(item, 0);
    distances[node] = distance_of(labels[node]);
    previous[node] = (cl_int)labels[node];
}

// Each kernel is a function that runs a whole range, and returns when it has finished:
//
//     int NAME(work_dim, global_size, local_size, global_offset, arguments...)
//
// The three arrays have work_dim elements; local_size and global_offset may be NULL. In place of a
// __local pointer, pass its size in bytes. The result is 0, or 1 if memory ran out, 2 if the sizes
// are not valid for the kernel, 3 if recursion went too deep, or 4 if a pointer is misaligned.

struct __attribute__((packed)) start_arguments {
    size_t cl_sizes[10];
    cl_ulong *labels_;
    cl_uint source_;
};

static void start_group(cl_item *item, const void *cl_block)
{
    cl_ulong *labels = ((const struct start_arguments *)cl_block)->labels_;
    cl_uint source = ((const struct start_arguments *)cl_block)->source_;
    cl_int width = cl_side(item, 0);
    cl_int height = cl_side(item, 1);
    cl_int depth = cl_side(item, 2);
    for (cl_int z = 0; z < depth; z++) {
        for (cl_int y = 0; y < height; y++) {
            for (cl_int x = 0; x < width; x++) {
                (cl_move(item, x, y, z), start_item(labels, source, item));
            }
        }
    }
}

static const cl_code start_code = {
    .run_group = start_group,
    .fixed_bytes = 0ull, .item_bytes = 0ull, .alignment = 128, .locals = {0, 0},
    .sub_group_size = 32,
};

// kernel void start(__global ulong *labels, uint source)
int start(unsigned int work_dim, const size_t *global_size, const size_t *local_size, const size_t *global_offset, cl_ulong *labels_, cl_uint source_)
{
    const cl2cuda_demands cl_demands = {CL2CUDA_UNIFORM_GROUPS, {0, 0, 0}, {0, 0, 0}};
    const cl2cuda_grouping cl_cpu = cl2cuda_cpu_grouping(cl_threads());
    cl2cuda_extent cl_extent;
    if (cl2cuda_extent_of(&cl_extent, &cl_demands, &cl_cpu, work_dim, global_size, local_size, global_offset)) return 2;
    if ((size_t)labels_ % 8) return 4;
    const struct start_arguments cl_block = { {work_dim, cl_extent.size[0], cl_extent.size[1], cl_extent.size[2], cl_extent.local[0], cl_extent.local[1], cl_extent.local[2], cl_extent.offset[0], cl_extent.offset[1], cl_extent.offset[2]}, labels_, source_ };
    return cl_run(&start_code, &cl_block);
}

#ifdef CL2CUDA_LOADED
int cl_run_start(const void *cl_block)
{
    size_t cl_sizes[10];
    __builtin_memcpy(cl_sizes, cl_block, sizeof cl_sizes);
    return start(cl_sizes[0], cl_sizes + 1, cl_sizes + 4, cl_sizes + 7, ((const struct start_arguments *)cl_block)->labels_, ((const struct start_arguments *)cl_block)->source_);
}
#endif

struct __attribute__((packed)) relax_arguments {
    size_t cl_sizes[10];
    const struct unnamed *edges_;
    volatile cl_ulong *labels_;
};

static void relax_group(cl_item *item, const void *cl_block)
{
    const struct unnamed *edges = ((const struct relax_arguments *)cl_block)->edges_;
    volatile cl_ulong *labels = ((const struct relax_arguments *)cl_block)->labels_;
    cl_ulong first_id = cl_first_id(item, 0);
    cl_int height = cl_side(item, 1);
    cl_int width = cl_side(item, 0);
    cl_int depth = cl_side(item, 2);
    {
        {
            __label__ finish;
            for (cl_int z = 0; z < depth; z++) {
                for (cl_int y = 0; y < height; y++) {
                    {
                        cl_int start;
                        cl_int stop;
                        start = 0;
                        stop = width;
                        for (cl_int x = start; x < stop; x++) {
                            cl_uint t;
                            cl_uint t_;
                            cl_uint t_2;
                            cl_ulong t_3;
                            cl_uint result;
                            t = edges[first_id + (cl_ulong)x].from;
                            t_ = edges[first_id + (cl_ulong)x].to;
                            t_2 = edges[first_id + (cl_ulong)x].length;
                            t_3 = labels[t];
                            if (t_3 != 0xffffffffffffffffULL) {
                                result = t_3 >> 32;
                                cl_load_first_min_ulong(&labels[t_], (cl_ulong)(result + t_2) << 32 | (cl_ulong)t);
                            }
                        }
                    }
                }
            }
            finish:;
        }
    }
}

static const cl_code relax_code = {
    .run_group = relax_group,
    .fixed_bytes = 0ull, .item_bytes = 0ull, .alignment = 128, .locals = {0, 0},
    .sub_group_size = 32,
};

// kernel void relax(__global const Edge *edges, __global volatile ulong *labels)
int relax(unsigned int work_dim, const size_t *global_size, const size_t *local_size, const size_t *global_offset, const struct unnamed *edges_, volatile cl_ulong *labels_)
{
    const cl2cuda_demands cl_demands = {CL2CUDA_UNIFORM_GROUPS, {0, 0, 0}, {0, 0, 0}};
    const cl2cuda_grouping cl_cpu = cl2cuda_cpu_grouping(cl_threads());
    cl2cuda_extent cl_extent;
    if (cl2cuda_extent_of(&cl_extent, &cl_demands, &cl_cpu, work_dim, global_size, local_size, global_offset)) return 2;
    if ((size_t)edges_ % 4) return 4;
    if ((size_t)labels_ % 8) return 4;
    const struct relax_arguments cl_block = { {work_dim, cl_extent.size[0], cl_extent.size[1], cl_extent.size[2], cl_extent.local[0], cl_extent.local[1], cl_extent.local[2], cl_extent.offset[0], cl_extent.offset[1], cl_extent.offset[2]}, edges_, labels_ };
    return cl_run(&relax_code, &cl_block);
}

#ifdef CL2CUDA_LOADED
int cl_run_relax(const void *cl_block)
{
    size_t cl_sizes[10];
    __builtin_memcpy(cl_sizes, cl_block, sizeof cl_sizes);
    return relax(cl_sizes[0], cl_sizes + 1, cl_sizes + 4, cl_sizes + 7, ((const struct relax_arguments *)cl_block)->edges_, ((const struct relax_arguments *)cl_block)->labels_);
}
#endif

struct __attribute__((packed)) finish_arguments {
    size_t cl_sizes[10];
    const cl_ulong *labels_;
    cl_int *distances_;
    cl_int *previous_;
};

static void finish_group(cl_item *item, const void *cl_block)
{
    const cl_ulong *labels = ((const struct finish_arguments *)cl_block)->labels_;
    cl_int *distances = ((const struct finish_arguments *)cl_block)->distances_;
    cl_int *previous = ((const struct finish_arguments *)cl_block)->previous_;
    cl_int width = cl_side(item, 0);
    cl_int height = cl_side(item, 1);
    cl_int depth = cl_side(item, 2);
    for (cl_int z = 0; z < depth; z++) {
        for (cl_int y = 0; y < height; y++) {
            for (cl_int x = 0; x < width; x++) {
                (cl_move(item, x, y, z), finish_item(labels, distances, previous, item));
            }
        }
    }
}

static const cl_code finish_code = {
    .run_group = finish_group,
    .fixed_bytes = 0ull, .item_bytes = 0ull, .alignment = 128, .locals = {0, 0},
    .sub_group_size = 32,
};

// kernel void finish(__global const ulong *labels, __global int *distances, __global int *previous)
int finish(unsigned int work_dim, const size_t *global_size, const size_t *local_size, const size_t *global_offset, const cl_ulong *labels_, cl_int *distances_, cl_int *previous_)
{
    const cl2cuda_demands cl_demands = {CL2CUDA_UNIFORM_GROUPS, {0, 0, 0}, {0, 0, 0}};
    const cl2cuda_grouping cl_cpu = cl2cuda_cpu_grouping(cl_threads());
    cl2cuda_extent cl_extent;
    if (cl2cuda_extent_of(&cl_extent, &cl_demands, &cl_cpu, work_dim, global_size, local_size, global_offset)) return 2;
    if ((size_t)labels_ % 8) return 4;
    if ((size_t)distances_ % 4) return 4;
    if ((size_t)previous_ % 4) return 4;
    const struct finish_arguments cl_block = { {work_dim, cl_extent.size[0], cl_extent.size[1], cl_extent.size[2], cl_extent.local[0], cl_extent.local[1], cl_extent.local[2], cl_extent.offset[0], cl_extent.offset[1], cl_extent.offset[2]}, labels_, distances_, previous_ };
    return cl_run(&finish_code, &cl_block);
}

#ifdef CL2CUDA_LOADED
int cl_run_finish(const void *cl_block)
{
    size_t cl_sizes[10];
    __builtin_memcpy(cl_sizes, cl_block, sizeof cl_sizes);
    return finish(cl_sizes[0], cl_sizes + 1, cl_sizes + 4, cl_sizes + 7, ((const struct finish_arguments *)cl_block)->labels_, ((const struct finish_arguments *)cl_block)->distances_, ((const struct finish_arguments *)cl_block)->previous_);
}
#endif
