#ifndef CL2CUDA_PLAN
#define CL2CUDA_PLAN
// The launch plan: what a kernel takes, and the entries that can run it. A launch takes the first
// entry whose guards follow from its facts.

enum { CL2CUDA_VALUE, CL2CUDA_BUFFER, CL2CUDA_LOCAL, CL2CUDA_IMAGE, CL2CUDA_SAMPLER };
enum { CL2CUDA_READS = 1, CL2CUDA_WRITES = 2, CL2CUDA_ATOMIC = 4, CL2CUDA_BOUNDS_LOOP = 8 };

typedef struct {
    unsigned int kind, uses;
    size_t size;  // of its value
    size_t alignment;  // the strictest of any access through it
    unsigned int filter;  // which samplers may filter an image linearly: see textures.h
} cl2cuda_parameter;

typedef struct {
    cl2cuda_demands demands;
    size_t parameter_count;
    const cl2cuda_parameter *parameters;
} cl2cuda_kernel;

// What a guard asks of a launch, with the meaning of its numbers.
enum {
    CL2CUDA_IF_GROUP_SIZE,  // x, y, z
    CL2CUDA_IF_ONE_GRID,  // no offset, and CUDA's own indices are the ids
    CL2CUDA_IF_SMALL_IDS,  // all are below 2^31
    CL2CUDA_IF_WAVES,  // it fills the GPU at least so many times
    CL2CUDA_IF_DISJOINT,
    CL2CUDA_IF_SHORT_BUFFERS,
    CL2CUDA_IF_SMALL_BUFFER,  // position, the most bytes
    CL2CUDA_IF_FORMAT,  // position, order, type
    CL2CUDA_IF_SAMPLER,  // position, bits
    CL2CUDA_IF_CONSTANT,  // position, bits
    CL2CUDA_IF_ALIGNED  // every buffer, to 16 bytes
};

typedef struct {
    size_t condition, a, b, c;
} cl2cuda_guard;

typedef struct {
    size_t count;
    const cl2cuda_guard *guards;
} cl2cuda_facts;

typedef struct {
    const void *code;
    cl2cuda_facts guards;
    size_t takes_range;  // a cl_range follows the kernel's own arguments
    size_t shared_bytes;  // of dynamic shared memory, before those of __local arguments
    size_t threads[3];  // of a block; zeros where that is the group's size
    size_t groups_per_block[3];
    size_t bin_count;
    const size_t
        *bins;  // the buffers with a copy in shared memory, whose sizes follow the cl_range
} cl2cuda_entry;

typedef struct {
    const void *value;  // the bytes that a kernel of the CPU receives: for local memory, a size_t
    size_t bytes;  // of a buffer or an image's pixels; SIZE_MAX where that is not known
} cl2cuda_argument;

static inline size_t cl2cuda_word(const cl2cuda_argument *argument)
{
    size_t word = 0;
    if (argument->value)
        memcpy(&word, argument->value, sizeof word);
    return word;
}

// Whether code that was compiled for `guards` may run a launch of which `facts` are true.
static inline int cl2cuda_implies(cl2cuda_facts facts, cl2cuda_facts guards)
{
    for (size_t k = 0; k < guards.count; k++) {
        const cl2cuda_guard *guard = &guards.guards[k];
        int holds = 0;
        for (size_t j = 0; j < facts.count && !holds; j++) {
            const cl2cuda_guard *fact = &facts.guards[j];
            if (fact->condition != guard->condition)
                continue;
            if (guard->condition == CL2CUDA_IF_WAVES)
                holds = fact->a >= guard->a;
            else if (guard->condition == CL2CUDA_IF_SMALL_BUFFER)
                holds = fact->a == guard->a && fact->b <= guard->b;
            else
                holds = !memcmp(fact, guard, sizeof *guard);
        }
        if (!holds)
            return 0;
    }
    return 1;
}

// Returns 0, or why the kernel would fault on these arguments.
static inline int cl2cuda_check_arguments(
    const cl2cuda_kernel *kernel, const cl2cuda_argument *given)
{
    for (size_t k = 0; k < kernel->parameter_count; k++) {
        const cl2cuda_parameter *own = &kernel->parameters[k];
        if (!given[k].value)
            return CL2CUDA_NULL_POINTER;
        if (own->kind == CL2CUDA_BUFFER && cl2cuda_word(&given[k]) % own->alignment)
            return CL2CUDA_MISALIGNED;
    }
    return CL2CUDA_SUCCESS;
}
#endif
