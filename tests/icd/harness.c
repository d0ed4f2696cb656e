#include "harness.h"

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;
cl_int code;
char notices[4096];
const char *const appending = "kernel void k(global int *x, int digit) { size_t i = "
                              "get_global_id(0); x[i] = x[i] * 10 + digit; }";

static struct {
    const char *name;
    void (*run)(void);
} tests[100];
static int test_count;

void add_test(const char *name, void (*test)(void))
{
    tests[test_count].name = name, tests[test_count++].run = test;
}

cl_program program_of(const char *source)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(program);
    return program;
}

cl_kernel kernel_of(const char *source, const char *options)
{
    cl_program program = program_of(source);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    CHECK(kernel);
    OK(clReleaseProgram(program));
    return kernel;
}

cl_mem ints(size_t count, const int *values)
{
    cl_mem buffer = clCreateBuffer(
        context, values ? CL_MEM_COPY_HOST_PTR : 0, count * sizeof(int), (void *)values, NULL);
    CHECK(buffer);
    return buffer;
}

int int_at(cl_mem buffer, size_t index)
{
    int value;
    OK(clEnqueueReadBuffer(
        queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, NO_EVENTS));
    return value;
}

void run(cl_kernel kernel, size_t items)
{
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, NO_EVENTS));
}

void append_digit(cl_command_queue on, cl_kernel kernel, cl_mem x, int digit, cl_uint count,
    const cl_event *waits, cl_event *event)
{
    SET(kernel, 0, x);
    SET(kernel, 1, digit);
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, SIZES(1), NULL, count, waits, event));
}

cl_int status_of(cl_event event)
{
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

int is_gpu(void) { return strcmp(getenv("CL2CUDA_DEVICE"), "cpu") != 0; }

static void note(const char *text, const void *detail, size_t size, void *data)
{
    (void)detail, (void)size, (void)data;
    snprintf(notices + strlen(notices), sizeof notices - strlen(notices), "%s\n", text);
}

int main(int count, char **words)
{
    if (count < 2) {
        for (int k = 0; k < test_count; k++)
            puts(tests[k].name);
        return 0;
    }
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    CHECK(context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, note, NULL, NULL));
    if (strncmp(words[1], "devices_", strlen("devices_")) != 0) {
        OK(clReleaseContext(context));
        CHECK(context = clCreateContext(NULL, 1, &device, note, NULL, NULL));
    }
    CHECK(queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL));
    for (int given = 1; given < count; given++)
        for (int k = 0; k < test_count; k++)
            if (!strcmp(words[given], tests[k].name))
                notices[0] = 0, tests[k].run();
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    return 0;
}
