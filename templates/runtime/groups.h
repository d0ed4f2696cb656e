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
