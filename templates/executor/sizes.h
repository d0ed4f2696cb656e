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
