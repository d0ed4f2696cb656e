// Making and querying buffers, and what images have in common with them.

#include "queue.h"

static const cl_mem_flags access_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
static const cl_mem_flags host_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
static const cl_mem_flags pointer_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

static bool several(cl_mem_flags flags) { return flags & (flags - 1); }

cl_int check_flags(cl_mem_flags flags, const void *host_pointer)
{
    if (flags & ~(access_flags | host_flags | pointer_flags) || several(flags & access_flags)
        || several(flags & host_flags)
        || (flags & CL_MEM_USE_HOST_PTR && several(flags & pointer_flags)))
        return CL_INVALID_VALUE;
    return !host_pointer == !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))
        ? CL_SUCCESS
        : CL_INVALID_HOST_PTR;
}

// A view may allow less than its parent does, and takes from it what it leaves unsaid.
cl_int inherit_flags(cl_mem_flags *flags, cl_mem parent)
{
    cl_mem_flags access = *flags & access_flags, host = *flags & host_flags;
    cl_mem_flags their_access = parent->flags & access_flags,
                 their_host = parent->flags & host_flags;
    if (*flags & pointer_flags || check_flags(*flags, NULL)
        || (access && their_access & ~(cl_mem_flags)CL_MEM_READ_WRITE && access != their_access)
        || (host & ~(cl_mem_flags)CL_MEM_HOST_NO_ACCESS && their_host && host != their_host))
        return CL_INVALID_VALUE;
    *flags = (access ? access : their_access) | (host ? host : their_host)
        | (parent->flags & pointer_flags);
    return CL_SUCCESS;
}

cl_int check_host_access(cl_mem memory, bool reads, bool writes)
{
    cl_mem_flags forbidding = CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : 0)
        | (writes ? CL_MEM_HOST_READ_ONLY : 0);
    return memory->flags & forbidding ? CL_INVALID_OPERATION : CL_SUCCESS;
}

static void destroy(void *self)
{
    cl_mem memory = self;
    say_farewell(memory);
    for (mapping *each = memory->mappings, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    free_textures(memory);
    if (!memory->parent && memory->storage)
        free_storage(memory->storage);
    LOCKED;
    drop(memory->parent);
}

static cl_mem discard(cl_mem memory, cl_int *error, cl_int code)
{
    disown(memory), drop(memory);
    return refuse(error, code);
}

cl_mem make_memory(cl_context context, cl_uint type, cl_mem_flags flags, size_t size,
    void *host_pointer, cl_int *error)
{
    cl_mem memory = create(MEMORY, sizeof *memory, context, destroy);
    if (!memory)
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    memory->type = type;
    memory->flags = flags ? flags : CL_MEM_READ_WRITE;
    memory->size = size;
    memory->host_pointer = flags & CL_MEM_USE_HOST_PTR ? host_pointer : NULL;
    if (!(memory->storage = make_storage(context, size, memory->host_pointer)))
        return discard(memory, error, CL_OUT_OF_HOST_MEMORY);
    memory->in_svm = is_svm(context, memory->host_pointer);
    for (cl_uint k = 0; memory->in_svm && k < context->device_count; k++)
        lend(memory->storage, context->devices[k], host_pointer);
    return give(memory, error, CL_SUCCESS);
}

cl_mem make_view(
    cl_mem parent, cl_uint type, cl_mem_flags flags, size_t offset, size_t size, cl_int *error)
{
    cl_mem view = create(MEMORY, sizeof *view, parent->base.context, destroy);
    if (!view)
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    view->type = type;
    view->flags = flags;
    view->size = size;
    view->host_pointer = parent->host_pointer ? parent->host_pointer + offset : NULL;
    view->parent = hold(parent);
    view->storage = parent->storage;
    view->offset = parent->offset + offset;
    view->in_svm = parent->in_svm;
    return give(view, error, CL_SUCCESS);
}

cl_mem initialize(cl_mem memory, box contents, cl_int *error)
{
    if (!memory || !(memory->flags & CL_MEM_COPY_HOST_PTR))
        return memory;
    cl_device_id device = memory->base.context->devices[0];
    cl_int code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    contents.to = (pitched){reserve_unfilled(memory, device), memory->row, memory->slice};
    if (contents.to.start) {
        unlock();
        code = make_current(memory, device, 0, memory->size, true);
        if (!code)
            code = device->gpu ? copy_now(device, &contents)
                               : device->backend->copy(device, NULL, &contents);
        lock();
    }
    return code ? discard(memory, error, report(memory->base.context, code)) : memory;
}

bool fits_a_device(cl_context context, size_t size)
{
    for (cl_uint k = 0; k < context->device_count; k++)
        if (size <= largest_allocation(context->devices[k]))
            return true;
    return false;
}

API cl_mem clCreateBufferWithProperties(cl_context context, const cl_ulong *properties,
    cl_mem_flags flags, size_t size, void *host_pointer, cl_int *error)
{
    LOCKED;
    if (!is(context, CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    cl_int code = check_flags(flags, host_pointer);
    if (code)
        return refuse(error, code);
    bool borrows = properties && properties[0] == CL_MEM_DEVICE_POINTER_CL2CUDA;
    if (properties && properties[borrows ? 2 : 0])
        return refuse(error, CL_INVALID_PROPERTY);
    if (!size || (!borrows && !fits_a_device(context, size)))
        return refuse(error, CL_INVALID_BUFFER_SIZE);
    cl_device_id owner =
        borrows && !(flags & pointer_flags) ? device_of_pointer(context, properties[1]) : NULL;
    if (borrows && !owner)
        return refuse(error, CL_INVALID_PROPERTY);

    cl_mem buffer = make_memory(context, CL_MEM_OBJECT_BUFFER, flags, size, host_pointer, error);
    if (buffer && properties) {
        buffer->property_count = borrows ? 3 : 1;
        memcpy(buffer->properties, properties, buffer->property_count * sizeof *properties);
    }
    if (buffer && borrows)
        borrow(buffer, owner, properties[1]);
    return initialize(buffer, (box){.from = {host_pointer, 0, 0}, .size = {size, 1, 1}}, error);
}

API cl_mem clCreateBuffer(
    cl_context context, cl_mem_flags flags, size_t size, void *host_pointer, cl_int *error)
{
    return clCreateBufferWithProperties(context, NULL, flags, size, host_pointer, error);
}

API cl_mem clCreateSubBuffer(
    cl_mem buffer, cl_mem_flags flags, cl_uint type, const void *info, cl_int *error)
{
    LOCKED;
    const size_t *region = info;  // origin and size
    if (!is(buffer, MEMORY) || is_image(buffer) || buffer->parent)
        return refuse(error, CL_INVALID_MEM_OBJECT);
    if (inherit_flags(&flags, buffer) || type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return refuse(error, CL_INVALID_VALUE);
    if (!region[1])
        return refuse(error, CL_INVALID_BUFFER_SIZE);
    if (!is_within(region[0], region[1], buffer->size))
        return refuse(error, CL_INVALID_VALUE);
    if (region[0] % BASE_ALIGNMENT)
        return refuse(error, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    return make_view(buffer, CL_MEM_OBJECT_BUFFER, flags, region[0], region[1], error);
}

API cl_int clRetainMemObject(cl_mem memory)
{
    return retain(memory, MEMORY, CL_INVALID_MEM_OBJECT);
}

API cl_int clReleaseMemObject(cl_mem memory)
{
    {
        LOCKED;
        // A program may wait for its destructor callback, and then the end of its commands must be
        // seen.
        if (is(memory, MEMORY) && memory->base.references == 1 && memory->base.holds
            && memory->base.farewells)
            watch_context(memory->base.context);
    }
    return release(memory, MEMORY, CL_INVALID_MEM_OBJECT);
}

API cl_int clSetMemObjectDestructorCallback(cl_mem memory, farewell call, void *data)
{
    return add_farewell(memory, MEMORY, CL_INVALID_MEM_OBJECT, call, data);
}

API cl_int clGetMemObjectInfo(cl_mem memory, QUERY)
{
    LOCKED;
    if (!is(memory, MEMORY))
        return CL_INVALID_MEM_OBJECT;
    cl_uint maps = 0;
    for (const mapping *each = memory->mappings; each; each = each->next)
        maps++;
    switch (name) {
        ROW(CL_MEM_TYPE, cl_uint, memory->type);
        ROW(CL_MEM_FLAGS, cl_mem_flags, memory->flags);
        ROW(CL_MEM_SIZE, size_t, memory->size);
        ROW(CL_MEM_HOST_PTR, void *, memory->host_pointer);
        ROW(CL_MEM_MAP_COUNT, cl_uint, maps);
        ROW(CL_MEM_REFERENCE_COUNT, cl_uint, memory->base.references);
        ROW(CL_MEM_CONTEXT, cl_context, memory->base.context);
        ROW(CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem, memory->parent);
        ROW(CL_MEM_OFFSET, size_t, is_image(memory) ? 0 : memory->offset);
        ROW(CL_MEM_USES_SVM_POINTER, cl_bool, memory->in_svm);
        LIST(CL_MEM_PROPERTIES, memory->properties, memory->property_count);
    default:
        return CL_INVALID_VALUE;
    }
}
