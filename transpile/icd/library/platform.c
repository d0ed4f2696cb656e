// The platform, and which devices it shows.

#include <stdarg.h>
#include <stdio.h>

#include "capture.h"

cl_platform_id the_platform;
_Thread_local char last_failure[1024];

static pthread_once_t started = PTHREAD_ONCE_INIT, discovered = PTHREAD_ONCE_INIT;
static cl_device_id shown[MOST_DEVICES];  // the GPUs first
static cl_uint shown_count;

cl_int fail(cl_int code, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): only when it reads several files
    vsnprintf(last_failure, sizeof last_failure, format, values);
    va_end(values);
    return code;
}

static void after_fork_in_child(void)
{
    forget_compiler();
    forget_threads();
    unlock();
}

static void start(void)
{
    pthread_atfork(lock, unlock, after_fork_in_child);
    start_capture();
    bool settled = read_settings();
    LOCKED;
    the_platform = settled ? create(PLATFORM, sizeof(object), NULL, NULL) : NULL;
}

static cl_device_id make_device(struct device *described, cl_device_type type)
{
    LOCKED;
    cl_device_id device = create(DEVICE, sizeof *device, NULL, NULL);
    if (device) {
        described->base = device->base;
        described->type = type;
        *device = *described;
    }
    return device;
}

static void show(cl_device_id device)
{
    if (device)
        shown[shown_count++] = device;
}

// Where there is no GPU, a program that asks only for one gets the CPU, which then says it is one.
static void show_cpu(void)
{
    struct device described;
    describe_cpu(&described);
    cl_device_id cpu = described.twin = make_device(&described, CL_DEVICE_TYPE_CPU);
    if (cpu && !shown_count)
        cpu->twin = make_device(&described, CL_DEVICE_TYPE_GPU);
    show(cpu);
}

// CL2CUDA_DEVICE chooses. With "auto", a GPU that cannot be used is worth a word to the user.
static void discover(void)
{
    const char *choice = getenv("CL2CUDA_DEVICE");
    bool any = !choice || !*choice || !strcmp(choice, "auto");
    bool cpu = any || !strcmp(choice, "cpu"), every_gpu = any || !strcmp(choice, "cuda");
    int count = any || !cpu ? count_gpus() : 0;
    for (int ordinal = 0; ordinal < count && ordinal + 1 < MOST_DEVICES; ordinal++) {
        char name[32];
        snprintf(name, sizeof name, "cuda:%d", ordinal);
        struct device gpu = {.index = ordinal + 1};
        if (!every_gpu && strcmp(choice, name) != 0)
            continue;
        if (describe_gpu(&gpu, ordinal) && has_compiler(&gpu))
            show(make_device(&gpu, CL_DEVICE_TYPE_GPU));
        else
            fprintf(stderr, "cl2cuda: %s cannot be used: %s\n", name, last_failure);
    }
    if (cpu)
        show_cpu();
    if (!shown_count)
        fprintf(stderr, "cl2cuda: CL2CUDA_DEVICE is '%s', and there is no such device\n", choice);
}

cl_int find_devices(cl_device_type type, cl_device_id found[MOST_DEVICES], cl_uint *count)
{
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    *count = 0;
    if (!(type & known))  // other bits do no harm: OpenCV asks for 0xFF
        return CL_INVALID_DEVICE_TYPE;
    pthread_once(&discovered, discover);
    for (cl_uint k = 0; k < shown_count; k++) {
        if (type & shown[k]->type || (!k && type & CL_DEVICE_TYPE_DEFAULT))
            found[(*count)++] = shown[k];
        else if (type & CL_DEVICE_TYPE_GPU && shown[k]->twin)
            found[(*count)++] = shown[k]->twin;
    }
    return *count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

API cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (platforms ? !room : !count)
        return CL_INVALID_VALUE;
    pthread_once(&started, start);
    if (count)
        *count = the_platform != NULL;
    if (platforms)
        *platforms = the_platform;
    return the_platform ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

API cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    return clGetPlatformIDs(room, platforms, count);
}

bool is_platform(cl_platform_id platform)
{
    pthread_once(&started, start);
    return the_platform && (!platform || platform == the_platform);
}

API cl_int clGetPlatformInfo(cl_platform_id platform, QUERY)
{
    if (!is_platform(platform))
        return CL_INVALID_PLATFORM;
    switch (name) {
        TEXT(CL_PLATFORM_PROFILE, "FULL_PROFILE");
        TEXT(CL_PLATFORM_VERSION, settings.opencl_version);
        ROW(CL_PLATFORM_NUMERIC_VERSION, cl_uint, VERSION(3, 0));
        TEXT(CL_PLATFORM_NAME, "cl2cuda");
        TEXT(CL_PLATFORM_VENDOR, "cl2cuda");
        TEXT(CL_PLATFORM_EXTENSIONS, "cl_khr_icd");
        ROW(CL_PLATFORM_EXTENSIONS_WITH_VERSION, cl_name_version, {VERSION(1, 0), "cl_khr_icd"});
        ROW(CL_PLATFORM_HOST_TIMER_RESOLUTION, cl_ulong, 0);
        TEXT(CL_PLATFORM_ICD_SUFFIX_KHR, "CL2CUDA");
    default:
        return CL_INVALID_VALUE;
    }
}

API cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
    cl_device_id *devices, cl_uint *count)
{
    if (!is_platform(platform))
        return CL_INVALID_PLATFORM;
    if (devices ? !room : !count)
        return CL_INVALID_VALUE;
    cl_device_id found[MOST_DEVICES];
    cl_uint total;
    cl_int code = find_devices(type, found, &total);
    for (cl_uint k = 0; devices && k < total && k < room; k++)
        devices[k] = found[k];
    if (count)
        *count = total;
    return code;
}

API cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    if (!platform || !is_platform(platform))
        return CL_INVALID_PLATFORM;
    stop_compiler();
    return CL_SUCCESS;
}

API cl_int clUnloadCompiler(void)
{
    stop_compiler();
    return CL_SUCCESS;
}
