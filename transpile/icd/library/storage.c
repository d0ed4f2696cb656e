// The bytes of a memory object: a copy on each device that has used it, and which of those are
// current.
//
// Device memory is allocated when it is first used, and starts as zeros. The CPU's copy is the
// application's own memory under CL_MEM_USE_HOST_PTR.

#include "queue.h"

enum { LEAST_PINNED = 256 << 10, PINNED_SHARE = 8 };
enum { MOST_WAITS = 4096 };  // for memory; other threads could keep the GPU busy for ever

// The devices, as bits, that hold the current bytes from the span before up to `end`.
typedef struct {
    size_t end;
    cl_uint current;
} span;

struct storage {
    cl_context context;
    size_t size;
    char *copies[MOST_DEVICES];
    cl_device_id owners[MOST_DEVICES];  // of the copies that we allocated
    char *host_pointer, *mirror;
    cl_device_id pinned_by;
    storage *next_pinned;
    bool exposed;  // the application has its address on a GPU
    bool moves;  // it may have more than one copy
    _Atomic size_t writes;
    span *spans;
    size_t span_count;
};

static pthread_mutex_t moving =
    PTHREAD_MUTEX_INITIALIZER;  // guards the spans; taken before the lock
static storage *all_pinned;

storage *make_storage(cl_context context, size_t size, void *host_pointer)
{
    span whole = {size, host_pointer ? 1 : ~0u};
    storage made = {.context = context,
        .size = size,
        .copies = {host_pointer},
        .host_pointer = host_pointer,
        .moves = context->device_count > 1 || (host_pointer && first_gpu(context)),
        .span_count = 1};
    if (made.moves && !(made.spans = duplicate(&whole, sizeof whole)))
        return NULL;
    storage *kept = duplicate(&made, sizeof made);
    if (!kept)
        free(made.spans);
    return kept;
}

void expose(storage *own) { own->exposed = true; }

void note_write(cl_mem memory) { memory->storage->writes++; }

size_t version_of(cl_mem memory)
{
    return memory->storage->exposed ? 0 : memory->storage->writes + 1;
}

void lend(storage *own, cl_device_id device, void *address)
{
    expose(own);
    own->copies[device->index] = address;
    if (own->host_pointer == address)  // shared virtual memory
        own->moves = false;
    else if (own->moves)
        own->spans[0].current = 1u << device->index;
}

// Memory that the application has released may only be waiting for the GPU to finish with it.
void *allocate(cl_device_id device, size_t bytes, memory_kind kind, bool zeroed)
{
    void *address = device->backend->allocate(device, bytes, kind, zeroed);
    for (size_t left = MOST_WAITS; !address && device->gpu && left > 0 && advance_gpus(); left--) {
        unlock(), lock();  // which destroys what has ended
        address = device->backend->allocate(device, bytes, kind, zeroed);
    }
    return address;
}

static char *place(cl_mem memory, cl_device_id device, bool zeroed)
{
    storage *own = memory->storage;
    int index = device->index;
    if (!own->copies[index]) {
        char *address = allocate(device, own->size, ON_DEVICE, zeroed);
        if (!address)
            return NULL;
        if (own->copies[index])  // another thread was first
            device->backend->free(device, address, own->size, ON_DEVICE);
        else
            own->copies[index] = address, own->owners[index] = device;
    }
    return own->copies[index] + memory->offset;
}

char *reserve(cl_mem memory, cl_device_id device) { return place(memory, device, true); }

char *reserve_unfilled(cl_mem memory, cl_device_id device) { return place(memory, device, false); }

// Pinned memory moves several times as fast, but pinning takes long and makes all of it resident.
static bool is_worth_pinning(cl_mem memory, size_t mapped)
{
    size_t whole = memory->storage->size;
    return memory->flags & CL_MEM_ALLOC_HOST_PTR
        || (whole >= LEAST_PINNED && mapped >= whole / PINNED_SHARE);
}

char *mirror(cl_mem memory, cl_device_id device, size_t mapped)
{
    storage *own = memory->storage;
    if (!device->gpu)
        return reserve(memory, device);
    if (own->host_pointer)
        return own->host_pointer + memory->offset;
    if (!own->mirror && is_worth_pinning(memory, mapped)
        && (own->mirror = device->backend->allocate(device, own->size, PINNED, false))) {
        own->pinned_by = device;
        own->next_pinned = all_pinned, all_pinned = own;
    }
    if (!own->mirror)
        own->mirror = cpu_backend.allocate(NULL, own->size, ON_DEVICE, false);
    return own->mirror ? own->mirror + memory->offset : NULL;
}

bool is_pinned(cl_context context, const void *pointer)
{
    for (const storage *each = all_pinned; each; each = each->next_pinned)
        if (each->context == context && (size_t)pointer - (size_t)each->mirror < each->size)
            return true;
    return false;
}

void free_storage(storage *own)
{
    if (own->pinned_by) {
        lock();
        storage **link = &all_pinned;
        while (*link != own)
            link = &(*link)->next_pinned;
        *link = own->next_pinned;
        unlock();
        own->pinned_by->backend->free(own->pinned_by, own->mirror, own->size, PINNED);
    } else if (own->mirror) {
        cpu_backend.free(NULL, own->mirror, own->size, ON_DEVICE);
    }
    for (int k = 0; k < MOST_DEVICES; k++)
        if (own->owners[k])
            own->owners[k]->backend->free(
                own->owners[k], own->copies[k], own->size, own->exposed ? EXPOSED : ON_DEVICE);
    free(own->spans);
    free(own);
}

// Makes `at` the end of a span.
static bool split(storage *own, size_t at)
{
    size_t k = 0;
    while (own->spans[k].end < at)
        k++;
    if (!at || own->spans[k].end == at)
        return true;
    span *more = realloc(own->spans, (own->span_count + 1) * sizeof *more);
    if (!more)
        return false;
    memmove(more + k + 1, more + k, (own->span_count++ - k) * sizeof *more);
    more[k].end = at;
    own->spans = more;
    return true;
}

static void merge(storage *own)
{
    size_t kept = 0;
    for (size_t k = 0; k < own->span_count; k++) {
        kept -= kept && own->spans[kept - 1].current == own->spans[k].current;
        own->spans[kept++] = own->spans[k];
    }
    own->span_count = kept;
}

cl_int make_current(cl_mem memory, cl_device_id device, size_t start, size_t bytes, bool writes)
{
    storage *own = memory->storage;
    if (!own->moves)
        return CL_SUCCESS;
    const cl_uint here = 1u << device->index;
    const size_t first = memory->offset + start, end = first + bytes;
    pthread_mutex_lock(&moving);
    cl_int code = split(own, first) && split(own, end) ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (size_t k = 0, from = 0; !code && from < end; from = own->spans[k++].end) {
        span *part = &own->spans[k];
        if (from < first)
            continue;
        if (!(part->current & here)) {
            int source = __builtin_ctz(part->current);
            cl_device_id gpu = device->gpu ? device : first_gpu(own->context);
            pitched to = {own->copies[device->index] + from, 0, 0},
                    there = {own->copies[source] + from, 0, 0};
            code = copy_now(gpu, &(box){to, there, {part->end - from, 1, 1}});
        }
        if (!code)
            part->current = writes ? here : part->current | here;
    }
    merge(own);
    pthread_mutex_unlock(&moving);
    return code;
}
