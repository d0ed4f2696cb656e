// Commands that copy and fill. Each checks its operands, which become two sides of a box.

#include "transfer.h"

// CUDA takes a write of so many bytes from any host memory at once.
enum { SMALL_WRITE = 64 << 10 };

static cl_int run_copy(cl_event command)
{
    cl_device_id device = command->queue->device;
    return device->backend->copy(device, command->queue->stream, &command->box);
}

cl_int fill_by_doubling(
    cl_device_id device, void *stream, char *to, size_t bytes, const void *pattern, size_t length)
{
    box step = {{to, 0, 0}, {(char *)pattern, 0, 0}, {length, 1, 1}};
    cl_int code = device->backend->copy(device, stream, &step);
    for (size_t filled = length; !code && filled < bytes; filled *= 2) {
        step = (box){{to + filled, 0, 0}, {to, 0, 0}, {cl2cuda_min(filled, bytes - filled), 1, 1}};
        code = device->backend->copy(device, stream, &step);
    }
    return code;
}

// The first row is filled, and then copied to twice as many rows, and slices, each time.
static cl_int run_fill(cl_event command)
{
    cl_device_id device = command->queue->device;
    void *stream = command->queue->stream;
    box whole = merged(command->box), done = {whole.to, whole.to, {whole.size[0], 1, 1}};
    cl_int code = device->backend->fill(
        device, stream, whole.to.start, whole.size[0], command->data, command->pattern_length);
    for (int d = 1; d < 3; d++) {
        for (size_t filled = 1; !code && filled < whole.size[d]; filled *= 2) {
            done.size[d] = cl2cuda_min(filled, whole.size[d] - filled);
            done.to.start = whole.to.start + filled * (d == 1 ? whole.to.row : whole.to.slice);
            code = device->backend->copy(device, stream, &done);
        }
        done.size[d] = whole.size[d];
    }
    return code;
}

static pitched locate(draft *made, operand side, const size_t size[3], bool writes)
{
    if (side.memory)
        side.at.start = add_use(
            made, side.memory, side.start, span_of(size, side.at.row, side.at.slice), writes);
    else if (!made->code && !is_pinned(made->command->base.context, side.at.start))
        made->command->stalls |= writes || size[0] > SMALL_WRITE || size[1] * size[2] > 1;
    return side.at;
}

cl_int enqueue_copy(
    draft made, operand to, operand from, const size_t size[3], bool blocking, cl_event *event)
{
    if (!size[0])
        return enqueue(made, NULL, blocking, event);
    box copy = {locate(&made, to, size, true), locate(&made, from, size, false),
        {size[0], size[1], size[2]}};
    if (!made.code)
        made.command->box = copy;
    return enqueue(made, run_copy, blocking, event);
}

cl_int enqueue_fill(draft made, operand to, const size_t size[3], const void *pattern,
    size_t length, cl_event *event)
{
    if (!size[0])
        return enqueue(made, NULL, false, event);
    pitched at = to.memory ? locate(&made, to, size, true) : to.at;
    add_data(&made, pattern, length);
    if (!made.code) {
        made.command->box = (box){at, at, {size[0], size[1], size[2]}};
        made.command->pattern_length = length;
    }
    return enqueue(made, run_fill, false, event);
}

bool is_pattern(const void *pattern, size_t length, size_t start, size_t bytes)
{
    return pattern && length && length <= LONGEST_PATTERN && !(length & (length - 1))
        && !((start | bytes) % length);
}

// Whether two boxes of one size share a byte. Their rows rise, so both are walked once.
bool overlap(operand a, operand b, const size_t size[3])
{
    if (a.memory->storage != b.memory->storage)
        return false;
    for (size_t j = 0, k = 0, rows = size[1] * size[2]; j < rows && k < rows;) {
        size_t one = a.memory->offset + a.start + j / size[1] * a.at.slice + j % size[1] * a.at.row;
        size_t other =
            b.memory->offset + b.start + k / size[1] * b.at.slice + k % size[1] * b.at.row;
        if (one + size[0] <= other)
            j++;
        else if (other + size[0] <= one)
            k++;
        else
            return true;
    }
    return false;
}

// One side of a rectangular copy. A pitch of zero is the tightest. `limit` is SIZE_MAX for the
// host.
static bool rectangle(operand *side, const size_t *origin, const size_t *region, size_t row,
    size_t slice, size_t limit)
{
    if (!origin || !region || !region[0] || !region[1] || !region[2])
        return false;
    const unsigned __int128 wide_row = row ? row : region[0],
                            wide_slice = slice ? slice : wide_row * region[1];
    if (wide_row < region[0] || wide_slice < wide_row * region[1] || wide_slice > SIZE_MAX / 2)
        return false;
    if (wide_slice % wide_row && (region[2] > 1 || origin[2]))
        return false;
    unsigned __int128 start = wide_slice * origin[2] + wide_row * origin[1] + origin[0];
    if (start > limit
        || start + wide_slice * (region[2] - 1) + wide_row * (region[1] - 1) + region[0] > limit)
        return false;
    side->start = (size_t)start;
    side->at = (pitched){
        side->memory ? NULL : side->at.start + side->start, (size_t)wide_row, (size_t)wide_slice};
    return true;
}

static cl_int with_host(cl_command_queue queue, cl_uint type, cl_mem buffer, cl_bool blocking,
    const size_t *origin, const size_t *host_origin, const size_t *region, const size_t pitches[4],
    const void *pointer, EVENTS)
{
    LOCKED;
    bool reads = type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_READ_BUFFER_RECT;
    bool plain = type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_WRITE_BUFFER;
    operand own = {.memory = buffer}, host = on_host(pointer);
    cl_int code = check_operand(queue, buffer, false);
    if (code)
        return code;
    bool empty = plain && !region[0] && origin[0] <= buffer->size;
    if (!pointer
        || !(empty
            || (rectangle(&own, origin, region, pitches[0], pitches[1], buffer->size)
                && rectangle(&host, host_origin, region, pitches[2], pitches[3], SIZE_MAX))))
        return CL_INVALID_VALUE;
    if ((code = check_host_access(buffer, reads, !reads)))
        return code;
    draft made = draft_command(queue, type, wait_count, waits);
    return enqueue_copy(made, reads ? host : own, reads ? own : host, region, blocking, event);
}

static cl_int between_buffers(cl_command_queue queue, cl_uint type, cl_mem source, cl_mem target,
    const size_t *source_origin, const size_t *target_origin, const size_t *region,
    const size_t pitches[4], EVENTS)
{
    LOCKED;
    operand from = {.memory = source}, to = {.memory = target};
    cl_int code = check_operand(queue, source, false);
    if (code || (code = check_operand(queue, target, false)))
        return code;
    bool empty = type == CL_COMMAND_COPY_BUFFER && !region[0] && source_origin[0] <= source->size
        && target_origin[0] <= target->size;
    if (!empty
        && !(rectangle(&from, source_origin, region, pitches[0], pitches[1], source->size)
            && rectangle(&to, target_origin, region, pitches[2], pitches[3], target->size)))
        return CL_INVALID_VALUE;
    if (source == target && from.at.row != to.at.row && from.at.slice != to.at.slice)
        return CL_INVALID_VALUE;
    if (!empty && overlap(from, to, region))
        return CL_MEM_COPY_OVERLAP;
    return enqueue_copy(
        draft_command(queue, type, wait_count, waits), to, from, region, false, event);
}

#define AT(x) \
    (const size_t[]) { x, 0, 0 }
#define BYTES(x) \
    (const size_t[]) { x, 1, 1 }
static const size_t tight[4];

API cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
    size_t offset, size_t size, void *pointer, EVENTS)
{
    return with_host(queue, CL_COMMAND_READ_BUFFER, buffer, blocking, AT(offset), AT(0),
        BYTES(size), tight, pointer, wait_count, waits, event);
}

API cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
    size_t offset, size_t size, const void *pointer, EVENTS)
{
    return with_host(queue, CL_COMMAND_WRITE_BUFFER, buffer, blocking, AT(offset), AT(0),
        BYTES(size), tight, pointer, wait_count, waits, event);
}

API cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
    const size_t *origin, const size_t *host_origin, const size_t *region, size_t row, size_t slice,
    size_t host_row, size_t host_slice, void *pointer, EVENTS)
{
    return with_host(queue, CL_COMMAND_READ_BUFFER_RECT, buffer, blocking, origin, host_origin,
        region, (const size_t[]){row, slice, host_row, host_slice}, pointer, wait_count, waits,
        event);
}

API cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
    const size_t *origin, const size_t *host_origin, const size_t *region, size_t row, size_t slice,
    size_t host_row, size_t host_slice, const void *pointer, EVENTS)
{
    return with_host(queue, CL_COMMAND_WRITE_BUFFER_RECT, buffer, blocking, origin, host_origin,
        region, (const size_t[]){row, slice, host_row, host_slice}, pointer, wait_count, waits,
        event);
}

API cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target,
    size_t source_offset, size_t target_offset, size_t size, EVENTS)
{
    return between_buffers(queue, CL_COMMAND_COPY_BUFFER, source, target, AT(source_offset),
        AT(target_offset), BYTES(size), tight, wait_count, waits, event);
}

API cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target,
    const size_t *source_origin, const size_t *target_origin, const size_t *region,
    size_t source_row, size_t source_slice, size_t target_row, size_t target_slice, EVENTS)
{
    return between_buffers(queue, CL_COMMAND_COPY_BUFFER_RECT, source, target, source_origin,
        target_origin, region, (const size_t[]){source_row, source_slice, target_row, target_slice},
        wait_count, waits, event);
}

API cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
    size_t length, size_t offset, size_t size, EVENTS)
{
    LOCKED;
    cl_int code = check_operand(queue, buffer, false);
    if (code)
        return code;
    if (!is_pattern(pattern, length, offset, size) || !is_within(offset, size, buffer->size))
        return CL_INVALID_VALUE;
    draft made = draft_command(queue, CL_COMMAND_FILL_BUFFER, wait_count, waits);
    return enqueue_fill(
        made, (operand){.memory = buffer, .start = offset}, BYTES(size), pattern, length, event);
}

// Moving to the host is left to the next command that needs the bytes there.
API cl_int clEnqueueMigrateMemObjects(
    cl_command_queue queue, cl_uint count, const cl_mem *objects, cl_bitfield flags, EVENTS)
{
    LOCKED;
    if (!is(queue, QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!count || !objects || !is_migration(flags))
        return CL_INVALID_VALUE;
    for (cl_uint k = 0; k < count; k++) {
        cl_int code =
            check_operand(queue, objects[k], is(objects[k], MEMORY) && is_image(objects[k]));
        if (code)
            return code;
    }
    draft made = draft_command(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, wait_count, waits);
    expect_uses(&made, count);
    for (cl_uint k = 0; k < count && !(flags & CL_MIGRATE_MEM_OBJECT_HOST); k++)
        add_use(&made, objects[k], 0, objects[k]->size, false);
    return enqueue(made, NULL, false, event);
}
