// Coarse-grained shared virtual memory: CUDA's managed memory, or the CPU's own.

#include "transfer.h"

struct svm {
    char *start;
    size_t size;
    struct svm *next;
};

typedef void (*svm_freer)(cl_command_queue, cl_uint count, void *pointers[], void *data);

typedef struct {
    svm_freer call;
    void *data;
    cl_uint count;
    void *pointers[];
} freeing;

// Managed memory serves the CPU too.
static cl_device_id owner(cl_context context)
{
    return first_gpu(context) ? first_gpu(context) : context->devices[0];
}

size_t svm_around(cl_context context, size_t *address)
{
    for (const struct svm *each = context->svm; each; each = each->next) {
        if (*address - (size_t)each->start < each->size) {
            *address = (size_t)each->start;
            return each->size;
        }
    }
    return 0;
}

bool is_svm(cl_context context, const void *pointer)
{
    return svm_around(context, &(size_t){(size_t)pointer}) > 0;
}

API void *clSVMAlloc(cl_context context, cl_mem_flags flags, size_t size, cl_uint alignment)
{
    LOCKED;
    bool plain = !flags || flags == CL_MEM_READ_WRITE || flags == CL_MEM_WRITE_ONLY
        || flags == CL_MEM_READ_ONLY;
    if (!is(context, CONTEXT) || !plain || !size || size > largest_allocation(owner(context))
        || !owner(context)->has_svm || alignment & (alignment - 1) || alignment > BASE_ALIGNMENT)
        return NULL;
    struct svm *kept = malloc(sizeof *kept);
    char *start = kept ? allocate(owner(context), size, SHARED, true) : NULL;
    if (!start) {
        free(kept);
        report(context, CL_OUT_OF_RESOURCES);
        return NULL;
    }
    *kept = (struct svm){start, size, context->svm};
    context->svm = kept;
    return start;
}

API void clSVMFree(cl_context context, void *pointer)
{
    lock();
    struct svm **link = is(context, CONTEXT) ? &context->svm : NULL;
    while (link && *link && (*link)->start != pointer)
        link = &(*link)->next;
    struct svm *found = link ? *link : NULL;
    if (found)
        *link = found->next;
    unlock();
    if (found)
        owner(context)->backend->free(owner(context), pointer, found->size, SHARED);
    free(found);
}

static cl_int run_free(cl_event command)
{
    freeing *job = command->data;
    cl_command_queue queue = command->queue;
    cl_int code = queue->stream ? finish_stream(queue->device, queue->stream) : CL_SUCCESS;
    if (job->call)
        job->call(queue, job->count, job->pointers, job->data);
    for (cl_uint k = 0; !job->call && k < job->count; k++)
        clSVMFree(command->base.context, job->pointers[k]);
    return code;
}

static draft draft_svm(
    cl_command_queue queue, cl_uint type, bool valid, cl_uint wait_count, const cl_event *waits)
{
    if (is(queue, QUEUE) && (!queue->device->has_svm || !valid))
        return (draft){NULL, queue->device->has_svm ? CL_INVALID_VALUE : CL_INVALID_OPERATION};
    return draft_command(queue, type, wait_count, waits);
}

API cl_int clEnqueueSVMFree(
    cl_command_queue queue, cl_uint count, void *pointers[], svm_freer call, void *data, EVENTS)
{
    LOCKED;
    draft made = draft_svm(queue, CL_COMMAND_SVM_FREE, !count == !pointers, wait_count, waits);
    freeing *job =
        made.code ? NULL : (made.command->data = malloc(sizeof *job + count * sizeof *pointers));
    if (job) {
        *job = (freeing){call, data, count};
        for (cl_uint k = 0; pointers && k < count; k++)
            job->pointers[k] = pointers[k];
        made.command->stalls = true;
    } else if (!made.code) {
        made.code = CL_OUT_OF_HOST_MEMORY;
    }
    return enqueue(made, run_free, false, event);
}

API cl_int clEnqueueSVMMemcpy(
    cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size, EVENTS)
{
    LOCKED;
    draft made = draft_svm(queue, CL_COMMAND_SVM_MEMCPY, (to && from) || !size, wait_count, waits);
    if (!made.code && ((size_t)to - (size_t)from < size || (size_t)from - (size_t)to < size))
        made.code = CL_MEM_COPY_OVERLAP;
    return enqueue_copy(
        made, on_host(to), on_host(from), (const size_t[]){size, 1, 1}, blocking, event);
}

API cl_int clEnqueueSVMMemFill(
    cl_command_queue queue, void *to, const void *pattern, size_t length, size_t size, EVENTS)
{
    LOCKED;
    bool valid = (to || !size) && is_pattern(pattern, length, (size_t)to, size);
    draft made = draft_svm(queue, CL_COMMAND_SVM_MEMFILL, valid, wait_count, waits);
    return enqueue_fill(made, on_host(to), (const size_t[]){size, 1, 1}, pattern, length, event);
}

// The pages move by themselves, so these three only take their place in the queue.

API cl_int clEnqueueSVMMap(
    cl_command_queue queue, cl_bool blocking, cl_bitfield flags, void *pointer, size_t size, EVENTS)
{
    LOCKED;
    return enqueue(
        draft_svm(queue, CL_COMMAND_SVM_MAP, pointer && size && is_map(flags), wait_count, waits),
        NULL, blocking, event);
}

API cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, EVENTS)
{
    LOCKED;
    return enqueue(
        draft_svm(queue, CL_COMMAND_SVM_UNMAP, pointer, wait_count, waits), NULL, false, event);
}

API cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **pointers,
    const size_t *sizes, cl_bitfield flags, EVENTS)
{
    LOCKED;
    bool valid = is(queue, QUEUE) && count && pointers && is_migration(flags);
    for (cl_uint k = 0; valid && k < count; k++) {
        const char *first = pointers[k];
        valid = is_svm(queue->base.context, first)
            && (!sizes || !sizes[k] || is_svm(queue->base.context, first + sizes[k] - 1));
    }
    return enqueue(
        draft_svm(queue, CL_COMMAND_SVM_MIGRATE_MEM, valid, wait_count, waits), NULL, false, event);
}
