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
