// Maps. The CPU's memory is mapped where it is. A GPU's is copied to a mirror on the host, and
// back.

#include "transfer.h"

static cl_int move_mapped(
    draft made, cl_mem memory, const mapping *map, bool to_host, bool blocking, cl_event *event)
{
    operand own = {memory, map->start, {NULL, memory->row, memory->slice}};
    operand host = {NULL, 0, {map->pointer, memory->row, memory->slice}};
    if (made.code || map->mirrored)
        return enqueue_copy(
            made, to_host ? host : own, to_host ? own : host, map->size, blocking, event);
    if (to_host)
        add_use(
            &made, memory, map->start, span_of(map->size, memory->row, memory->slice), map->writes);
    return enqueue(made, NULL, blocking, event);
}

static void forget(cl_mem memory, mapping *map)
{
    mapping **link = &memory->mappings;
    while (*link != map)
        link = &(*link)->next;
    *link = map->next;
    free(map);
}

static void *map_box(cl_command_queue queue, cl_uint type, cl_mem memory, cl_bool blocking,
    cl_bitfield flags, mapping map, EVENTS, cl_int *error)
{
    map.writes = !flags || flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION);
    cl_int code = is_map(flags)
        ? check_host_access(memory, flags & CL_MAP_READ, flags & ~(cl_bitfield)CL_MAP_READ)
        : CL_INVALID_VALUE;
    if (code)
        return refuse(error, code);
    draft made = draft_command(queue, type, wait_count, waits);
    char *base = made.code ? NULL : mirror(memory, queue->device, cl2cuda_volume(map.size));
    if (!made.code && !base)
        made.code = report(queue->base.context, CL_MAP_FAILURE);
    map.mirrored = queue->device->gpu && !memory->in_svm;
    map.pointer = base ? base + map.start : NULL;
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION && queue->device->gpu)
        code = enqueue(made, NULL, blocking, event);
    else
        code = move_mapped(made, memory, &map, true, blocking, event);
    map.next = memory->mappings;
    mapping *kept = code ? NULL : duplicate(&map, sizeof map);
    if (!kept)
        return refuse(error, code ? code : CL_OUT_OF_HOST_MEMORY);
    memory->mappings = kept;
    return give(map.pointer, error, CL_SUCCESS);
}

API void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
    cl_bitfield flags, size_t offset, size_t size, EVENTS, cl_int *error)
{
    LOCKED;
    cl_int code = check_operand(queue, buffer, false);
    if (code || !size || !is_within(offset, size, buffer->size))
        return refuse(error, code ? code : CL_INVALID_VALUE);
    mapping map = {.start = offset, .size = {size, 1, 1}};
    return map_box(queue, CL_COMMAND_MAP_BUFFER, buffer, blocking, flags, map, wait_count, waits,
        event, error);
}

API void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
    cl_bitfield flags, const size_t *origin, const size_t *region, size_t *row, size_t *slice,
    EVENTS, cl_int *error)
{
    LOCKED;
    mapping map = {0};
    cl_int code = check_operand(queue, image, true);
    if (code || (code = image_box(image, origin, region, &map.start, map.size)))
        return refuse(error, code);
    if (!row || (!slice && has_slices(image->type)))
        return refuse(error, CL_INVALID_VALUE);
    *row = image->row;
    if (slice)
        *slice = has_slices(image->type) ? image->slice : 0;
    return map_box(
        queue, CL_COMMAND_MAP_IMAGE, image, blocking, flags, map, wait_count, waits, event, error);
}

API cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer, EVENTS)
{
    LOCKED;
    cl_int code = check_operand(queue, memory, is(memory, MEMORY) && is_image(memory));
    if (code)
        return code;
    mapping *found = memory->mappings;
    while (found && found->pointer != pointer)
        found = found->next;
    if (!found)
        return CL_INVALID_VALUE;
    draft made = draft_command(queue, CL_COMMAND_UNMAP_MEM_OBJECT, wait_count, waits);
    mapping map = *found;
    if (!made.code)
        forget(memory, found);
    return map.writes ? move_mapped(made, memory, &map, false, false, event)
                      : enqueue(made, NULL, false, event);
}
