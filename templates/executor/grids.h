#ifndef CL2CUDA_GRIDS
#define CL2CUDA_GRIDS
// From an entry and an extent to what a GPU is given: grids, and a layout of shared memory. Each
// dimension is cut into runs of full groups that fit a grid, and a last, smaller group.

typedef struct {
    unsigned int blocks[3], threads[3];
    struct {
        uint64_t global_offset[3], global_size[3], num_groups[3], first_group[3];
        unsigned int local_size[3], work_dim;
    } range;  // the kernel's cl_range
} cl2cuda_grid;

static inline cl2cuda_grouping cl2cuda_gpu_grouping(size_t multiprocessors, size_t threads_each)
{
    cl2cuda_grouping gpu = {32, 32, multiprocessors, 1024, multiprocessors * threads_each};
    return gpu;
}

// The stack for each thread of a recursive kernel: 64 KB, or what a 16th of the memory allows.
static inline size_t cl2cuda_stack_bytes(const cl2cuda_grouping *gpu, size_t memory)
{
    return cl2cuda_min(64 << 10, memory / 16 / gpu->resident_items / 16 * 16);
}

static inline size_t cl2cuda_most_blocks(int d) { return d ? 65535 : 0x7fffffff; }

// Whether CUDA's own indices can be the ids of the groups and of their work-items.
static inline int cl2cuda_fits_one_grid(const cl2cuda_extent *extent)
{
    for (int d = 0; d < 3; d++)
        if (extent->offset[d] || extent->size[d] / extent->local[d] > cl2cuda_most_blocks(d))
            return 0;
    return cl2cuda_divides(extent->local, extent->size) && extent->local[2] <= CL2CUDA_BLOCK_DEPTH;
}

static inline void cl2cuda_cut(cl2cuda_grid *grid)
{
    for (int d = 0; d < 3; d++) {
        size_t side = grid->range.local_size[d];
        size_t left = grid->range.global_size[d] - grid->range.first_group[d] * side;
        size_t full = cl2cuda_min(left / side, cl2cuda_most_blocks(d));
        grid->blocks[d] = (unsigned int)(full ? full : 1);
        grid->threads[d] = (unsigned int)(full ? side : left);
    }
    if (grid->range.local_size[2] > CL2CUDA_BLOCK_DEPTH) {  // its planes lie side by side along y
        grid->threads[1] *= grid->threads[2];
        grid->threads[2] = 1;
    }
}

// The first grid of a range that is not empty. The GPU holds `resident_blocks` at once.
static inline cl2cuda_grid cl2cuda_first_grid(
    const cl2cuda_extent *extent, const cl2cuda_entry *entry, size_t resident_blocks)
{
    cl2cuda_grid grid;
    size_t groups[3];
    grid.range.work_dim = (unsigned int)extent->dimensions;
    for (int d = 0; d < 3; d++) {
        grid.range.global_offset[d] = extent->offset[d];
        grid.range.global_size[d] = extent->size[d];
        grid.range.num_groups[d] = groups[d] = (extent->size[d] - 1) / extent->local[d] + 1;
        grid.range.first_group[d] = 0;
        grid.range.local_size[d] = (unsigned int)extent->local[d];
    }
    cl2cuda_cut(&grid);
    if (entry->bin_count) {
        grid.blocks[0] = (unsigned int)cl2cuda_min(cl2cuda_volume(groups), resident_blocks);
        grid.blocks[1] = grid.blocks[2] = 1;
    }
    for (int d = 0; d < 3 && entry->threads[0]; d++) {
        grid.blocks[d] = (unsigned int)((groups[d] - 1) / entry->groups_per_block[d] + 1);
        grid.threads[d] = (unsigned int)entry->threads[d];
    }
    return grid;
}

// Moves on to the next grid, and returns 0 if there is none.
static inline int cl2cuda_next_grid(cl2cuda_grid *grid, const cl2cuda_entry *entry)
{
    for (int d = 0; d < 3 && !entry->bin_count && !entry->threads[0]; d++) {
        grid->range.first_group[d] += grid->blocks[d];
        if (grid->range.first_group[d] < grid->range.num_groups[d]) {
            cl2cuda_cut(grid);
            return 1;
        }
        grid->range.first_group[d] = 0;
    }
    return 0;
}

// Lists in `values` what cuLaunchKernel takes, and returns the bytes of dynamic shared memory.
// `words` holds the offsets and sizes that `values` points to: one for each parameter.
static inline size_t cl2cuda_marshal(void **values, unsigned int *words,
    const cl2cuda_kernel *kernel, const cl2cuda_entry *entry, const cl2cuda_argument *arguments,
    cl2cuda_grid *grid)
{
    const size_t too_much = 1 << 30, count = kernel->parameter_count;
    size_t end = entry->shared_bytes, bin = 0;
    for (size_t k = 0; k < count; k++) {
        size_t alignment = kernel->parameters[k].alignment;
        values[k] = (void *)arguments[k].value;
        if (kernel->parameters[k].kind == CL2CUDA_LOCAL) {
            words[k] = (unsigned int)((end + alignment - 1) / alignment * alignment);
            values[k] = &words[k];
            end = cl2cuda_min(
                words[k] + cl2cuda_min(cl2cuda_word(&arguments[k]), too_much), too_much);
        } else if (bin < entry->bin_count && entry->bins[bin] == k) {
            words[k] = (unsigned int)arguments[k].bytes;
            values[count + ++bin] = &words[k];
            end += (arguments[k].bytes + 15) / 16 * 16;
        }
    }
    values[count] = &grid->range;
    return end;
}
#endif
