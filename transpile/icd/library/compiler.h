// Launch plans: from the cache, or else from the resident compiler, toolchain/worker.py.
// Nothing here needs the lock, and none of it may be called with it.
#pragma once

#include "device.h"

enum { DIGEST = 32, KEY = 2 * DIGEST + 1, MOST_VARIABLES = 8 };

// What icd/install.py has written beside this library.
extern struct settings {
    const char *python, *fingerprint, *package_file, *version, *opencl_version, *extensions,
        *features;
    size_t variable_count;
    const char *variables[MOST_VARIABLES];  // of Python's, as NAME=value
    size_t choice;  // from CL2CUDA_TUNING
} settings;

typedef struct {
    char *data;  // from malloc
    size_t size;
} bytes;

// Translation units in the form that the worker takes: source, options, name and files of each.
typedef struct {
    size_t count;
    bytes all;
} units;

typedef enum { DONE, INVALID, UNAVAILABLE, FAILED, BAD_OPTIONS } outcome;

// cache.c
void sha256(unsigned char digest[DIGEST], const void *data, size_t size);
bytes read_file(const char *path);  // no data if it cannot be read
bool read_settings(void);
cl2cuda_writer start_key(const char *fingerprint);
void write_text(cl2cuda_writer *, const char *text);
void finish_key(char key[KEY], cl2cuda_writer *parts);
bytes fetch(const char *key);

// worker.c. It frees the request. After DONE, `fields` reads what follows the status in `reply`.
// Otherwise `reply` is the text that says why.
outcome ask_compiler(cl2cuda_writer *request, bytes *reply, cl2cuda_reader *fields);
void stop_compiler(void);
void forget_compiler(void);  // in the child of a fork

// compiler.c. On failure, the message is the text that says why.
bool has_compiler(cl_device_id);
// Adds to a unit the files that it reads. A `partial` program may lack definitions.
outcome get_outline(cl_device_id, units *, bool partial, bytes *message);
outcome get_module(cl_device_id, const units *, const cl2cuda_outline *, const char *kernel,
    cl2cuda_facts, size_t choice, bytes *message);
