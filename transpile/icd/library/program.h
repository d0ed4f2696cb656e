// Programs and kernels. Building only checks a program: a kernel is compiled when it is first
// launched, for the facts of that launch, as it is from Python.
#pragma once

#include "compiler.h"
#include "queue.h"

// What became of a program on one device. Commands hold it, so the program can be built again.
typedef struct build {
    object base;
    cl_device_id device;
    cl_int status;
    cl_uint type;  // CL_PROGRAM_BINARY_TYPE_*
    char *options, *log;
    bool tells_arguments;
    units units;  // with every file that they read
    bytes message;
    cl2cuda_outline outline;  // once it is built
    size_t first_tally;  // under `exec --capture`, that of its first kernel; else 0
    struct variants *variants;  // one for each kernel
    struct code *codes;
    int loading;  // the process of the thread that is compiling for it
} build;

struct program {
    object base;
    cl_uint device_count;
    cl_device_id devices[MOST_DEVICES];
    build *builds[MOST_DEVICES];  // held; in the order of `devices`
    bytes source;  // no data unless it was made from source
    bool linked, building;
    size_t kernel_count;
};

typedef struct {
    bool set;
    size_t start;  // of its bytes, among the kernel's values
    cl_mem memory;  // not held, as the specification says; the serial number shows that it lives
    size_t serial;
} argument;

struct kernel {
    object base;
    cl_program program;  // held
    const cl2cuda_signature *signature;  // on the first device that has it
    const cl2cuda_signature *signatures[MOST_DEVICES];  // in the order of the program's devices
    argument *arguments;
    char *values;
    size_t value_bytes;
};

// program.c. These need the lock.
cl_program make_program(cl_context, cl_uint count, const cl_device_id *devices, cl_int *error);
build *make_build(cl_context, cl_device_id);  // with one hold
int position_of(cl_program, cl_device_id);  // or -1
bool is_executable(const build *);
build *first_executable(cl_program);

// binary.c
size_t binary_size(const build *);
void write_binary(const build *, unsigned char *binary);

// variants.c. It sets the launch's variant. It needs the lock, and releases it to compile.
cl_int find_variant(build *, cl2cuda_facts, bool worthwhile, launch *);
void free_variants(build *);

// tuner.c, for a launch that has a tuner. It must be called without the lock.
cl_int launch_tuned(void *stream, launch *);

// kernel.c
size_t local_bytes_of(cl_kernel, size_t own);  // with those of its __local arguments
