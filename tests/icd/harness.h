// What the platform's tests in C share. `api NAME` runs one test, and `api` lists them.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;
extern cl_int code;
extern char notices[4096];  // all that the context's callback has been told

void add_test(const char *name, void (*run)(void));
#define TEST(name) \
    static void name(void); \
    __attribute__((constructor)) static void add_##name(void) { add_test(#name, name); } \
    static void name(void)

#define CHECK(fact) \
    ((fact) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #fact), exit(1)))
#define GIVES(wanted, call) \
    do { \
        cl_int given = (call); \
        if (given != (wanted)) \
            fprintf(stderr, "%s:%d: %s gave %d\n%s", __FILE__, __LINE__, #call, given, notices), \
                exit(1); \
    } while (0)
#define OK(call) GIVES(CL_SUCCESS, call)
#define REFUSED(wanted, call) GIVES(wanted, (call) ? CL_SUCCESS : code)
#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define NO_EVENTS 0, NULL, NULL
#define SET(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(value), &(value)))

cl_program program_of(const char *source);
cl_kernel kernel_of(const char *source, const char *options);  // the one named k
cl_mem ints(size_t count, const int *values);  // zeros if `values` is NULL
int int_at(cl_mem buffer, size_t index);
void run(cl_kernel kernel, size_t items);
cl_int status_of(cl_event event);
int is_gpu(void);

// `x[id] = x[id] * 10 + digit`, so that the order of launches shows.
extern const char *const appending;
void append_digit(cl_command_queue on, cl_kernel kernel, cl_mem x, int digit, cl_uint count,
    const cl_event *waits, cl_event *event);
