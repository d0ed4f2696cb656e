// What a device tells of itself.
//
// The vendor is not NVIDIA, nor are its extensions offered: programs would take paths with inline
// PTX, also on the CPU.

#include <stdio.h>

#include "capture.h"

enum { MOST_NAMES = 64 };

static const cl_bitfield floating = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST
    | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
static const cl_bitfield atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
static const cl_bitfield float_atomics = CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT
    | CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT
    | CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT;

// Answers with the words of a text, each with that version.
static cl_int answer_names(
    size_t size, void *value, size_t *size_ret, const char *text, cl_uint version)
{
    cl_name_version names[MOST_NAMES] = {0};
    size_t count = 0;
    for (; *text && count < MOST_NAMES; count++) {
        size_t length = strcspn(text, " ");
        names[count].version = version;
        snprintf(names[count].name, sizeof names[count].name, "%.*s", (int)length, text);
        text += length + strspn(text + length, " ");
    }
    return answer(size, value, size_ret, names, count * sizeof *names);
}

static cl_int limits(cl_device_id device, QUERY)
{
    size_t group = told_limit(device->grouping.largest_group, PORTABLE_GROUP);
    switch (name) {
        ROW(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, (cl_uint)device->units);
        ROW(CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint, (cl_uint)device->megahertz);
        ROW(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, cl_uint, 3);
        ROW(CL_DEVICE_MAX_WORK_ITEM_SIZES, size_t, group, group, group);
        ROW(CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, group);
        ROW(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t, device->grouping.lanes);
        ROW(CL_DEVICE_MAX_NUM_SUB_GROUPS, cl_uint, (cl_uint)(group / SUB_GROUP));
        ROW(CL_DEVICE_MAX_PARAMETER_SIZE, size_t, MOST_PARAMETERS);
        ROW(CL_DEVICE_PRINTF_BUFFER_SIZE, size_t, 1 << 20);

        ROW(CL_DEVICE_ADDRESS_BITS, cl_uint, 64);
        ROW(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong, device->memory_bytes);
        ROW(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong, largest_allocation(device));
        ROW(CL_DEVICE_MEM_BASE_ADDR_ALIGN, cl_uint, 8 * BASE_ALIGNMENT);
        ROW(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, cl_uint, BASE_ALIGNMENT);
        ROW(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, cl_uint, CL_READ_WRITE_CACHE);
        ROW(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, cl_uint, device->gpu ? 128 : 64);
        ROW(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong, device->cache_bytes);
        ROW(CL_DEVICE_LOCAL_MEM_TYPE, cl_uint, device->gpu ? CL_LOCAL : CL_GLOBAL);
        ROW(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong,
            told_limit(device->local_bytes, PORTABLE_LOCAL_BYTES));
        // Any buffer serves as a __constant argument. This much also fits __constant variables.
        ROW(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong, 64 << 10);
        ROW(CL_DEVICE_MAX_CONSTANT_ARGS, cl_uint, 16);
        ROW(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, size_t, 64 << 20);
        ROW(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, size_t, 0);

        ROW(CL_DEVICE_IMAGE2D_MAX_WIDTH, size_t, IMAGE_SIDE);
        ROW(CL_DEVICE_IMAGE2D_MAX_HEIGHT, size_t, IMAGE_SIDE);
        ROW(CL_DEVICE_IMAGE3D_MAX_WIDTH, size_t, IMAGE_SIDE_3D);
        ROW(CL_DEVICE_IMAGE3D_MAX_HEIGHT, size_t, IMAGE_SIDE_3D);
        ROW(CL_DEVICE_IMAGE3D_MAX_DEPTH, size_t, IMAGE_SIDE_3D);
        ROW(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, size_t, IMAGE_BUFFER_PIXELS);
        ROW(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, size_t, IMAGE_LAYERS);
        ROW(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, cl_uint, 1);
        ROW(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, cl_uint, 1);
        ROW(CL_DEVICE_MAX_READ_IMAGE_ARGS, cl_uint, 128);
        ROW(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, cl_uint, 64);
        ROW(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, cl_uint, 64);
        ROW(CL_DEVICE_MAX_SAMPLERS, cl_uint, 32);

    // Both targets vectorise across work-items, so a kernel gains nothing from vectors of its own.
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR ... CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR ... CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
        ROW(CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, cl_uint, 1);

    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT ... CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_MAX_PIPE_ARGS ... CL_DEVICE_PIPE_MAX_PACKET_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE ... CL_DEVICE_MAX_ON_DEVICE_EVENTS:
        ROW(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, cl_uint, 0);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int features(cl_device_id device, QUERY)
{
    switch (name) {
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_IMAGE_SUPPORT:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
        ROW(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, cl_bool, CL_TRUE);
        ROW(CL_DEVICE_PIPE_SUPPORT, cl_bool, CL_FALSE);
        ROW(CL_DEVICE_ERROR_CORRECTION_SUPPORT, cl_bool, device->corrects_errors);
        ROW(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, device->shares_memory);
        ROW(CL_DEVICE_SVM_CAPABILITIES, cl_bitfield,
            device->has_svm ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : 0);
        ROW(CL_DEVICE_SINGLE_FP_CONFIG, cl_bitfield,
            floating | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
        ROW(CL_DEVICE_DOUBLE_FP_CONFIG, cl_bitfield, floating);
        ROW(CL_DEVICE_HALF_FP_CONFIG, cl_bitfield,
            CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST);
        ROW(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, cl_bitfield, atomics);
        ROW(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, cl_bitfield,
            atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
        ROW(CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT, cl_bitfield, float_atomics);
        ROW(CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT, cl_bitfield, float_atomics);
        ROW(CL_DEVICE_EXECUTION_CAPABILITIES, cl_bitfield, CL_EXEC_KERNEL);
        ROW(CL_DEVICE_QUEUE_PROPERTIES, cl_bitfield,
            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
        ROW(CL_DEVICE_PROFILING_TIMER_RESOLUTION, size_t, device->gpu ? 500 : 1);
    case CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT:
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
        ROW(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, cl_bitfield, 0);
        ROW(CL_DEVICE_PARTITION_PROPERTIES, intptr_t, 0);
        NONE(CL_DEVICE_PARTITION_TYPE);
        NONE(CL_DEVICE_ILS_WITH_VERSION);
        NONE(CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION);
        TEXT(CL_DEVICE_IL_VERSION, "");
        TEXT(CL_DEVICE_BUILT_IN_KERNELS, "");
        TEXT(CL_DEVICE_EXTENSIONS, settings.extensions);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
        return answer_names(size, value, size_ret, settings.extensions, VERSION(1, 0));
    case CL_DEVICE_OPENCL_C_FEATURES:
        return answer_names(size, value, size_ret, settings.features, VERSION(3, 0));
    default:
        return limits(device, name, size, value, size_ret);
    }
}

API cl_int clGetDeviceInfo(cl_device_id device, QUERY)
{
    LOCKED;
    if (!is(device, DEVICE))
        return CL_INVALID_DEVICE;
    switch (name) {
        ROW(CL_DEVICE_TYPE, cl_device_type, device->type);
        ROW(CL_DEVICE_PLATFORM, cl_platform_id, the_platform);
        ROW(CL_DEVICE_PARENT_DEVICE, cl_device_id, NULL);
        ROW(CL_DEVICE_REFERENCE_COUNT, cl_uint, 1);
        TEXT(CL_DEVICE_NAME, device->name);
        TEXT(CL_DEVICE_VENDOR, "cl2cuda");
        ROW(CL_DEVICE_VENDOR_ID, cl_uint, 0);
        TEXT(CL_DEVICE_PROFILE, "FULL_PROFILE");
        TEXT(CL_DRIVER_VERSION, settings.version);
        TEXT(CL_DEVICE_VERSION, settings.opencl_version);
        ROW(CL_DEVICE_NUMERIC_VERSION, cl_uint, VERSION(3, 0));
        TEXT(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 cl2cuda");
        ROW(CL_DEVICE_OPENCL_C_ALL_VERSIONS, cl_name_version, {VERSION(1, 0), "OpenCL C"},
            {VERSION(1, 1), "OpenCL C"}, {VERSION(1, 2), "OpenCL C"}, {VERSION(3, 0), "OpenCL C"});
        TEXT(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, "v0000-01-01-00");  // none
    default:
        return features(device, name, size, value, size_ret);
    }
}

API cl_int clRetainDevice(cl_device_id device)
{
    LOCKED;
    return is(device, DEVICE) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

API cl_int clReleaseDevice(cl_device_id device) { return clRetainDevice(device); }
