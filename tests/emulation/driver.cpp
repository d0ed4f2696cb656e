// Stands in for libcuda.so.1, over machine.cpp.
//
// Work in a stream is put off until something waits for it, so that a missing wait gives a wrong
// result. As with the real driver, a call needs a current context, and a fault ruins that context.
#include "machine.h"
#include "textures.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <elf.h>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unistd.h>
#include <vector>

using namespace __machine;

enum Result {
    SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_INITIALIZED = 3, NO_DEVICE = 100,
    INVALID_DEVICE = 101, INVALID_IMAGE = 200, INVALID_CONTEXT = 201, INVALID_PTX = 218,
    INVALID_HANDLE = 400, NOT_FOUND = 500, NOT_READY = 600,
};
enum MemoryType { PAGEABLE, HOST, DEVICE, ARRAY, UNIFIED };
enum { NON_BLOCKING = 1, DISABLE_TIMING = 2 };  // flags of a stream and of an event
constexpr Word TOTAL_MEMORY = 16ull << 30;
constexpr int MOST_GPUS = 8, STATIC_SHARED = 48 << 10;

struct Context;

struct Task {
    Context *context;
    std::vector<std::shared_ptr<Task>> after;
    std::function<void()> work;
    bool done = false, polled = false;
    double milliseconds = 0;  // when it was done
};
typedef std::shared_ptr<Task> Ticket;

struct Stream { Context *context; unsigned int flags; Ticket last; };
struct Event { Context *context; unsigned int flags; Ticket recorded; };
struct Module { Context *context; void *library; };
struct Allocation { Word bytes; MemoryType type; Context *context; };

struct Context {
    int fault = 0;
    size_t stack_bytes = 1024;
    Stream legacy = {this};
    std::set<Stream *> streams;
};

// Never destroyed: other threads may still call while the process exits.
static std::mutex &lock = *new std::mutex;
static Context *const contexts = new Context[MOST_GPUS];
static auto &allocations = *new std::map<char *, Allocation>;
static auto &owners = *new std::map<const Kernel *, Context *>;
static int gpus = -1;
static thread_local Context *context_stack[16];
static thread_local int depth;

#define STARTED \
    std::lock_guard held(lock); \
    if (gpus < 0) return NOT_INITIALIZED
#define ON_DEVICE(device) \
    STARTED; \
    if (device < 0 || device >= gpus) return INVALID_DEVICE
#define IN_CONTEXT \
    STARTED; \
    if (!depth) return INVALID_CONTEXT; \
    Context *context = context_stack[depth - 1]; \
    if (context->fault) return context->fault
#define IN_STREAM(stream) \
    IN_CONTEXT; \
    if ((Word)stream <= 2) stream = &context->legacy; /* the default streams' handles */ \
    else if (!context->streams.count(stream)) return INVALID_HANDLE

static Ticket submit(Stream *stream, std::function<void()> work, Ticket also_after = nullptr)
{
    Context *context = stream->context;
    auto task = std::make_shared<Task>(Task{context, {stream->last, also_after}, std::move(work)});
    if (stream != &context->legacy && !(stream->flags & NON_BLOCKING)) task->after.push_back(context->legacy.last);
    if (stream == &context->legacy)
        for (Stream *other : context->streams)
            if (!(other->flags & NON_BLOCKING)) task->after.push_back(other->last);
    return stream->last = task;
}

// Runs a task and all that it waits for, and nothing else.
static int finish(Ticket wanted)
{
    for (std::vector<Ticket> path = {wanted}; !path.empty();) {
        Ticket task = path.back();
        if (task && !task->after.empty()) {
            path.push_back(task->after.back());
            task->after.pop_back();
            continue;
        }
        path.pop_back();
        if (!task || task->done) continue;
        if (auto work = std::move(task->work); work && !task->context->fault) work();
        timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        task->done = true, task->milliseconds = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
    }
    fflush(stdout);
    return wanted ? wanted->context->fault : SUCCESS;
}

// The first answer is always "not yet".
static int poll(Ticket task)
{
    if (!task || task->done || task->polled) return finish(task);
    task->polled = true;
    return NOT_READY;
}

static int finish_all(Context *context)
{
    for (Stream *stream : context->streams) finish(stream->last);
    finish(context->legacy.last);
    return context->fault;
}

static const Allocation *allocation_of(const void *p, Word bytes = 1)
{
    auto found = allocations.upper_bound((char *)p);
    if (found == allocations.begin()) return nullptr;
    --found;
    return (char *)p + bytes <= found->first + found->second.bytes ? &found->second : nullptr;
}

static bool overruns(const void *p, Word bytes) { return emulated_owns(p) && !allocation_of(p, bytes); }

static int allocate(void **p, Word bytes, MemoryType type)
{
    IN_CONTEXT;
    if (!bytes) return INVALID_VALUE;
    if (!(*p = emulated_allocate(bytes))) return OUT_OF_MEMORY;
    allocations[(char *)*p] = {bytes, type, context};
    return SUCCESS;
}

static int release(void *p, bool host)
{
    IN_CONTEXT;
    auto found = allocations.find((char *)p);
    if (found == allocations.end() || (found->second.type == HOST) != host) return p ? INVALID_VALUE : SUCCESS;
    finish_all(found->second.context);
    allocations.erase(found);
    emulated_free(p);
    return context->fault;
}

// Pageable memory is read at once, and a copy into it ends before the call does.
static int copy(Stream *stream, char *to, const char *from, Word bytes)
{
    if (!to || !from || overruns(to, bytes) || overruns(from, bytes)) return INVALID_VALUE;
    if (!emulated_owns(to)) return finish(submit(stream, [=] { memmove(to, from, bytes); }));
    if (emulated_owns(from)) submit(stream, [=] { memmove(to, from, bytes); });
    else submit(stream, [to, staged = std::string(from, bytes)] { staged.copy(to, staged.size()); });
    return SUCCESS;
}

template <class T> static int fill(T *to, T value, Word count, Stream *stream)
{
    IN_STREAM(stream);
    if (count && (!allocation_of(to, count * sizeof(T)) || (Word)to % sizeof(T))) return INVALID_VALUE;
    submit(stream, [=] { std::fill_n(to, count, value); });
    return SUCCESS;
}

struct CopySide {  // half of a CUDA_MEMCPY3D
    size_t x, y, z, level;
    MemoryType type;
    char *host, *device, *array, *reserved;
    size_t pitch, height;

    char *row(size_t j, size_t k) const { return (type == HOST ? host : device) + ((z + k) * height + y + j) * pitch + x; }
};
struct Copy3D { CopySide from, to; size_t width, height, depth; };

extern "C" {

int cuInit(unsigned int)
{
    std::lock_guard held(lock);
    const char *count = getenv("CL2CUDA_EMULATED_GPUS");
    gpus = std::min(count ? atoi(count) : 1, MOST_GPUS);
    return gpus ? SUCCESS : NO_DEVICE;
}

int cuDriverGetVersion(int *version) { return *version = 13000, SUCCESS; }

int cuGetErrorString(int result, const char **text)
{
    static thread_local char own[700];
    snprintf(own, sizeof own, "emulated error %d (the last message was: %s)", result, emulated_message());
    return *text = own, SUCCESS;
}

// Devices and contexts

int cuDeviceGetCount(int *count) { STARTED; return *count = gpus, SUCCESS; }
int cuDeviceGet(int *device, int index) { ON_DEVICE(index); return *device = index, SUCCESS; }
int cuDeviceGetName(char *name, int room, int device) { ON_DEVICE(device); return snprintf(name, room, "Emulated GPU"), SUCCESS; }
int cuDeviceGetUuid(char uuid[16], int device) { ON_DEVICE(device); return memset(uuid, 1 + device, 16), SUCCESS; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { ON_DEVICE(device); return *bytes = TOTAL_MEMORY, SUCCESS; }

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    ON_DEVICE(device);
    switch (attribute) {
    case 1: case 2: case 3: *value = 1024; break;  // threads of a block, and along x and y
    case 4: *value = 64; break;                    // along z
    case 5: *value = 0x7fffffff; break;            // blocks along x
    case 6: case 7: *value = 65535; break;         // along y and z
    case 8: *value = STATIC_SHARED; break;
    case 9: case 12: *value = 65536; break;        // bytes of constant memory; registers
    case 10: *value = 32; break;                   // the warp
    case 13: *value = 1000000; break;              // kHz
    case 16: *value = UNITS; break;
    case 38: *value = 1 << 20; break;              // bytes of L2 cache
    case 39: *value = THREADS_PER_UNIT; break;
    case 41: case 83: case 89: *value = 1; break;  // unified addresses; managed memory, concurrently
    case 75: *value = ARCHITECTURE / 10; break;
    case 76: *value = ARCHITECTURE % 10; break;
    case 81: case 97: *value = SHARED_LIMIT; break;
    default: *value = 0;
    }
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(Context **context, int device) { ON_DEVICE(device); return *context = contexts + device, SUCCESS; }

int cuCtxPushCurrent_v2(Context *context)
{
    STARTED;
    if (!context || depth == std::size(context_stack)) return INVALID_CONTEXT;
    return context_stack[depth++] = context, SUCCESS;
}

int cuCtxPopCurrent_v2(Context **popped)
{
    STARTED;
    if (!depth) return INVALID_CONTEXT;
    depth--;
    if (popped) *popped = context_stack[depth];
    return SUCCESS;
}

int cuCtxSynchronize() { IN_CONTEXT; return finish_all(context); }
int cuCtxGetLimit(size_t *value, int limit) { IN_CONTEXT; return *value = limit ? 1 << 20 : context->stack_bytes, SUCCESS; }

int cuCtxSetLimit(int limit, size_t value)
{
    IN_CONTEXT;
    if (!limit) context->stack_bytes = value;  // only remembered: each thread has a stack of 1 MB
    return finish_all(context);
}

// Memory

int cuMemAlloc_v2(void **p, size_t bytes) { return allocate(p, bytes, DEVICE); }
int cuMemHostAlloc(void **p, size_t bytes, unsigned int) { return allocate(p, bytes, HOST); }
int cuMemAllocManaged(void **p, size_t bytes, unsigned int) { return allocate(p, bytes, UNIFIED); }
int cuMemFree_v2(void *p) { return release(p, false); }
int cuMemFreeHost(void *p) { return release(p, true); }
int cuMemGetInfo_v2(size_t *unused, size_t *total) { IN_CONTEXT; return *unused = *total = TOTAL_MEMORY, SUCCESS; }

int cuPointerGetAttribute(void *value, int attribute, const void *p)
{
    enum { MEMORY_TYPE = 2, DEVICE_ORDINAL = 9 };
    STARTED;
    const Allocation *found = allocation_of(p);
    if (!found || (attribute != MEMORY_TYPE && attribute != DEVICE_ORDINAL)) return INVALID_VALUE;
    *(int *)value = attribute == DEVICE_ORDINAL ? found->context - contexts : found->type == HOST ? HOST : DEVICE;
    return SUCCESS;
}

int cuMemcpyAsync(char *to, const char *from, size_t bytes, Stream *stream)
{
    IN_STREAM(stream);
    return bytes ? copy(stream, to, from, bytes) : SUCCESS;
}

int cuMemcpy3DAsync_v2(const Copy3D *box, Stream *stream)
{
    IN_STREAM(stream);
    if (box->to.type == ARRAY) {
        Texels *to = (Texels *)box->to.array;
        CopyToArray copy = {{}, {box->from.device, box->from.pitch, 0, box->from.height}, to, {},
            {box->width * to->sides[0] / to->pitch, box->height, box->depth}};
        return submit(stream, [=] { context->fault = emulated_copy_to_array(&copy); }), SUCCESS;
    }
    for (const CopySide &side : {box->from, box->to}) {
        if (side.type != HOST && side.type != DEVICE && side.type != UNIFIED) return INVALID_VALUE;
        if (side.pitch < side.x + box->width && box->height * box->depth > 1) return INVALID_VALUE;
        if (side.height < side.y + box->height && box->depth > 1) return INVALID_VALUE;
    }
    for (size_t k = 0; k < box->depth; k++)
        for (size_t j = 0; j < box->height; j++)
            if (int result = copy(stream, box->to.row(j, k), box->from.row(j, k), box->width)) return result;
    return SUCCESS;
}

int cuMemsetD8Async(unsigned char *to, unsigned char value, size_t count, Stream *stream) { return fill(to, value, count, stream); }
int cuMemsetD32Async(unsigned int *to, unsigned int value, size_t count, Stream *stream) { return fill(to, value, count, stream); }

// Textures. These need no context, since the runtime for Python calls them too.

struct ArrayShape { size_t width, height, depth; unsigned int format, channels, flags; };
struct Resource { int kind; char *pixels; unsigned int format, channels; size_t width, height, pitch; };

int cuArray3DCreate_v2(Texels **array, const ArrayShape *s)
{
    return emulated_create_array(array, {nullptr, 0, {s->width, s->height, s->depth}, s->format, s->channels, s->flags});
}

int cuTexObjectCreate(Word *handle, const Resource *r, const Sampling *sampling, void *)
{
    Texels pitched = {r->pixels, r->pitch, {r->width, r->height}, r->format, r->channels};
    return emulated_create_texture(handle, r->kind ? &pitched : (Texels *)r->pixels, !r->kind, *sampling);
}

int cuArrayDestroy(Texels *array) { return emulated_destroy_array(array); }
int cuTexObjectDestroy(Word handle) { return emulated_destroy_texture(handle); }
int cuThreadExchangeStreamCaptureMode(int *) { return SUCCESS; }

// Streams and events

int cuStreamCreate(Stream **stream, unsigned int flags)
{
    IN_CONTEXT;
    return context->streams.insert(*stream = new Stream{context, flags}), SUCCESS;
}

int cuStreamDestroy_v2(Stream *stream)
{
    IN_CONTEXT;
    if (!context->streams.erase(stream)) return INVALID_HANDLE;
    finish(stream->last);
    return delete stream, SUCCESS;
}

int cuStreamSynchronize(Stream *stream) { IN_STREAM(stream); return finish(submit(stream, nullptr)); }
int cuStreamQuery(Stream *stream) { IN_STREAM(stream); return poll(stream->last); }

int cuStreamWaitEvent(Stream *stream, Event *event, unsigned int)
{
    IN_STREAM(stream);
    return submit(stream, nullptr, event->recorded), SUCCESS;
}

int cuEventCreate(Event **event, unsigned int flags) { IN_CONTEXT; return *event = new Event{context, flags}, SUCCESS; }
int cuEventDestroy_v2(Event *event) { STARTED; return delete event, SUCCESS; }
int cuEventQuery(Event *event) { IN_CONTEXT; return poll(event->recorded); }
int cuEventSynchronize(Event *event) { IN_CONTEXT; return finish(event->recorded); }

int cuEventRecord(Event *event, Stream *stream)
{
    IN_STREAM(stream);
    if (event->context != context) return INVALID_HANDLE;
    return event->recorded = submit(stream, nullptr), SUCCESS;
}

int cuEventElapsedTime(float *milliseconds, Event *start, Event *end)
{
    IN_CONTEXT;
    if (!start->recorded || !end->recorded || (start->flags | end->flags) & DISABLE_TIMING) return INVALID_HANDLE;
    if (!start->recorded->done || !end->recorded->done) return NOT_READY;
    return *milliseconds = end->recorded->milliseconds - start->recorded->milliseconds, SUCCESS;
}

// Modules and launches

// The image is a shared library, which ends with its section headers.
int cuModuleLoadData(Module **module, const void *image)
{
    IN_CONTEXT;
    Elf64_Ehdr header;
    if (strncmp((const char *)image, ELFMAG, SELFMAG)) return INVALID_IMAGE;
    memcpy(&header, image, sizeof header);
    char path[] = P_tmpdir "/cl2cuda-module-XXXXXX";
    int file = mkstemp(path);
    ssize_t bytes = header.e_shoff + header.e_shnum * header.e_shentsize;
    void *library = write(file, image, bytes) == bytes ? dlopen(path, RTLD_NOW) : nullptr;
    close(file), unlink(path);
    if (!library) return INVALID_IMAGE;
    return *module = new Module{context, library}, SUCCESS;
}

int cuModuleUnload(Module *module)
{
    IN_CONTEXT;
    for (auto &[kernel, owner] : owners)
        if (dlsym(module->library, kernel->name) == kernel->function) owner = nullptr;
    delete module;
    return finish_all(context);
}

int cuModuleGetFunction(Kernel **kernel, Module *module, const char *name)
{
    IN_CONTEXT;
    if (!(*kernel = emulated_kernel(dlsym(module->library, name)))) return NOT_FOUND;
    if ((*kernel)->static_bytes > STATIC_SHARED) return INVALID_PTX;
    return owners[*kernel] = module->context, SUCCESS;
}

int cuFuncGetAttribute(int *value, int attribute, Kernel *kernel) { IN_CONTEXT; return *value = emulated_attribute(kernel, attribute), SUCCESS; }

int cuFuncSetAttribute(Kernel *kernel, int attribute, int value)
{
    enum { MAX_DYNAMIC_SHARED_SIZE_BYTES = 8 };
    IN_CONTEXT;
    return attribute == MAX_DYNAMIC_SHARED_SIZE_BYTES ? emulated_allow_shared(kernel, value) : SUCCESS;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel *kernel, int threads, size_t shared)
{
    IN_CONTEXT;
    if (threads < 1) return INVALID_VALUE;
    return *blocks = shared > kernel->dynamic_limit ? 0 : std::max(1, THREADS_PER_UNIT / threads), SUCCESS;
}

int cuLaunchKernel(Kernel *kernel, unsigned int x, unsigned int y, unsigned int z, unsigned int i, unsigned int j,
    unsigned int k, unsigned int shared, Stream *stream, void **arguments, void **extra)
{
    IN_STREAM(stream);
    const unsigned int sizes[] = {x, y, z, i, j, k};
    if (auto found = owners.find(kernel); found == owners.end() || found->second != context) return INVALID_HANDLE;
    if (extra || emulated_check_launch(kernel, sizes, shared)) return INVALID_VALUE;
    std::vector<std::string> values;
    for (int n = 0; n < kernel->count; n++) values.emplace_back((char *)arguments[n], kernel->parameters[n].size);
    submit(stream, [=, launched = *kernel]() mutable {
        std::vector<void *> table;
        for (std::string &value : values) table.push_back(value.data());
        emulated_launch(&launched, sizes, shared, table.data());
        context->fault = emulated_synchronize();
    });
    return SUCCESS;
}

}
