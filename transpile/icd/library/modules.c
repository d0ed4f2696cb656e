// From a module's message to code that is loaded on a device.

#include "tuner.h"

void free_codes(cl_device_id device, code *first)
{
    for (code *each = first, *next; each; each = next) {
        next = each->next;
        if (each->module && each->message.data)
            device->backend->unload(device, each->module);
        if (each->message.data)
            cl2cuda_free_module(&each->plan);
        free(each->message.data);
        free(each);
    }
}

cl_int load_code(cl_device_id device, const cl2cuda_signature *kernel, bytes message,
    const code *sibling, code **found)
{
    code *made = *found = calloc(1, sizeof *made);
    if (!made) {
        free(message.data);
        return CL_OUT_OF_HOST_MEMORY;
    }
    made->message = message;
    if (sibling)
        made->plan = sibling->plan, made->module = sibling->module;
    else if (message.data)
        cl2cuda_read_module(&made->plan, message.data, message.size);
    for (size_t k = 0; k < made->plan.export_count; k++)
        if (!strcmp(made->plan.exports[k].kernel.data, kernel->name.data))
            made->export = &made->plan.exports[k];
    cl_int result = CL_SUCCESS;
    if (!made->export)
        result = fail(CL_INVALID_PROGRAM_EXECUTABLE, "kernel '%s' cannot run on this device",
            kernel->name.data);
    else if (!sibling)
        result = device->backend->load(device, made->plan.binary, &made->module);
    if (made->export && !result) {
        made->variant.entry = made->export->entry;
        result = device->backend->find(
            device, made->module, made->export->symbol.data, kernel, &made->variant);
    }
    if (result)
        free_codes(device, made), *found = NULL;
    return result;
}

static const code *keep(build *own, code *made)
{
    if (made)
        made->next = own->codes, own->codes = made;
    return made;
}

const code *adopt_code(build *own, const cl2cuda_signature *kernel, bytes message)
{
    code *made = NULL;
    unlock();
    if (message.data)
        load_code(own->device, kernel, message, NULL, &made);
    lock();
    return keep(own, made);
}

// Kernels that share variables share one module.
cl_int compile_code(build *own, const cl2cuda_signature *kernel, cl2cuda_facts facts, size_t choice,
    const code **found)
{
    bool shared = own->outline.flags & CL2CUDA_HAS_STATE;
    const code *sibling = shared ? own->codes : NULL;
    const wish wanted = {
        own->device, &own->units, &own->outline, shared ? "" : kernel->name.data, facts, choice};
    bytes message = {NULL, 0};
    code *made = NULL;
    unlock();
    outcome asked = sibling ? DONE : get_module(&wanted, &message);
    cl_int result = asked == INVALID ? CL_INVALID_PROGRAM_EXECUTABLE : CL_OUT_OF_RESOURCES;
    if (asked == DONE) {
        result = load_code(own->device, kernel, message, sibling, &made);
    } else {
        fail(result, "kernel '%s' cannot be compiled: %s", kernel->name.data,
            message.data ? message.data : "out of memory");
        free(message.data);
    }
    lock();
    *found = keep(own, made);
    return result;
}
