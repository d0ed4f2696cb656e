// The code of a build that is loaded on its device, made when it is first needed.

#include <unistd.h>

#include "program.h"

struct module {
    bytes message;
    cl2cuda_module plan;
    void *loaded;
    struct module *next;
};

struct variants {
    size_t count;
    cl2cuda_facts *guards;
    variant **variants;
};

static void free_module(cl_device_id device, struct module *module)
{
    if (module->loaded)
        device->backend->unload(device, module->loaded);
    cl2cuda_free_module(&module->plan);
    free(module->message.data);
    free(module);
}

void free_variants(build *own)
{
    for (size_t k = 0; own->variants && k < own->outline.kernel_count; k++) {
        while (own->variants[k].count)
            free(own->variants[k].variants[--own->variants[k].count]);
        free(own->variants[k].variants), free(own->variants[k].guards);
    }
    free(own->variants);
    for (struct module *each = own->modules, *next; each; each = next) {
        next = each->next;
        free_module(own->device, each);
    }
}

// Kernels that share variables share one module.
static cl_int load_module(build *own, const char *kernel, cl2cuda_facts facts)
{
    bool shared = own->outline.flags & CL2CUDA_HAS_STATE;
    if (shared && own->modules)
        return CL_SUCCESS;
    struct module *module = calloc(1, sizeof *module);
    if (!module)
        return CL_OUT_OF_HOST_MEMORY;
    outcome result = get_module(own->device, &own->units, &own->outline, shared ? "" : kernel,
        facts, settings.choice, &module->message);
    cl_int code = result == INVALID ? CL_INVALID_PROGRAM_EXECUTABLE : CL_OUT_OF_RESOURCES;
    if (result != DONE)
        fail(code, "kernel '%s' cannot be compiled: %s", kernel,
            module->message.data ? module->message.data : "out of memory");
    else if (cl2cuda_read_module(&module->plan, module->message.data, module->message.size))
        code = own->device->backend->load(own->device, module->plan.binary, &module->loaded);
    if (code) {
        free_module(own->device, module);
        return code;
    }
    module->next = own->modules, own->modules = module;
    return CL_SUCCESS;
}

static cl_int load_variant(
    build *own, const cl2cuda_signature *kernel, cl2cuda_facts facts, variant *made)
{
    cl_int code = load_module(own, kernel->name.data, facts);
    for (size_t k = 0; !code && k < own->modules->plan.export_count; k++) {
        const cl2cuda_export *each = &own->modules->plan.exports[k];
        if (strcmp(each->kernel.data, kernel->name.data) != 0)
            continue;
        made->entry = each->entry;
        return own->device->backend->find(
            own->device, own->modules->loaded, each->symbol.data, kernel, made);
    }
    return code ? code
                : fail(CL_INVALID_PROGRAM_EXECUTABLE, "kernel '%s' cannot run on this device",
                    kernel->name.data);
}

static bool make_room(struct variants *known)
{
    cl2cuda_facts *guards = realloc(known->guards, (known->count + 1) * sizeof *guards);
    known->guards = guards ? guards : known->guards;
    variant **variants = realloc(known->variants, (known->count + 1) * sizeof(variant *));
    known->variants = variants ? variants : known->variants;
    return guards && variants;
}

static const variant *among(const struct variants *known, cl2cuda_facts facts)
{
    for (size_t k = 0; k < known->count; k++)
        if (cl2cuda_same_facts(facts, known->guards[k]))
            return known->variants[k];
    return NULL;
}

static cl_int get_variant(
    build *own, const cl2cuda_signature *kernel, cl2cuda_facts facts, const variant **found)
{
    struct variants *known = &own->variants[kernel - own->outline.kernels];
    while (!(*found = among(known, facts)) && own->loading == getpid())
        await_progress();
    if (*found)
        return CL_SUCCESS;
    size_t guard_bytes = facts.count * sizeof *facts.guards;
    variant *made = make_room(known) ? calloc(1, sizeof *made + guard_bytes) : NULL;
    if (!made)
        return CL_OUT_OF_HOST_MEMORY;
    own->loading = getpid();
    unlock();
    cl_int code = load_variant(own, kernel, facts, made);
    lock();
    own->loading = 0;
    note_progress();
    if (code) {
        free(made);
        return report(own->base.context, code);
    }
    known->guards[known->count] = (cl2cuda_facts){
        facts.count, facts.count ? memcpy(made + 1, facts.guards, guard_bytes) : NULL};
    *found = known->variants[known->count++] = made;
    return CL_SUCCESS;
}

cl_int find_variant(build *own, const cl2cuda_signature *kernel, cl2cuda_facts facts,
    bool worthwhile, size_t group, const variant **found)
{
    if (!own->variants
        && !(own->variants = calloc(own->outline.kernel_count, sizeof *own->variants)))
        return CL_OUT_OF_HOST_MEMORY;
    const struct variants *known = &own->variants[kernel - own->outline.kernels];
    cl2cuda_facts all = {own->outline.flags & CL2CUDA_SPECIALIZED ? facts.count : 0, facts.guards};
    if ((*found = among(known, all)))
        return CL_SUCCESS;
    cl2cuda_facts wanted = {worthwhile ? all.count : 0, all.guards};
    cl_int code =
        get_variant(own, kernel, cl2cuda_within_limits(wanted, known->guards, known->count), found);
    if (*found && (*found)->largest_group < group)  // told the size, the compiler spares registers
        code = get_variant(own, kernel, all, found);
    return code;
}
