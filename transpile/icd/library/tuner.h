// The code of a build on its device: modules.c loads it, variants.c finds the tuner for a launch's
// facts, and tuner.c chooses among that tuner's codes. Everything here needs the lock.
#pragma once

#include "program.h"

// A kernel in a loaded module. It lasts as long as its build.
typedef struct code {
    variant variant;
    bytes message;  // of its module, unless an earlier code has loaded that
    cl2cuda_module plan;
    void *module;
    const cl2cuda_export *export;
    struct code *next;
} code;

// modules.c. The first two must be called without the lock.
// It takes over the message. With a `sibling`, it looks in that one's module instead.
cl_int load_code(
    cl_device_id, const cl2cuda_signature *, bytes message, const code *sibling, code **);
void free_codes(cl_device_id, code *first);
// Both release the lock meanwhile. `adopt` gives NULL if the message has no code that loads.
const code *adopt_code(build *, const cl2cuda_signature *, bytes message);
cl_int compile_code(
    build *, const cl2cuda_signature *, cl2cuda_facts, size_t choice, const code **);

// tuner.c. `contests` counts those of all the kernel's tuners.
struct tuner *make_tuner(build *, const cl2cuda_signature *, cl2cuda_facts, size_t *contests);
cl2cuda_facts facts_of_tuner(const struct tuner *);
// Sets the launch's variant, and its tuner if that still wants to see launches. `facts` are true
// of the launch. It releases the lock to compile.
cl_int choose_code(struct tuner *, cl2cuda_facts facts, launch *);
void free_tuner(struct tuner *);
