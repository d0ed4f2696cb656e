// Times an OpenCL platform's host API: `host_calls DEVICE_TYPE [once]`. It prints a name and
// seconds on each line. With `once` it is only a small application, to be timed as a whole.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 9, LAUNCHES = 500, BYTES = 256 << 20, MOST_GROUPS = 512, GROUP = 64 };

#define OK(call) ((call) ? fprintf(stderr, "%s failed\n", #call), exit(1) : (void)0)

static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem small, large, pinned;
static char *pageable, *mapped;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void launch(size_t groups)
{
    size_t items = groups * GROUP, local = GROUP;
    OK(clSetKernelArg(kernel, 0, sizeof small, &small));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &local, 0, NULL, NULL));
}

static void same_sizes(int k) { (void)k, launch(1); }
static void new_sizes(int k) { launch((size_t)k % MOST_GROUPS + 1); }
static void round_trip(int k) { same_sizes(k), OK(clFinish(queue)); }
static void write_pageable(int k)
{
    (void)k, OK(clEnqueueWriteBuffer(queue, large, CL_TRUE, 0, BYTES, pageable, 0, NULL, NULL));
}
static void read_pageable(int k)
{
    (void)k, OK(clEnqueueReadBuffer(queue, large, CL_TRUE, 0, BYTES, pageable, 0, NULL, NULL));
}
static void write_mapped(int k)
{
    (void)k, OK(clEnqueueWriteBuffer(queue, large, CL_TRUE, 0, BYTES, mapped, 0, NULL, NULL));
}
static void read_mapped(int k)
{
    (void)k, OK(clEnqueueReadBuffer(queue, large, CL_TRUE, 0, BYTES, mapped, 0, NULL, NULL));
}

static void map_and_unmap(int k)
{
    (void)k;
    void *bytes = clEnqueueMapBuffer(
        queue, large, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, NULL);
    OK(clEnqueueUnmapMemObject(queue, large, bytes, 0, NULL, NULL));
    OK(clEnqueueMigrateMemObjects(queue, 1, &large, 0, 0, NULL, NULL));
}

// The best round. Without `waits`, only the calls are timed and not the work that they leave.
static void measure(const char *name, void (*step)(int), int count, int waits)
{
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int k = 0; k < count; k++)
            step(k);
        double called = now();
        OK(clFinish(queue));
        double seconds = ((waits ? now() : called) - start) / count;
        best = seconds < best ? seconds : best;
    }
    printf("%s\t%g\n", name, best);
}

int main(int count, char **words)
{
    const char *source = "kernel void add(global float *x) { x[get_global_id(0)] += 1; }";
    cl_platform_id platform;
    cl_device_id device;
    OK(count < 2 || clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, strcmp(words[1], "cpu") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU,
        1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    kernel = clCreateKernel(program, "add", NULL);
    float values[MOST_GROUPS * GROUP] = {0};
    small = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    launch(1);
    OK(clEnqueueReadBuffer(queue, small, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL)
        || values[0] != 1);
    if (count > 2)
        return 0;

    measure("Enqueue a small kernel", same_sizes, LAUNCHES, 0);
    measure("The same, with new sizes each time", new_sizes, LAUNCHES, 0);
    measure("Enqueue and finish", round_trip, LAUNCHES, 1);
    large = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL, NULL);
    mapped = clEnqueueMapBuffer(
        queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, NULL);
    OK(!mapped || !(pageable = malloc(BYTES)));
    memset(pageable, 1, BYTES), memset(mapped, 1, BYTES);
    measure("Write 256 MB from pageable memory", write_pageable, 1, 1);
    measure("Read 256 MB into pageable memory", read_pageable, 1, 1);
    measure("Write 256 MB from mapped memory", write_mapped, 1, 1);
    measure("Read 256 MB into mapped memory", read_mapped, 1, 1);
    measure("Map and unmap 256 MB", map_and_unmap, 1, 1);
    return 0;
}
