#ifndef CL2CUDA_READER
#define CL2CUDA_READER
// From the messages of transpile/launch/encoding.py to the records of plan.h. The records point
// into their message, which must be aligned as malloc aligns, and must outlive them.

enum { CL2CUDA_SPECIALIZED = 1, CL2CUDA_HAS_STATE = 2, CL2CUDA_COMPLETE = 4 };

typedef struct {
    cl2cuda_string path, digest;  // its SHA-256; empty for a path that was tried in vain
} cl2cuda_file;

// What OpenCL's host API tells of a parameter, with that API's numbers.
typedef struct {
    cl2cuda_string name, type;
    size_t address_space, access, qualifiers, image_type;
} cl2cuda_description;

typedef struct {
    cl2cuda_string name, attributes;
    cl2cuda_kernel kernel;
    size_t local_bytes;  // of the __local variables that it declares
    size_t sub_group_size;  // that it requires, or 0
    cl2cuda_description *descriptions;
} cl2cuda_signature;

typedef struct {
    cl2cuda_string key, log;
    size_t flags, state_bytes, file_count, kernel_count;
    cl2cuda_file *files;
    cl2cuda_signature *kernels;
} cl2cuda_outline;

typedef struct {
    cl2cuda_string kernel, symbol;
    size_t quick;  // compiled in a hurry, to run until the CL2CUDA_UNTUNED choice is there
    cl2cuda_entry entry;  // whoever loads the binary sets its `code`
} cl2cuda_export;

typedef struct {
    cl2cuda_string binary;
    size_t export_count;
    cl2cuda_export *exports;
} cl2cuda_module;

// Reads a list's length, and gives zeroed room for its items.
static inline void *cl2cuda_read_list(cl2cuda_reader *in, size_t *count, size_t item_bytes)
{
    *count = cl2cuda_read_count(in);
    void *items = calloc(*count + 1, item_bytes);
    if (!items)
        in->failed = 1, *count = 0;
    return items;
}

static inline void cl2cuda_read_triple(cl2cuda_reader *in, size_t triple[3])
{
    for (int d = 0; d < 3; d++)
        triple[d] = cl2cuda_read_word(in);
}

static inline void cl2cuda_read_signature(cl2cuda_reader *in, cl2cuda_signature *signature)
{
    cl2cuda_kernel *kernel = &signature->kernel;
    signature->name = cl2cuda_read_string(in);
    signature->attributes = cl2cuda_read_string(in);
    kernel->demands.traits = (unsigned int)cl2cuda_read_word(in);
    cl2cuda_read_triple(in, kernel->demands.required_size);
    cl2cuda_read_triple(in, kernel->demands.size_hint);
    signature->local_bytes = cl2cuda_read_word(in);
    signature->sub_group_size = cl2cuda_read_word(in);
    cl2cuda_parameter *own = cl2cuda_read_list(in, &kernel->parameter_count, sizeof *own);
    cl2cuda_description *told = calloc(kernel->parameter_count + 1, sizeof *told);
    kernel->parameters = own, signature->descriptions = told;
    in->failed |= !told;
    for (size_t k = 0; k < kernel->parameter_count && !in->failed; k++) {
        told[k].name = cl2cuda_read_string(in);
        told[k].type = cl2cuda_read_string(in);
        told[k].address_space = cl2cuda_read_word(in);
        told[k].access = cl2cuda_read_word(in);
        told[k].qualifiers = cl2cuda_read_word(in);
        told[k].image_type = cl2cuda_read_word(in);
        own[k].uses = (unsigned int)cl2cuda_read_word(in);
        own[k].kind = (unsigned int)cl2cuda_read_word(in);
        own[k].size = cl2cuda_read_word(in);
        own[k].alignment = cl2cuda_read_word(in);
        own[k].filter = (unsigned int)cl2cuda_read_word(in);
        in->failed |= !own[k].alignment;
    }
}

static inline void cl2cuda_free_outline(cl2cuda_outline *outline)
{
    for (size_t k = 0; k < outline->kernel_count; k++) {
        free((void *)outline->kernels[k].kernel.parameters);
        free(outline->kernels[k].descriptions);
    }
    free(outline->kernels);
    free(outline->files);
    memset(outline, 0, sizeof *outline);
}

// Returns 0, with nothing left to free, if the message is not a whole outline of this version.
static inline int cl2cuda_read_outline(cl2cuda_outline *outline, const void *message, size_t size)
{
    cl2cuda_reader in = cl2cuda_open(message, size);
    outline->key = cl2cuda_read_string(&in);
    outline->log = cl2cuda_read_string(&in);
    outline->flags = cl2cuda_read_word(&in);
    outline->state_bytes = cl2cuda_read_word(&in);
    outline->files = cl2cuda_read_list(&in, &outline->file_count, sizeof *outline->files);
    for (size_t k = 0; k < outline->file_count; k++) {
        outline->files[k].path = cl2cuda_read_string(&in);
        outline->files[k].digest = cl2cuda_read_string(&in);
    }
    outline->kernels = cl2cuda_read_list(&in, &outline->kernel_count, sizeof *outline->kernels);
    for (size_t k = 0; k < outline->kernel_count; k++)
        cl2cuda_read_signature(&in, &outline->kernels[k]);
    cl2cuda_read_string(&in);  // for Python
    if (in.failed)
        cl2cuda_free_outline(outline);
    return !in.failed;
}

static inline void cl2cuda_free_module(cl2cuda_module *module)
{
    free(module->exports);
    module->exports = NULL;
    module->export_count = 0;
}

// Returns 0, with nothing left to free, if the message is not a whole module of this version.
static inline int cl2cuda_read_module(cl2cuda_module *module, const void *message, size_t size)
{
    cl2cuda_reader in = cl2cuda_open(message, size);
    module->binary = cl2cuda_read_string(&in);
    module->exports = cl2cuda_read_list(&in, &module->export_count, sizeof *module->exports);
    for (size_t k = 0; k < module->export_count; k++) {
        cl2cuda_entry *entry = &module->exports[k].entry;
        module->exports[k].kernel = cl2cuda_read_string(&in);
        module->exports[k].symbol = cl2cuda_read_string(&in);
        entry->guards.count = cl2cuda_read_count(&in);
        entry->guards.guards =
            (const void *)cl2cuda_take(&in, entry->guards.count * sizeof(cl2cuda_guard));
        entry->takes_range = cl2cuda_read_word(&in);
        entry->shared_bytes = cl2cuda_read_word(&in);
        cl2cuda_read_triple(&in, entry->threads);
        cl2cuda_read_triple(&in, entry->groups_per_block);
        in.failed |= !cl2cuda_volume(entry->groups_per_block);
        entry->bin_count = cl2cuda_read_count(&in);
        entry->bins = (const void *)cl2cuda_take(&in, entry->bin_count * sizeof(size_t));
        module->exports[k].quick = cl2cuda_read_word(&in);
    }
    if (in.failed)
        cl2cuda_free_module(module);
    return !in.failed;
}

static inline void cl2cuda_write_facts(cl2cuda_writer *out, cl2cuda_facts facts)
{
    cl2cuda_write_word(out, facts.count);
    cl2cuda_put(out, facts.guards, facts.count * sizeof *facts.guards);
}
#endif
