#ifndef CL2CUDA_VARIANTS
#define CL2CUDA_VARIANTS
// From a launch to the facts that its code is compiled for, with a limit on how many get compiled.
// transpile/launch/variants.py has the same rules in Python, and the reason for each number.

enum {
    CL2CUDA_SMALL_BUFFER = 16 << 10,
    CL2CUDA_LEAST_SMALL_BYTES = 1024,
    CL2CUDA_SHORT_BUFFER = 1 << 30,
    CL2CUDA_VECTOR_ALIGNMENT = 16,
    CL2CUDA_EAGER_ITEMS = 1024,
    CL2CUDA_FILLING_WAVES = 2,
    CL2CUDA_RESIDENT_WAVES = 4,
    CL2CUDA_MANY_WAVES = 8,
    CL2CUDA_MOST_GROUP_SIZES = 4,
    CL2CUDA_MOST_VALUES = 2,
    CL2CUDA_MOST_VARIANTS = 8,
    CL2CUDA_LAUNCH_FACTS = 7  // a launch has at most these, and one more for each parameter
};

typedef struct {
    const cl2cuda_kernel *kernel;
    const cl2cuda_extent *extent;
    const cl2cuda_argument *arguments;
} cl2cuda_launch_of;

// The address of the buffer or image at a position, or 0 for any other argument.
static inline size_t cl2cuda_address(const cl2cuda_launch_of *launch, size_t k)
{
    unsigned int kind = launch->kernel->parameters[k].kind;
    return kind == CL2CUDA_BUFFER || kind == CL2CUDA_IMAGE ? cl2cuda_word(&launch->arguments[k])
                                                           : 0;
}

static inline int cl2cuda_disjoint(const cl2cuda_launch_of *launch)
{
    const cl2cuda_argument *given = launch->arguments;
    for (size_t j = 0; j < launch->kernel->parameter_count; j++) {
        size_t a =
            launch->kernel->parameters[j].uses & CL2CUDA_WRITES ? cl2cuda_address(launch, j) : 0;
        for (size_t k = 0; a && k < launch->kernel->parameter_count; k++) {
            size_t b = k == j ? 0 : cl2cuda_address(launch, k);
            if (b && (a <= b ? b - a < given[j].bytes : a - b < given[k].bytes))
                return 0;
        }
    }
    return 1;
}

static inline int cl2cuda_is_small(const cl2cuda_launch_of *launch, size_t k)
{
    size_t bytes = cl2cuda_address(launch, k) ? launch->arguments[k].bytes : 0;
    return launch->kernel->parameters[k].uses & CL2CUDA_ATOMIC && bytes
        && bytes <= CL2CUDA_SMALL_BUFFER;
}

// The bits of an argument of at most 8 bytes.
static inline size_t cl2cuda_number(const cl2cuda_launch_of *launch, size_t k)
{
    size_t bits = 0;
    memcpy(&bits, launch->arguments[k].value,
        cl2cuda_min(launch->kernel->parameters[k].size, sizeof bits));
    return bits;
}

static inline cl2cuda_guard *cl2cuda_add_argument_facts(
    cl2cuda_guard *next, const cl2cuda_launch_of *launch, size_t small_bytes)
{
    const cl2cuda_parameter *own = launch->kernel->parameters;
    size_t count = launch->kernel->parameter_count;
    for (size_t k = 0; k < count; k++)
        if (cl2cuda_is_small(launch, k))
            *next++ = (cl2cuda_guard){CL2CUDA_IF_SMALL_BUFFER, k, small_bytes, 0};
    for (size_t k = 0; k < count; k++)
        if (own[k].kind == CL2CUDA_IMAGE) {
            cl2cuda_pixels image;
            memcpy(&image, launch->arguments[k].value, sizeof image);
            *next++ =
                (cl2cuda_guard){CL2CUDA_IF_FORMAT, k, (size_t)image.order, (size_t)image.type};
        }
    for (size_t k = 0; k < count; k++)
        if (own[k].kind == CL2CUDA_SAMPLER)
            *next++ = (cl2cuda_guard){CL2CUDA_IF_SAMPLER, k, cl2cuda_number(launch, k), 0};
    return next;
}

// All that is true of a launch and worth a compile, but for its values, written to `room`.
static inline cl2cuda_facts cl2cuda_facts_of(
    cl2cuda_guard *room, const cl2cuda_launch_of *launch, const cl2cuda_grouping *device)
{
    const cl2cuda_extent *extent = launch->extent;
    const size_t *local = extent->local, *offset = extent->offset;
    size_t items = cl2cuda_volume(extent->size), small_bytes = 0;
    int on_gpu = device->resident_items != 0, uniform = cl2cuda_divides(local, extent->size);
    int one_grid =
        on_gpu ? cl2cuda_fits_one_grid(extent) : uniform && !(offset[0] | offset[1] | offset[2]);
    int small_ids = items <= INT32_MAX, short_buffers = 1;
    for (int d = 0; d < 3; d++)
        small_ids &= extent->size[d] + offset[d] <= INT32_MAX;
    for (size_t k = 0; k < launch->kernel->parameter_count; k++) {
        size_t bytes = launch->arguments[k].bytes;
        short_buffers &= !cl2cuda_address(launch, k) || bytes <= CL2CUDA_SHORT_BUFFER;
        while (cl2cuda_is_small(launch, k) && small_bytes < bytes)
            small_bytes = small_bytes ? 2 * small_bytes : CL2CUDA_LEAST_SMALL_BYTES;
    }
    size_t filled = on_gpu && one_grid ? items / device->resident_items : 0, waves = 0;
    if (filled >= CL2CUDA_MANY_WAVES)
        waves = CL2CUDA_MANY_WAVES;
    else if (filled >= CL2CUDA_RESIDENT_WAVES && small_bytes)
        waves = CL2CUDA_RESIDENT_WAVES;
    else if (filled >= CL2CUDA_FILLING_WAVES)
        waves = CL2CUDA_FILLING_WAVES;

    cl2cuda_guard *next = room;
    int sized = uniform && (on_gpu || launch->kernel->demands.traits & CL2CUDA_COOPERATIVE);
    int may_be_long = items >= CL2CUDA_LARGE_LAUNCH;
    for (size_t k = 0; k < launch->kernel->parameter_count; k++)
        may_be_long |= on_gpu && items >= CL2CUDA_EAGER_ITEMS
            && launch->kernel->parameters[k].uses & CL2CUDA_BOUNDS_LOOP;
    if (sized && (may_be_long || !extent->chosen))
        *next++ = (cl2cuda_guard){CL2CUDA_IF_GROUP_SIZE, local[0], local[1], local[2]};
    if (one_grid)
        *next++ = (cl2cuda_guard){CL2CUDA_IF_ONE_GRID, 0, 0, 0};
    if (small_ids)
        *next++ = (cl2cuda_guard){CL2CUDA_IF_SMALL_IDS, 0, 0, 0};
    if (waves)
        *next++ = (cl2cuda_guard){CL2CUDA_IF_WAVES, waves, 0, 0};
    if (cl2cuda_disjoint(launch))
        *next++ = (cl2cuda_guard){CL2CUDA_IF_DISJOINT, 0, 0, 0};
    if (short_buffers)
        *next++ = (cl2cuda_guard){CL2CUDA_IF_SHORT_BUFFERS, 0, 0, 0};
    next = cl2cuda_add_argument_facts(next, launch, small_bytes);
    return (cl2cuda_facts){(size_t)(next - room), room};
}

// Adds the values to the `count` facts in `room`.
static inline cl2cuda_facts cl2cuda_with_values(
    cl2cuda_guard *room, size_t count, const cl2cuda_launch_of *launch)
{
    int aligned = 1;
    for (size_t k = 0; k < launch->kernel->parameter_count; k++) {
        const cl2cuda_parameter *own = &launch->kernel->parameters[k];
        if (own->kind == CL2CUDA_BUFFER)
            aligned &= cl2cuda_address(launch, k) % CL2CUDA_VECTOR_ALIGNMENT == 0;
        if (own->kind == CL2CUDA_VALUE && own->size <= sizeof(size_t))
            room[count++] = (cl2cuda_guard){CL2CUDA_IF_CONSTANT, k, cl2cuda_number(launch, k), 0};
    }
    if (aligned)
        room[count++] = (cl2cuda_guard){CL2CUDA_IF_ALIGNED, 0, 0, 0};
    return (cl2cuda_facts){count, room};
}

// How many of the facts come before the values.
static inline size_t cl2cuda_without_values(cl2cuda_facts facts)
{
    while (facts.count && facts.guards[facts.count - 1].condition >= CL2CUDA_IF_CONSTANT)
        facts.count--;
    return facts.count;
}

static inline int cl2cuda_is_worth_a_variant(
    const cl2cuda_launch_of *launch, const cl2cuda_grouping *device)
{
    return !(launch->kernel->demands.traits & CL2CUDA_COSTLY && device->resident_items
        && cl2cuda_volume(launch->extent->size) < CL2CUDA_LARGE_LAUNCH);
}

static inline int cl2cuda_same_facts(cl2cuda_facts a, cl2cuda_facts b)
{
    return a.count == b.count
        && (!a.count || !memcmp(a.guards, b.guards, a.count * sizeof *a.guards));
}

// The guard on the size of groups, which comes first, or none.
static inline cl2cuda_facts cl2cuda_group_size(cl2cuda_facts facts)
{
    facts.count = facts.count && facts.guards->condition == CL2CUDA_IF_GROUP_SIZE;
    return facts;
}

// Whether the size of groups is new, and enough others have been compiled for.
static inline int cl2cuda_is_one_size_too_many(
    cl2cuda_facts wanted, const cl2cuda_facts *built, size_t built_count)
{
    cl2cuda_facts own = cl2cuda_group_size(wanted);
    size_t others = 0;
    for (size_t k = 0; k < built_count && own.count; k++) {
        cl2cuda_facts other = cl2cuda_group_size(built[k]);
        if (cl2cuda_same_facts(own, other))
            return 0;
        size_t first = 0;
        while (!cl2cuda_same_facts(cl2cuda_group_size(built[first]), other))
            first++;
        others += other.count && first == k;
    }
    return others >= CL2CUDA_MOST_GROUP_SIZES;
}

// The facts of the variant to use, given those of the kernel's variants that exist.
static inline cl2cuda_facts cl2cuda_within_limits(
    cl2cuda_facts facts, const cl2cuda_facts *built, size_t built_count)
{
    if (cl2cuda_is_one_size_too_many(facts, built, built_count))
        facts.count--, facts.guards++;
    size_t valued = 0;
    for (size_t k = 0; k < built_count; k++) {
        if (cl2cuda_same_facts(facts, built[k]))
            return facts;
        valued += cl2cuda_without_values(built[k]) < built[k].count;
    }
    if (valued >= CL2CUDA_MOST_VALUES)
        facts.count = cl2cuda_without_values(facts);
    cl2cuda_facts best = {0, facts.guards};
    if (built_count < CL2CUDA_MOST_VARIANTS)
        return facts;
    for (size_t k = 0; k < built_count; k++) {
        if (cl2cuda_same_facts(facts, built[k]))
            return facts;
        if (built[k].count > best.count && cl2cuda_implies(facts, built[k]))
            best = built[k];
    }
    return best;
}
#endif
