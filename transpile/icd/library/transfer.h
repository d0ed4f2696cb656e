// Copies and fills, for buffers, images, maps and shared virtual memory. All need the lock.
#pragma once

#include "queue.h"

// One side of a copy: so many bytes into a memory object, or else `at.start` on the host.
typedef struct {
    cl_mem memory;
    size_t start;
    pitched at;
} operand;

static inline operand on_host(const void *pointer)
{
    return (operand){.at = {(char *)pointer, 0, 0}};
}

static inline bool is_migration(cl_bitfield flags)
{
    return !(flags
        & ~(cl_bitfield)(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED));
}

static inline bool is_map(cl_bitfield flags)
{
    return flags == CL_MAP_WRITE_INVALIDATE_REGION
        || !(flags & ~(cl_bitfield)(CL_MAP_READ | CL_MAP_WRITE));
}

cl_int enqueue_copy(
    draft, operand to, operand from, const size_t size[3], bool blocking, cl_event *event);
cl_int enqueue_fill(
    draft, operand to, const size_t size[3], const void *pattern, size_t length, cl_event *event);
bool is_pattern(const void *pattern, size_t length, size_t start, size_t bytes);
bool overlap(operand, operand, const size_t size[3]);
