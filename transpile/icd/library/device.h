// A device, and what the rest of the library asks of the CPU or of a GPU.
//
// A backend's functions run without the lock unless they say so, and return an OpenCL code. After
// a failure, `last_failure` has the cause in words.
#pragma once

#include "objects.h"
#include "plan.h"

enum {
    MOST_DEVICES = 32,  // the CPU has index 0, whether or not it is shown
    BASE_ALIGNMENT = 128,  // of `double16`, the strictest of OpenCL's types
    LONGEST_PATTERN = 128,  // of a fill
    SUB_GROUP = 32,
    IMAGE_SIDE = 32768,
    IMAGE_SIDE_3D = 16384,
    IMAGE_LAYERS = 2048,
    IMAGE_BUFFER_PIXELS = 1 << 28,
    MOST_PARAMETERS = 4096,
};

// Memory on a device is `EXPOSED` once work that is not ours may use it. Freeing it waits for that.
typedef enum { ON_DEVICE, EXPOSED, PINNED, SHARED } memory_kind;

// Bytes in rows and slices.
typedef struct {
    char *start;
    size_t row, slice;
} pitched;

typedef struct {
    pitched to, from;
    size_t size[3];  // the first in bytes
} box;

// The same copy, with rows and slices joined where they touch on both sides.
static inline box merged(box copy)
{
    size_t *size = copy.size;
    if (size[1] == 1)
        copy.to.row = copy.to.slice, copy.from.row = copy.from.slice;
    if (copy.to.slice == copy.to.row * size[1] && copy.from.slice == copy.from.row * size[1])
        size[1] *= size[2], size[2] = 1;
    if (size[2] == 1 && copy.to.row == size[0] && copy.from.row == size[0])
        size[0] *= size[1], size[1] = 1;
    return copy;
}

// An entry of the plan, loaded.
typedef struct {
    cl2cuda_entry entry;
    size_t largest_group, local_bytes, private_bytes;
} variant;

typedef struct {
    const variant *variant;
    struct tuner *tuner;  // if that may still choose another variant
    const cl2cuda_signature *signature;
    cl2cuda_extent extent;
    cl2cuda_argument arguments[];
} launch;

typedef struct backend {
    cl_int (*open)(cl_device_id);
    void *(*allocate)(cl_device_id, size_t bytes, memory_kind, bool zeroed);  // may hold the lock
    void (*free)(cl_device_id, void *, size_t bytes, memory_kind);
    cl_int (*load)(cl_device_id, cl2cuda_string binary, void **module);
    cl_int (*find)(
        cl_device_id, void *module, const char *symbol, const cl2cuda_signature *, variant *);
    void (*unload)(cl_device_id, void *module);

    // On the CPU these are done when they return. On a GPU they are put on the stream.
    cl_int (*copy)(cl_device_id, void *stream, const box *);
    cl_int (*fill)(
        cl_device_id, void *stream, char *to, size_t bytes, const void *pattern, size_t length);
    cl_int (*launch)(cl_device_id, void *stream, const launch *);
} backend;

struct device {
    object base;
    cl_device_type type;
    cl_device_id twin;  // the CPU and its stand-in for a GPU serve in each other's place
    const backend *backend;
    int index;
    int architecture;  // 90 for sm_90; 0 for the CPU
    char name[256];
    size_t units, megahertz, memory_bytes, cache_bytes, local_bytes;
    bool shares_memory, has_svm, corrects_errors;
    cl2cuda_grouping grouping;
    struct gpu *gpu;  // NULL for the CPU
};

extern const backend cpu_backend, cuda_backend;
extern _Thread_local char last_failure[1024];
cl_int fail(cl_int code, const char *format, ...) __attribute__((format(printf, 2, 3)));

// `given` may be any value.
static inline bool is_same_device(cl_device_id known, cl_device_id given)
{
    return given && (given == known || given == known->twin);
}

static inline size_t largest_allocation(cl_device_id device) { return device->memory_bytes / 2; }

static inline bool repeats_every(size_t period, const void *pattern, size_t length)
{
    return length >= period && !memcmp(pattern, (const char *)pattern + period, length - period);
}

// Fills `bytes` by copying a pattern, and then twice as much each time.
cl_int fill_by_doubling(
    cl_device_id, void *stream, char *to, size_t bytes, const void *pattern, size_t length);

// platform.c
extern cl_platform_id the_platform;
bool is_platform(cl_platform_id);  // NULL is the default one
cl_int find_devices(cl_device_type type, cl_device_id found[MOST_DEVICES], cl_uint *count);

// cpu.c
void describe_cpu(cl_device_id);
// Lets a kernel's code in another module, for the same facts, run the groups that are left of a
// launch, and all later ones. Any thread may call it.
void cpu_hand_over(void *from_module, void *to_module, const char *symbol);
void processor_text(cl2cuda_writer *out);  // all that code for this processor depends on

// driver.c and gpu_memory.c. A marker is a CUevent.
int count_gpus(void);
bool describe_gpu(cl_device_id, int ordinal);
bool is_on_gpu(cl_device_id, cl_ulong address);
cl_int open_stream(cl_device_id, void **stream);
void close_stream(cl_device_id, void *stream);
cl_int finish_stream(cl_device_id, void *stream);
cl_int copy_now(cl_device_id, const box *);
cl_int place_marker(cl_device_id, void *stream, bool timed, void **marker);
void free_marker(cl_device_id, bool timed, void *marker);
cl_int follow_marker(cl_device_id, void *stream, void *marker);
cl_int reach_marker(cl_device_id, void *marker, bool wait);  // CL_RUNNING if it is not yet reached
cl_ulong between_markers(cl_device_id, void *first, void *second);  // nanoseconds
