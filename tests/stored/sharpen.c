// Translated from samples/sharpen.cl by cl2cuda 0.1.0.
// Compile with: cc -O3 -fopenmp -c

// ---- Helpers ------------------------------------------------------------------------------------

#include <stddef.h>

// Products and sums round as written: only the helpers for a * b + c fuse them.
#if defined __clang__
#pragma STDC FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#else
#pragma GCC optimize("fp-contract=off", "no-strict-aliasing", "no-trapping-math")
#pragma GCC optimize("no-ivopts")  // with it, gcc 12 may misplace a masked store
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wpacked-not-aligned"
#endif
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wpsabi"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wunused-variable"

#if __GNUC__ < 14 && !defined __clang__ && (defined __AVX512VPOPCNTDQ__ || defined __AVX512BITALG__)
// gcc 12 takes the population count of a constant vector to be that vector.
#pragma GCC target("no-avx512vpopcntdq,no-avx512bitalg")
#endif

// An image in linear memory. Fill one in and pass it by value.
typedef struct cl_image {
    void *data;                      // the first pixel, aligned to the size of a pixel
    unsigned long long row_pitch;    // bytes from one row to the next, below 4 GiB
    unsigned long long slice_pitch;  // bytes from one slice or array layer to the next
    int width, height, depth;        // 1 where unused; an array's layers are its depth
    int order;                       // the value of CL_RGBA, CL_R, ...
    int type;                        // the value of CL_UNORM_INT8, CL_FLOAT, ...
} cl_image;

typedef int __attribute__((may_alias)) cl_int;

typedef struct __attribute__((aligned(8), may_alias)) {
    cl_int x, y;
} cl_int2;

typedef float __attribute__((may_alias)) cl_float;

typedef struct __attribute__((aligned(16), may_alias)) {
    cl_float x, y, z, w;
} cl_float4;

// A launch, the group that a thread is running, and the work-item that it has reached.
typedef struct {
    unsigned int work_dim;
    size_t global_size[3], global_offset[3], enqueued_size[3], num_groups[3];
    size_t group_id[3], local_size[3], local_id[3];
    char *scratch;  // the thread's memory for __local and large or long-lived private variables
    size_t scratch_bytes, column;  // its size, and the length of an array over the work-items
    size_t locals[3];  // in scratch: where __local variables start and end, and arguments start
    const size_t *local_starts;  // in scratch: each __local argument
    size_t stack;  // the top of the thread's stack
    size_t stack_floor;  // a recursion may not go below this
    size_t part;  // of the launch, from which the thread takes its groups
    unsigned int sub_group_size;
    unsigned int turns, starved;  // of work-items that wait for one another
    struct cl_launch *launch;
    size_t bins, bin_bytes;  // where it gathers atomic updates, and the size of one set of bins
} cl_item;

// What a launch needs to know of a kernel. Its `block` is ten sizes and then the packed arguments.
typedef struct cl_code {
    const struct cl_code *successor;  // faster code, which may be set while this one runs
    void (*run_group)(cl_item *item, const void *block);
    size_t fixed_bytes, item_bytes, alignment, locals[2];  // of the scratch memory
    size_t local_count;
    const size_t *local_fields;  // in the block: the size of each __local argument
    size_t widest, lanes, least;  // for cl_regroup, if the kernel cannot tell how it is grouped
    unsigned int sub_group_size, flushes_denormals, expects_successor, bin_sets;
    void (*clear_bins)(cl_item *item), (*merge_bins)(cl_item *item, const void *block);
    void (*join_helpers)(struct cl_launch *launch);  // if groups may wait for one another
} cl_code;

// Says, between two shares of groups, whether a thread is to take no more.
typedef int (*cl_pause)(struct cl_launch *launch);

// Consecutive groups. Each thread starts with a part of its own, which is the same at each launch,
// so that it finds its data in its own cache. Then it helps with the others.
enum { cl_most_parts = 64 };
struct cl_part {
    _Alignas(64) size_t next;
    size_t start, stop;
};

// What the threads of a launch share.
struct cl_launch {
    cl_item range;
    const cl_code *code;
    const void *block;
    size_t groups, threads, part_count;
    struct cl_part *parts;
    void (*work)(struct cl_launch *launch, size_t thread, cl_pause pause);
    void (*take_shares)(cl_item *item, cl_pause pause);  // what of its work may be stopped
    void (*hold)(int held);  // puts off a stop, if there can be one
    int too_deep;
    struct cl_helper *helpers;  // for groups that wait for one another: see cl_stalled
    size_t helped;
};

// What a kernel gets from a runtime that has loaded it.
typedef struct {
    int (*run)(const cl_code *code, const void *block);
    void (*hold)(int held);  // between a call with 1 and one with 0, Ctrl-C waits
} cl_runtime;

static inline cl_float4 make_cl_float4_from_float(cl_float a)
{
    cl_float4 v = {a, a, a, a};
    return v;
}

typedef unsigned int __attribute__((may_alias)) cl_uint;

#if defined __FP_FAST_FMA || defined __FMA__ || defined __ARM_FEATURE_FMA
enum { cl_has_fma = 1 };
#else
enum { cl_has_fma = 0 };  // fma would be a slow call
#endif

static inline cl_float cl_mad_float(cl_float a, cl_float b, cl_float c)
{
    return cl_has_fma ? __builtin_fmaf(a, b, c) : a * b + c;
}

static inline cl_float4 make_cl_float4(cl_float a, cl_float b, cl_float c, cl_float d)
{
    cl_float4 v = {a, b, c, d};
    return v;
}

static inline cl_float4 cl_mad_float4(cl_float4 a, cl_float4 b, cl_float4 c)
{
    return make_cl_float4(
        cl_mad_float(a.x, b.x, c.x),
        cl_mad_float(a.y, b.y, c.y),
        cl_mad_float(a.z, b.z, c.z),
        cl_mad_float(a.w, b.w, c.w));
}

typedef unsigned int cl_sampler;

static inline cl_int cl_max_int(cl_int x, cl_int y)
{
    return x < y ? y : x;
}

static inline cl_int cl_min_int(cl_int x, cl_int y)
{
    return y < x ? y : x;
}

typedef struct __attribute__((aligned(16), may_alias)) {
    cl_uint x, y, z, w;
} cl_uint4;

typedef unsigned char __attribute__((may_alias)) cl_uchar;

typedef unsigned short __attribute__((may_alias)) cl_ushort;

static inline cl_uint4 cl_pixel_load(const unsigned char *row, unsigned int x, int size)
{
    cl_uint4 w = {0, 0, 0, 0};
    switch (size) {
    case 1: w.x = *((const cl_uchar *)row + x); break;
    case 2: w.x = *((const cl_ushort *)row + x); break;
    case 4: w.x = *((const cl_uint *)row + x); break;
    case 8:
        w.x = ((const cl_uint *)row)[2ull * x + 0];
        w.y = ((const cl_uint *)row)[2ull * x + 1];
        break;
    default:
        w.x = ((const cl_uint *)row)[4ull * x + 0];
        w.y = ((const cl_uint *)row)[4ull * x + 1];
        w.z = ((const cl_uint *)row)[4ull * x + 2];
        w.w = ((const cl_uint *)row)[4ull * x + 3];
        break;
    }
    return w;
}

// The values of cl_image's `order` and `type`.
enum {
    cl_image_R = 0x10b0,
    cl_image_A = 0x10b1,
    cl_image_RG = 0x10b2,
    cl_image_RA = 0x10b3,
    cl_image_RGB = 0x10b4,
    cl_image_RGBA = 0x10b5,
    cl_image_BGRA = 0x10b6,
    cl_image_ARGB = 0x10b7,
    cl_image_ABGR = 0x10c3,
    cl_image_INTENSITY = 0x10b8,
    cl_image_LUMINANCE = 0x10b9,
    cl_image_sRGBA = 0x10c1,
    cl_image_sBGRA = 0x10c2,
    cl_image_SNORM_INT8 = 0x10d0,
    cl_image_SNORM_INT16 = 0x10d1,
    cl_image_UNORM_INT8 = 0x10d2,
    cl_image_UNORM_INT16 = 0x10d3,
    cl_image_UNORM_SHORT_565 = 0x10d4,
    cl_image_UNORM_SHORT_555 = 0x10d5,
    cl_image_UNORM_INT_101010 = 0x10d6,
    cl_image_SIGNED_INT8 = 0x10d7,
    cl_image_SIGNED_INT16 = 0x10d8,
    cl_image_SIGNED_INT32 = 0x10d9,
    cl_image_UNSIGNED_INT8 = 0x10da,
    cl_image_UNSIGNED_INT16 = 0x10db,
    cl_image_UNSIGNED_INT32 = 0x10dc,
    cl_image_HALF_FLOAT = 0x10dd,
    cl_image_FLOAT = 0x10de
};

static inline int cl_pixel_size(int order, int type)
{
    int channels = 4;
    switch (order) {
    case cl_image_R: case cl_image_A: case cl_image_INTENSITY: case cl_image_LUMINANCE: channels = 1; break;
    case cl_image_RG: case cl_image_RA: channels = 2; break;
    }
    switch (type) {
    case cl_image_UNORM_SHORT_565: case cl_image_UNORM_SHORT_555: return 2;
    case cl_image_UNORM_INT_101010: return 4;
    case cl_image_FLOAT: case cl_image_SIGNED_INT32: case cl_image_UNSIGNED_INT32: return channels * 4;
    case cl_image_UNORM_INT16: case cl_image_SNORM_INT16: case cl_image_HALF_FLOAT:
    case cl_image_SIGNED_INT16: case cl_image_UNSIGNED_INT16: return channels * 2;
    default: return channels;
    }
}

static inline cl_uint4 make_cl_uint4(cl_uint a, cl_uint b, cl_uint c, cl_uint d)
{
    cl_uint4 v = {a, b, c, d};
    return v;
}

typedef signed char __attribute__((may_alias)) cl_char;

typedef short __attribute__((may_alias)) cl_short;

static inline cl_uint cl_as_uint_float(cl_float x)
{
    union { cl_float from; cl_uint to; } both = {x};
    return both.to;
}

static inline cl_float cl_as_float_uint(cl_uint x)
{
    union { cl_uint from; cl_float to; } both = {x};
    return both.to;
}

typedef struct __attribute__((may_alias)) { unsigned short bits; } cl_half;

static inline cl_float cl_convert_float_half(cl_half x)
{
    unsigned int magnitude = x.bits & 0x7fffu, sign = (x.bits & 0x8000u) << 16;
    unsigned int normal = (magnitude << 13) + (magnitude < 0x7c00 ? 0x38000000u : 0x70000000u);
    unsigned int subnormal = cl_as_uint_float((float)(int)magnitude * 0x1p-24f);
    return cl_as_float_uint(sign | (magnitude < 0x400 ? subnormal : normal));
}

static inline cl_half cl_as_half_ushort(cl_ushort x)
{
    return (cl_half){(unsigned short)x};
}

static inline float cl_pixel_from_srgb(float c)
{
    return c <= 0.04045f ? c / 12.92f : c < 1 ? __builtin_powf((c + 0.055f) / 1.055f, 2.4f) : 1;
}

// From the channels as they are stored to red, green, blue and alpha.
static inline cl_float4 cl_pixel_color_float(cl_float4 c, int order)
{
    switch (order) {
    case cl_image_R: return make_cl_float4(c.x, 0, 0, 1);
    case cl_image_A: return make_cl_float4(0, 0, 0, c.x);
    case cl_image_RG: return make_cl_float4(c.x, c.y, 0, 1);
    case cl_image_RA: return make_cl_float4(c.x, 0, 0, c.y);
    case cl_image_RGB: return make_cl_float4(c.x, c.y, c.z, 1);
    case cl_image_BGRA: return make_cl_float4(c.z, c.y, c.x, c.w);
    case cl_image_ARGB: return make_cl_float4(c.y, c.z, c.w, c.x);
    case cl_image_ABGR: return make_cl_float4(c.w, c.z, c.y, c.x);
    case cl_image_INTENSITY: return make_cl_float4(c.x, c.x, c.x, c.x);
    case cl_image_LUMINANCE: return make_cl_float4(c.x, c.x, c.x, 1);
    case cl_image_sBGRA: return make_cl_float4(c.z, c.y, c.x, c.w);
    default: return c;
    }
}

// With no `keep`, the pixel's bits are all zero: that gives the border colour of every order.
static inline cl_float4 cl_pixel_decode_float(const unsigned char *row, int x, int keep, int order, int type)
{
    cl_uint4 w = cl_pixel_load(row, x, cl_pixel_size(order, type));
    w = make_cl_uint4(keep ? w.x : 0, keep ? w.y : 0, keep ? w.z : 0, keep ? w.w : 0);
    cl_float4 c = {0, 0, 0, 0};
    switch (type) {
    case cl_image_UNORM_INT8:
        c.x = (cl_uchar)w.x * (1.0f / 255);
        c.y = (cl_uchar)(w.x >> 8) * (1.0f / 255);
        c.z = (cl_uchar)(w.x >> 16) * (1.0f / 255);
        c.w = (cl_uchar)(w.x >> 24) * (1.0f / 255);
        break;
    case cl_image_UNORM_INT16:
        c.x = (cl_ushort)w.x * (1.0f / 65535);
        c.y = (cl_ushort)(w.x >> 16) * (1.0f / 65535);
        c.z = (cl_ushort)w.y * (1.0f / 65535);
        c.w = (cl_ushort)(w.y >> 16) * (1.0f / 65535);
        break;
    case cl_image_SNORM_INT8:
        c.x = cl_max_int((int)(cl_char)w.x, -127) * (1.0f / 127);
        c.y = cl_max_int((int)(cl_char)(w.x >> 8), -127) * (1.0f / 127);
        c.z = cl_max_int((int)(cl_char)(w.x >> 16), -127) * (1.0f / 127);
        c.w = cl_max_int((int)(cl_char)(w.x >> 24), -127) * (1.0f / 127);
        break;
    case cl_image_SNORM_INT16:
        c.x = cl_max_int((int)(cl_short)w.x, -32767) * (1.0f / 32767);
        c.y = cl_max_int((int)(cl_short)(w.x >> 16), -32767) * (1.0f / 32767);
        c.z = cl_max_int((int)(cl_short)w.y, -32767) * (1.0f / 32767);
        c.w = cl_max_int((int)(cl_short)(w.y >> 16), -32767) * (1.0f / 32767);
        break;
    case cl_image_HALF_FLOAT:
        c.x = cl_convert_float_half(cl_as_half_ushort((cl_ushort)w.x));
        c.y = cl_convert_float_half(cl_as_half_ushort((cl_ushort)(w.x >> 16)));
        c.z = cl_convert_float_half(cl_as_half_ushort((cl_ushort)w.y));
        c.w = cl_convert_float_half(cl_as_half_ushort((cl_ushort)(w.y >> 16)));
        break;
    case cl_image_FLOAT:
        c.x = cl_as_float_uint(w.x);
        c.y = cl_as_float_uint(w.y);
        c.z = cl_as_float_uint(w.z);
        c.w = cl_as_float_uint(w.w);
        break;
    case cl_image_UNORM_SHORT_565:
        c.x = (int)(w.x >> 11 & 31) * (1.0f / 31);
        c.y = (int)(w.x >> 5 & 63) * (1.0f / 63);
        c.z = (int)(w.x >> 0 & 31) * (1.0f / 31);
        break;
    case cl_image_UNORM_SHORT_555:
        c.x = (int)(w.x >> 10 & 31) * (1.0f / 31);
        c.y = (int)(w.x >> 5 & 31) * (1.0f / 31);
        c.z = (int)(w.x >> 0 & 31) * (1.0f / 31);
        break;
    case cl_image_UNORM_INT_101010:
        c.x = (int)(w.x >> 20 & 1023) * (1.0f / 1023);
        c.y = (int)(w.x >> 10 & 1023) * (1.0f / 1023);
        c.z = (int)(w.x >> 0 & 1023) * (1.0f / 1023);
        break;
    }
    if (order == cl_image_sRGBA || order == cl_image_sBGRA)
        c = make_cl_float4(cl_pixel_from_srgb(c.x), cl_pixel_from_srgb(c.y), cl_pixel_from_srgb(c.z), c.w);
    return cl_pixel_color_float(c, order);
}

static __attribute__((noinline)) cl_float4 cl_pixel_read_float_any(const unsigned char *row, int x, int keep, int order, int type)
{
    return cl_pixel_decode_float(row, x, keep, order, type);
}

static inline cl_float4 cl_pixel_read_float(const unsigned char *row, int x, int keep, int order, int type)
{
    if (order == cl_image_RGBA && type == cl_image_FLOAT)
        return cl_pixel_decode_float(row, x, keep, cl_image_RGBA, cl_image_FLOAT);
    else if (order == cl_image_R && type == cl_image_FLOAT)
        return cl_pixel_decode_float(row, x, keep, cl_image_R, cl_image_FLOAT);
    else if (order == cl_image_RGBA && type == cl_image_UNORM_INT8)
        return cl_pixel_decode_float(row, x, keep, cl_image_RGBA, cl_image_UNORM_INT8);
    else
        return cl_pixel_read_float_any(row, x, keep, order, type);
}

// The pixel at the nearest place inside the image or, with `border`, the border colour outside it.
static inline cl_float4 cl_fetch_float_2d(cl_image image, int border, int x, int y)
{
    int keep = !border || ((unsigned int)x < (unsigned int)image.width && (unsigned int)y < (unsigned int)image.height);
    x = cl_max_int(cl_min_int(x, image.width - 1), 0);
    y = cl_max_int(cl_min_int(y, image.height - 1), 0);
    const unsigned char *row = (unsigned char *)image.data + (unsigned long long)(unsigned int)image.row_pitch * (unsigned int)y;
    return cl_pixel_read_float(row, x, keep, image.order, image.type);
}

// A sampler is the bitwise or of an addressing mode, a filter and, optionally, NORMALIZED.
enum {
    cl_sampler_NORMALIZED = 1,
    cl_sampler_NONE = 0,
    cl_sampler_CLAMP_TO_EDGE = 2,
    cl_sampler_CLAMP = 4,
    cl_sampler_REPEAT = 6,
    cl_sampler_MIRRORED_REPEAT = 8,
    cl_sampler_NEAREST = 16,
    cl_sampler_LINEAR = 32,
    cl_sampler_ADDRESS = 14  // the bits of the addressing mode
};

static inline cl_float4 cl_read_imagef_2d_int2(cl_image image, cl_sampler sampler, cl_int2 coord)
{
    return cl_fetch_float_2d(image, (sampler & cl_sampler_ADDRESS) == cl_sampler_CLAMP, coord.x, coord.y);
}

static inline cl_int2 make_cl_int2(cl_int a, cl_int b)
{
    cl_int2 v = {a, b};
    return v;
}

static inline cl_int2 cl_add_int2(cl_int2 a, cl_int2 b)
{
    return make_cl_int2((cl_uint)a.x + b.x, (cl_uint)a.y + b.y);
}

static inline size_t cl_first_id(const cl_item *item, unsigned int dim)
{
    return item->global_offset[dim] + item->group_id[dim] * item->enqueued_size[dim];
}

typedef unsigned long long __attribute__((may_alias)) cl_ulong;

static inline cl_ulong cl_get_global_id(const cl_item *item, cl_uint dim)
{
    return dim < 3 ? cl_first_id(item, dim) + item->local_id[dim] : 0;
}

static inline cl_int cl_get_image_width_2d(cl_image image)
{
    return image.width;
}

static inline cl_int cl_get_image_height_2d(cl_image image)
{
    return image.height;
}

static inline cl_float4 cl_subtract_float4(cl_float4 a, cl_float4 b)
{
    return make_cl_float4(a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w);
}

static inline float cl_pixel_to_srgb(float c)
{
    return c > 0.0031308f ? 1.055f * __builtin_powf(c, 1 / 2.4f) - 0.055f : 12.92f * c;
}

static inline cl_uchar cl_convert_uchar_sat_rte_float(cl_float x)
{
    x = __builtin_rintf(x);
    cl_float inside = x > 0.0f ? x : 0.0f;
    inside = inside < 255.0f ? inside : 255.0f;
    cl_uchar value = (cl_uchar)inside;
    return value;
}

static inline cl_ushort cl_convert_ushort_sat_rte_float(cl_float x)
{
    x = __builtin_rintf(x);
    cl_float inside = x > 0.0f ? x : 0.0f;
    inside = inside < 65535.0f ? inside : 65535.0f;
    cl_ushort value = (cl_ushort)inside;
    return value;
}

static inline cl_char cl_convert_char_sat_rte_float(cl_float x)
{
    x = __builtin_rintf(x);
    cl_float inside = x > -128.0f ? x : -128.0f;
    inside = inside < 127.0f ? inside : 127.0f;
    cl_char value = (cl_char)inside;
    return x == x ? value : 0;
}

static inline cl_short cl_convert_short_sat_rte_float(cl_float x)
{
    x = __builtin_rintf(x);
    cl_float inside = x > -32768.0f ? x : -32768.0f;
    inside = inside < 32767.0f ? inside : 32767.0f;
    cl_short value = (cl_short)inside;
    return x == x ? value : 0;
}

static inline cl_ushort cl_as_ushort_half(cl_half x)
{
    return (cl_ushort)x.bits;
}

static inline cl_half cl_convert_half_float(cl_float x)
{
    const cl_uint one = 1, infinity = 255 * (one << 23);
    cl_uint bits = cl_as_uint_float(x), negative = bits >> 31, magnitude = bits << 1 >> 1;
    cl_uint exponent = magnitude >> 23;
    exponent = exponent < 100 ? 100 : exponent > 113 ? 113 : exponent;
    cl_uint shift = 126 - exponent, rebase = (exponent - 1) << 23;
    cl_uint value = magnitude > rebase ? magnitude - rebase : magnitude != 0;
    cl_uint increment = (one << (shift - 1)) - 1 + (value >> shift & 1), greatest = 0x7c00;
    value = (value + increment) >> shift;
    value = value < greatest ? value : greatest;
    value = magnitude < infinity ? value : magnitude == infinity ? 0x7c00 : 0x7e00;
    return (cl_half){(unsigned short)(negative << 15 | value)};
}

static inline cl_uint cl_min_uint(cl_uint x, cl_uint y)
{
    return y < x ? y : x;
}

static inline cl_uint cl_convert_uint_sat_rte_float(cl_float x)
{
    x = __builtin_rintf(x);
    cl_float inside = x > 0.0f ? x : 0.0f;
    inside = inside < 4294967000.0f ? inside : 4294967000.0f;
    cl_uint value = (cl_uint)inside;
    value = x > 4294967000.0f ? 4294967295u : value;
    return value;
}

static inline void cl_pixel_store(unsigned char *row, unsigned int x, int size, cl_uint4 w)
{
    switch (size) {
    case 1: ((cl_uchar *)row)[x] = w.x; break;
    case 2: ((cl_ushort *)row)[x] = w.x; break;
    case 4: ((cl_uint *)row)[x] = w.x; break;
    case 8:
        ((cl_uint *)row)[2ull * x + 0] = w.x;
        ((cl_uint *)row)[2ull * x + 1] = w.y;
        break;
    default:
        ((cl_uint *)row)[4ull * x + 0] = w.x;
        ((cl_uint *)row)[4ull * x + 1] = w.y;
        ((cl_uint *)row)[4ull * x + 2] = w.z;
        ((cl_uint *)row)[4ull * x + 3] = w.w;
        break;
    }
}

static inline void cl_pixel_encode_float(unsigned char *row, int x, cl_float4 c, int order, int type)
{
    int size = cl_pixel_size(order, type);
    if (order == cl_image_sRGBA || order == cl_image_sBGRA)
        c = make_cl_float4(cl_pixel_to_srgb(c.x), cl_pixel_to_srgb(c.y), cl_pixel_to_srgb(c.z), c.w);
    switch (order) {
    case cl_image_A: c = make_cl_float4(c.w, 0, 0, 0); break;
    case cl_image_RA: c = make_cl_float4(c.x, c.w, 0, 0); break;
    case cl_image_BGRA: c = make_cl_float4(c.z, c.y, c.x, c.w); break;
    case cl_image_ARGB: c = make_cl_float4(c.w, c.x, c.y, c.z); break;
    case cl_image_ABGR: c = make_cl_float4(c.w, c.z, c.y, c.x); break;
    case cl_image_sBGRA: c = make_cl_float4(c.z, c.y, c.x, c.w); break;
    }
    cl_uint4 w = {0, 0, 0, 0};
    switch (type) {
    case cl_image_UNORM_INT8:
        w.x |= (cl_uint)(cl_uchar)cl_convert_uchar_sat_rte_float(c.x * 255);
        w.x |= (cl_uint)(cl_uchar)cl_convert_uchar_sat_rte_float(c.y * 255) << 8;
        w.x |= (cl_uint)(cl_uchar)cl_convert_uchar_sat_rte_float(c.z * 255) << 16;
        w.x |= (cl_uint)(cl_uchar)cl_convert_uchar_sat_rte_float(c.w * 255) << 24;
        break;
    case cl_image_UNORM_INT16:
        w.x |= (cl_uint)(cl_ushort)cl_convert_ushort_sat_rte_float(c.x * 65535);
        w.x |= (cl_uint)(cl_ushort)cl_convert_ushort_sat_rte_float(c.y * 65535) << 16;
        w.y |= (cl_uint)(cl_ushort)cl_convert_ushort_sat_rte_float(c.z * 65535);
        w.y |= (cl_uint)(cl_ushort)cl_convert_ushort_sat_rte_float(c.w * 65535) << 16;
        break;
    case cl_image_SNORM_INT8:
        w.x |= (cl_uint)(cl_uchar)cl_convert_char_sat_rte_float(c.x * 127);
        w.x |= (cl_uint)(cl_uchar)cl_convert_char_sat_rte_float(c.y * 127) << 8;
        w.x |= (cl_uint)(cl_uchar)cl_convert_char_sat_rte_float(c.z * 127) << 16;
        w.x |= (cl_uint)(cl_uchar)cl_convert_char_sat_rte_float(c.w * 127) << 24;
        break;
    case cl_image_SNORM_INT16:
        w.x |= (cl_uint)(cl_ushort)cl_convert_short_sat_rte_float(c.x * 32767);
        w.x |= (cl_uint)(cl_ushort)cl_convert_short_sat_rte_float(c.y * 32767) << 16;
        w.y |= (cl_uint)(cl_ushort)cl_convert_short_sat_rte_float(c.z * 32767);
        w.y |= (cl_uint)(cl_ushort)cl_convert_short_sat_rte_float(c.w * 32767) << 16;
        break;
    case cl_image_HALF_FLOAT:
        w.x |= (cl_uint)cl_as_ushort_half(cl_convert_half_float(c.x));
        w.x |= (cl_uint)cl_as_ushort_half(cl_convert_half_float(c.y)) << 16;
        w.y |= (cl_uint)cl_as_ushort_half(cl_convert_half_float(c.z));
        w.y |= (cl_uint)cl_as_ushort_half(cl_convert_half_float(c.w)) << 16;
        break;
    case cl_image_FLOAT:
        w.x |= cl_as_uint_float(c.x);
        w.y |= cl_as_uint_float(c.y);
        w.z |= cl_as_uint_float(c.z);
        w.w |= cl_as_uint_float(c.w);
        break;
    case cl_image_UNORM_SHORT_565:
        w.x |= cl_min_uint(cl_convert_uint_sat_rte_float(c.x * 31), 31u) << 11;
        w.x |= cl_min_uint(cl_convert_uint_sat_rte_float(c.y * 63), 63u) << 5;
        w.x |= cl_min_uint(cl_convert_uint_sat_rte_float(c.z * 31), 31u) << 0;
        break;
    case cl_image_UNORM_SHORT_555:
        w.x |= cl_min_uint(cl_convert_uint_sat_rte_float(c.x * 31), 31u) << 10;
        w.x |= cl_min_uint(cl_convert_uint_sat_rte_float(c.y * 31), 31u) << 5;
        w.x |= cl_min_uint(cl_convert_uint_sat_rte_float(c.z * 31), 31u) << 0;
        break;
    case cl_image_UNORM_INT_101010:
        w.x |= cl_min_uint(cl_convert_uint_sat_rte_float(c.x * 1023), 1023u) << 20;
        w.x |= cl_min_uint(cl_convert_uint_sat_rte_float(c.y * 1023), 1023u) << 10;
        w.x |= cl_min_uint(cl_convert_uint_sat_rte_float(c.z * 1023), 1023u) << 0;
        break;
    }
    cl_pixel_store(row, x, size, w);
}

static __attribute__((noinline)) void cl_pixel_write_float_any(unsigned char *row, int x, cl_float4 color, int order, int type)
{
    cl_pixel_encode_float(row, x, color, order, type);
}

static inline void cl_pixel_write_float(unsigned char *row, int x, cl_float4 color, int order, int type)
{
    if (order == cl_image_RGBA && type == cl_image_FLOAT)
        cl_pixel_encode_float(row, x, color, cl_image_RGBA, cl_image_FLOAT);
    else if (order == cl_image_R && type == cl_image_FLOAT)
        cl_pixel_encode_float(row, x, color, cl_image_R, cl_image_FLOAT);
    else if (order == cl_image_RGBA && type == cl_image_UNORM_INT8)
        cl_pixel_encode_float(row, x, color, cl_image_RGBA, cl_image_UNORM_INT8);
    else
        cl_pixel_write_float_any(row, x, color, order, type);
}

static inline void cl_write_imagef_2d(cl_image image, cl_int2 coord, cl_float4 color)
{
    if ((unsigned int)coord.x < (unsigned int)image.width && (unsigned int)coord.y < (unsigned int)image.height) {
        unsigned char *row = (unsigned char *)image.data + (unsigned long long)(unsigned int)image.row_pitch * (unsigned int)coord.y;
        cl_pixel_write_float(row, coord.x, color, image.order, image.type);
    }
}

static inline void cl_move(cl_item *item, int x, int y, int z)
{
    item->local_id[0] = x, item->local_id[1] = y, item->local_id[2] = z;
}

static inline int cl_side(const cl_item *item, int dim)
{
    return (int)item->local_size[dim];
}

#ifndef CL2CUDA_RESULTS
#define CL2CUDA_RESULTS
// Results. The negative ones are OpenCL's nearest codes, and a positive one is a cudaError_t.
enum {
    CL2CUDA_SUCCESS = 0,
    CL2CUDA_NO_DEVICE = -1,
    CL2CUDA_OUT_OF_MEMORY = -4,
    CL2CUDA_OUT_OF_LOCAL_MEMORY = -5,
    CL2CUDA_MISALIGNED = -13,
    CL2CUDA_NULL_POINTER = -30,
    CL2CUDA_INVALID_DEVICE = -33,
    CL2CUDA_MIXED_TARGETS = -34,
    CL2CUDA_INVALID_IMAGE = -40,
    CL2CUDA_INVALID_KERNEL_NAME = -46,
    CL2CUDA_INVALID_ARG_INDEX = -49,
    CL2CUDA_INVALID_ARG_VALUE = -50,
    CL2CUDA_INVALID_ARG_SIZE = -51,
    CL2CUDA_INVALID_KERNEL_ARGS = -52,
    CL2CUDA_INVALID_WORK_DIMENSION = -53,
    CL2CUDA_INVALID_LOCAL_SIZE = -54,
    CL2CUDA_INVALID_EVENT = -58,
    CL2CUDA_UNSUPPORTED = -59,
    CL2CUDA_INVALID_GLOBAL_SIZE = -63
};
#endif

#ifndef CL2CUDA_SIZES
#define CL2CUDA_SIZES
// From the sizes that a caller gives to an extent: checked, and with a group size.

enum {
    CL2CUDA_COOPERATIVE = 1,  // its work-items can tell how they are grouped
    CL2CUDA_UNIFORM_GROUPS = 2,  // the local size must divide the global size
    CL2CUDA_REGROUPABLE = 4,  // a launch may use groups of another size than it asks for
    CL2CUDA_RECURSIVE = 8,
    CL2CUDA_PRINTS = 16,
    CL2CUDA_ASSEMBLY = 32,
    CL2CUDA_COSTLY = 64  // each of its variants takes seconds to build
};

enum {
    CL2CUDA_CHOSEN_GROUP = 256,  // the most work-items in a group of our choice
    CL2CUDA_BLOCK_DEPTH = 64,  // the most threads along z in a CUDA block
    CL2CUDA_LARGE_LAUNCH = 1 << 16,  // work-items; below this, how they are grouped costs little
    CL2CUDA_LEAST_WARPS = 4  // of a block that keeps a multiprocessor busy
};

// What a kernel asks of its groups. A size of zeros asks nothing.
typedef struct {
    unsigned int traits;
    size_t required_size[3], size_hint[3];
} cl2cuda_demands;

// How a device likes its work divided.
typedef struct {
    size_t row;  // the width of a good group of several rows
    size_t lanes;  // work-items that run as one
    size_t least_groups;  // that keep the whole device busy
    size_t largest_group;
    size_t resident_items;  // that a GPU holds at once; 0 for the CPU
} cl2cuda_grouping;

typedef struct {
    size_t dimensions, size[3], local[3], offset[3];
    size_t chosen;  // the group size is our choice
} cl2cuda_extent;

static inline size_t cl2cuda_min(size_t a, size_t b) { return a < b ? a : b; }

static inline size_t cl2cuda_volume(const size_t sides[3])
{
    return sides[0] * sides[1] * sides[2];
}

static inline int cl2cuda_divides(const size_t local[3], const size_t size[3])
{
    return !(size[0] % local[0] || size[1] % local[1] || size[2] % local[2]);
}

// `most` if that divides `number`; else the next lower multiple of `step` that does, or 1.
static inline size_t cl2cuda_divisor(size_t number, size_t most, size_t step)
{
    size_t found = number % most ? most - most % step : most;
    while (found && number % found)
        found -= step;
    return found ? found : 1;
}

// Fills a budget of work-items, rows first. The sides divide the global size, unless that leaves
// under a quarter of the ideal group and the kernel cannot tell that those at the edges are
// smaller.
static inline void cl2cuda_choose_group(size_t local[3], const size_t size[3],
    const cl2cuda_demands *kernel, const cl2cuda_grouping *device)
{
    const size_t *hint = kernel->size_hint;
    size_t budget = CL2CUDA_CHOSEN_GROUP, ideal[3];
    int cooperative = (kernel->traits & CL2CUDA_COOPERATIVE) != 0;
    if (hint[0] && cl2cuda_volume(hint) <= budget && cl2cuda_divides(hint, size)) {
        local[0] = hint[0], local[1] = hint[1], local[2] = hint[2];
        return;
    }
    while (budget > 1 && cl2cuda_volume(size) < budget * device->least_groups)
        budget /= 4;
    if (device->resident_items && budget < device->lanes)
        budget = device->lanes;

    size_t row = budget / (size[1] * size[2]);
    ideal[0] = cl2cuda_min(cl2cuda_min(size[0], budget), row > device->row ? row : device->row);
    ideal[1] = cl2cuda_min(size[1], budget / ideal[0]);
    ideal[2] = cl2cuda_min(cl2cuda_min(size[2], CL2CUDA_BLOCK_DEPTH), budget / ideal[0] / ideal[1]);
    local[0] = cl2cuda_divisor(size[0], ideal[0], cooperative ? 1 : device->lanes);
    local[1] = cl2cuda_divisor(size[1], budget / local[0], 1);
    size_t depth = cl2cuda_min(CL2CUDA_BLOCK_DEPTH, budget / local[0] / local[1]);
    local[2] = cl2cuda_divisor(size[2], depth, 1);
    int good = local[0] * 4 >= ideal[0] && cl2cuda_volume(local) * 4 >= cl2cuda_volume(ideal);
    if (!good && !cooperative)
        local[0] = ideal[0], local[1] = ideal[1], local[2] = ideal[2];
}

// Takes the sizes of clEnqueueNDRangeKernel, and returns 0 or what is wrong with them.
static inline int cl2cuda_extent_of(cl2cuda_extent *extent, const cl2cuda_demands *kernel,
    const cl2cuda_grouping *device, unsigned int work_dim, const size_t *global_size,
    const size_t *local_size, const size_t *global_offset)
{
    const size_t most = (size_t)-1, *required = kernel->required_size;
    const size_t *given = local_size ? local_size : required[0] ? required : NULL;
    size_t items = 1, group = 1;
    if (work_dim < 1 || work_dim > 3)
        return CL2CUDA_INVALID_WORK_DIMENSION;
    if (!global_size)
        return CL2CUDA_INVALID_GLOBAL_SIZE;
    extent->dimensions = work_dim;
    for (unsigned int d = 0; d < 3; d++) {
        size_t size = extent->size[d] = d < work_dim ? global_size[d] : 1;
        extent->offset[d] = d < work_dim && global_offset ? global_offset[d] : 0;
        extent->local[d] = d < work_dim && given ? given[d] : 1;
        if (size > most - extent->offset[d])
            return CL2CUDA_INVALID_GLOBAL_SIZE;
        items = size && items > most / 2 / size ? most : items * size;
    }
    if (items == most)
        return CL2CUDA_INVALID_GLOBAL_SIZE;
    for (int d = 0; d < 3; d++) {
        size_t side = extent->local[d];
        if (!side || side > device->largest_group / group || (required[0] && side != required[d]))
            return CL2CUDA_INVALID_LOCAL_SIZE;
        group *= side;
    }
    if (kernel->traits & CL2CUDA_UNIFORM_GROUPS && !cl2cuda_divides(extent->local, extent->size))
        return CL2CUDA_INVALID_LOCAL_SIZE;

    int awkward = group % device->lanes || group < CL2CUDA_LEAST_WARPS * device->lanes;
    int wastes_warps = device->resident_items && awkward && items >= CL2CUDA_LARGE_LAUNCH;
    extent->chosen = !given || (kernel->traits & CL2CUDA_REGROUPABLE && wastes_warps);
    if (extent->chosen && items)
        cl2cuda_choose_group(extent->local, extent->size, kernel, device);
    return CL2CUDA_SUCCESS;
}
#endif

#ifndef CL2CUDA_CPU
#define CL2CUDA_CPU
// How the CPU likes its work divided: in long rows, and in several groups for each thread.
static inline cl2cuda_grouping cl2cuda_cpu_grouping(size_t threads)
{
    cl2cuda_grouping cpu = {CL2CUDA_CHOSEN_GROUP, 16, 4 * threads, 8192, 0};
    return cpu;
}
#endif

#ifdef _OPENMP
int omp_get_max_threads(void);
#endif

static inline size_t cl_threads(void)
{
#ifdef _OPENMP
    return (size_t)omp_get_max_threads();
#else
    return 1;
#endif
}

#ifdef CL2CUDA_LOADED  // by cl2cuda's runtime, which has threads of its own
const cl_runtime *cl2cuda_runtime;
#define cl_run cl2cuda_runtime->run
#else
// Cuts a launch into groups, and runs shares of them on each thread that calls `launch->work`.

// Adds room to the scratch block, and returns where it starts. An overflow leaves it too large.
static inline size_t cl_reserve(cl_item *range, size_t bytes, size_t alignment)
{
    const size_t most = (size_t)-1 / 4;
    size_t start = (range->scratch_bytes + alignment - 1) / alignment * alignment;
    range->scratch_bytes = bytes < most && start < most ? start + bytes : most;
    return start;
}

// Chooses groups of about `items`. A row of one is `lanes` long or a multiple of that, unless so
// few work-items would leave the other threads idle.
static inline void cl_regroup(cl_item *range, const cl_code *code, size_t total, size_t items)
{
    const size_t *size = range->global_size, most = 4096;
    items = items < code->least ? code->least : items > most ? most : items;
    if (total >= 2 * code->lanes)
        items = (items + code->lanes - 1) / code->lanes * code->lanes;
    size_t width = size[1] > 1 && code->widest < items ? code->widest : items;
    range->enqueued_size[0] = size[0] && size[0] < width ? size[0] : width;
    range->enqueued_size[1] = items / range->enqueued_size[0];
    range->enqueued_size[2] = 1;
}

// The work-items in one of as many shares as let the threads finish together.
static inline size_t cl_share(const struct cl_launch *launch)
{
    const size_t *size = launch->range.global_size;
    return size[0] * size[1] * size[2] / (8 * launch->threads);
}

// Lays out a thread's scratch block for this code. `starts` has room for each __local argument.
static inline void cl_lay_out(struct cl_launch *launch, const cl_code *code, size_t *starts)
{
    cl_item *range = &launch->range;
    launch->code = code;
    range->sub_group_size = code->sub_group_size;
    range->scratch_bytes = 0;
    cl_reserve(range, code->fixed_bytes + code->item_bytes * range->column, 1);
    range->locals[0] = code->locals[0];
    range->locals[1] = code->locals[1];
    range->locals[2] = range->scratch_bytes;
    range->local_starts = starts;
    for (size_t k = 0, bytes; k < code->local_count; k++) {
        __builtin_memcpy(&bytes, (const char *)launch->block + code->local_fields[k], sizeof bytes);
        starts[k] = cl_reserve(range, bytes, code->alignment);
    }
    if (code->bin_sets) {  // as many as repay clearing and merging, and as the caches hold
        size_t bytes = cl_share(launch) * 4;
        range->bin_bytes = bytes < 1 << 20 ? (bytes | 255) + 1 : 1 << 20;
        range->bins = cl_reserve(range, code->bin_sets * range->bin_bytes, 64);
    }
}

// Takes some of a part's groups: many at first, and fewer towards the end. A thread that may pause
// starts with few instead, so that a share is short beside what has been done.
static inline int cl_take_from(const struct cl_launch *launch, struct cl_part *part, int may_pause,
    size_t *first, size_t *stop)
{
    size_t ways = 4 * launch->threads / launch->part_count;
    size_t least = (part->stop - part->start) / (16 * ways);
    *first = __atomic_load_n(&part->next, __ATOMIC_RELAXED);
    do {
        size_t left = part->stop - *first, done = *first - part->start, count = left / ways;
        count = count < least ? least : count;
        count = may_pause && done / ways < count ? done / ways : count;
        count = launch->code->join_helpers || !count ? 1 : count;
        *stop = *first + (count < left ? count : left);
    } while (*first < part->stop
        && !__atomic_compare_exchange_n(
            &part->next, first, *stop, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return *first < part->stop;
}

static inline int cl_take(cl_item *item, int may_pause, size_t *first, size_t *stop)
{
    const struct cl_launch *launch = item->launch;
    if (__atomic_load_n(&launch->too_deep, __ATOMIC_RELAXED))
        return 0;
    for (size_t tried = 0; tried < launch->part_count; tried++) {
        if (cl_take_from(launch, &launch->parts[item->part], may_pause, first, stop))
            return 1;
        item->part = (item->part + 1) % launch->part_count;
    }
    return 0;
}

static inline int cl_has_groups_left(const struct cl_launch *launch)
{
    for (size_t k = 0; k < launch->part_count; k++)
        if (__atomic_load_n(&launch->parts[k].next, __ATOMIC_RELAXED) < launch->parts[k].stop)
            return 1;
    return 0;
}

// Moves to a group, which is the one after the last unless it is the `first` of a share.
static inline void cl_enter(cl_item *item, size_t index, int first)
{
    size_t *id = item->group_id, *count = item->num_groups;
    if (first || ++id[0] == count[0]) {
        id[0] = index % count[0];
        id[1] = index / count[0] % count[1];
        id[2] = index / count[0] / count[1];
    }
    for (int d = 0; d < 3; d++) {
        size_t side = item->enqueued_size[d], left = item->global_size[d] - id[d] * side;
        item->local_size[d] = left < side ? left : side;
    }
}

static inline void cl_take_shares(cl_item *item, cl_pause pause)
{
    struct cl_launch *launch = item->launch;
    for (size_t first, stop; cl_take(item, !!pause, &first, &stop);) {
        for (size_t index = first; index < stop; index++) {
            cl_enter(item, index, index == first);
            launch->code->run_group(item, launch->block);
        }
        if (pause && pause(launch))
            break;
    }
}

// Sets this thread's floating-point control word, and returns the one before. A kernel rounds to
// nearest and traps nothing, whatever the program or one of its libraries has chosen.
#if defined __SSE2__
enum { cl_keep_denormals = 0x1f80, cl_flush_denormals = 0x9fc0 };
#else
enum { cl_keep_denormals = 0, cl_flush_denormals = 1 << 24 };
#endif
static inline unsigned long long cl_swap_float_mode(unsigned long long mode)
{
    unsigned long long before = mode;
#if defined __SSE2__
    before = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr((unsigned int)mode);
#elif defined __aarch64__
    __asm__ volatile("mrs %0, fpcr" : "=r"(before));
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#endif
    return before;
}

// A thread that gets no memory leaves the groups to the others.
static inline void cl_work(struct cl_launch *launch, size_t thread, cl_pause pause)
{
    if (!cl_has_groups_left(launch))
        return;
    const cl_code *code = launch->code;
    cl_item item = launch->range;
    item.part = thread % launch->part_count;
    item.stack = (size_t)__builtin_frame_address(0);
    char *memory = NULL;
    if (item.scratch_bytes || code->local_count) {
        if (!(memory = (char *)__builtin_malloc(item.scratch_bytes + code->alignment)))
            return;
        item.scratch = memory + (0 - (size_t)memory) % code->alignment;
    }
    if (code->bin_sets)
        code->clear_bins(&item);
    unsigned long long mode =
        cl_swap_float_mode(code->flushes_denormals ? cl_flush_denormals : cl_keep_denormals);
    launch->take_shares(&item, pause);
    cl_swap_float_mode(mode);
    if (code->bin_sets)
        code->merge_bins(&item, launch->block);
    __builtin_free(memory);
}

// Groups that may wait for one another are one part, since they must start in their order.
static inline void cl_cut(struct cl_launch *launch, const cl_code *code)
{
    size_t count = launch->threads < cl_most_parts ? launch->threads : cl_most_parts;
    count = code->join_helpers || !launch->groups ? 1
        : count < launch->groups                  ? count
                                                  : launch->groups;
    size_t each = launch->groups / count, longer = launch->groups % count;
    for (size_t k = 0, start = 0; k < count; k++) {
        launch->parts[k] = (struct cl_part){start, start, start + each + (k < longer)};
        start = launch->parts[k].stop;
    }
    launch->part_count = count;
}

// `parts` has room for cl_most_parts.
static inline void cl_begin(struct cl_launch *launch, struct cl_part *parts, const cl_code *code,
    const void *block, size_t threads)
{
    size_t sizes[10], items = 1;
    __builtin_memcpy(sizes, block, sizeof sizes);
    *launch = (struct cl_launch){.range = {.work_dim = (unsigned int)sizes[0], .launch = launch},
        .block = block,
        .groups = 1,
        .threads = threads,
        .parts = parts,
        .work = cl_work,
        .take_shares = cl_take_shares};
    cl_item *range = &launch->range;
    for (int d = 0; d < 3; d++) {
        range->global_size[d] = sizes[1 + d];
        range->enqueued_size[d] = sizes[4 + d];
        range->global_offset[d] = sizes[7 + d];
    }
    if (code->lanes)
        cl_regroup(range, code, sizes[1] * sizes[2] * sizes[3], cl_share(launch));
    for (int d = 0; d < 3; d++) {
        size_t size = range->global_size[d], side = range->enqueued_size[d];
        launch->groups *= range->num_groups[d] = size / side + (size % side != 0);
        items *= side;
    }
    range->column = (items + 15) / 16 * 16;
    cl_cut(launch, code);
}

// Returns 0, or 1 if memory ran out, or 3 if recursion went too deep.
static inline int cl_end(struct cl_launch *launch)
{
    if (launch->code->join_helpers)
        launch->code->join_helpers(launch);
    return launch->too_deep ? 3 : cl_has_groups_left(launch);
}

#ifdef _OPENMP
double omp_get_wtime(void);
int omp_get_thread_num(void);

// A team waits for each member, also for one whose core another program has. So after a launch
// that was mostly such a wait, the caller works alone for a while, on launches that are shorter.
static _Thread_local double cl_alone_until, cl_longest_alone, cl_launched_at;

static inline int cl_needs_team(struct cl_launch *launch)
{
    return (void)launch, omp_get_wtime() - cl_launched_at > cl_longest_alone;
}

static inline void cl_work_in_team(struct cl_launch *launch)
{
    const double least_wait = 5e-4;  // seconds: far more than it takes to wake a thread
    cl_launched_at = omp_get_wtime();
    if (cl_launched_at < cl_alone_until)
        cl_work(launch, 0, cl_needs_team);
    if (!cl_has_groups_left(launch))
        return;
    double began = omp_get_wtime(), longest = 0;
#pragma omp parallel reduction(max : longest)
    {
        double start = omp_get_wtime();
        cl_work(launch, (size_t)omp_get_thread_num(), NULL);
        longest = omp_get_wtime() - start;
    }
    double ended = omp_get_wtime(), wait = ended - began - longest;
    if (wait > least_wait && wait > longest)
        cl_alone_until = ended + 20 * wait, cl_longest_alone = wait;
}
#else
static inline void cl_work_in_team(struct cl_launch *launch) { cl_work(launch, 0, NULL); }
#endif

static inline int cl_run(const cl_code *code, const void *block)
{
    struct cl_launch launch;
    size_t starts[code->local_count + 1];
    struct cl_part parts[cl_most_parts];
    cl_begin(&launch, parts, code, block, cl_threads());
    cl_lay_out(&launch, code, starts);
    if (launch.groups > 1)
        cl_work_in_team(&launch);
    else
        cl_work(&launch, 0, NULL);
    return cl_end(&launch);
}
#endif

// ---- samples/sharpen.cl -------------------------------------------------------------------------

static const cl_float WEIGHTS[5];
static const cl_sampler CLAMPED;
static const cl_float WEIGHTS[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};
static const cl_sampler CLAMPED = (cl_sampler)18;

static inline cl_float4 blur(cl_image picture, cl_int2 centre)
{
    cl_float4 sum = make_cl_float4_from_float(0.0f);
    for (cl_int dy = -2; dy <= 2; dy += 1u) {
        for (cl_int dx = -2; dx <= 2; dx += 1u) {
            cl_float weight = WEIGHTS[(cl_int)((cl_uint)dy + 2)] * WEIGHTS[(cl_int)((cl_uint)dx + 2)];
            sum = cl_mad_float4(make_cl_float4_from_float(weight), cl_read_imagef_2d_int2(picture, CLAMPED, cl_add_int2(centre, make_cl_int2(dx, dy))), sum);
        }
    }
    return sum;
}

static inline void sharpen_item(cl_image picture, cl_image sharpened, cl_float amount, cl_item *item)
{
    cl_int2 at = make_cl_int2(cl_get_global_id(item, 0), cl_get_global_id(item, 1));
    if (at.x >= cl_get_image_width_2d(picture) || at.y >= cl_get_image_height_2d(picture)) {
        return;
    }
    cl_float4 pixel = cl_read_imagef_2d_int2(picture, CLAMPED, at);
    cl_float4 result = cl_mad_float4(make_cl_float4_from_float(amount), (cl_subtract_float4(pixel, blur(picture, at))), pixel);
    result.w = pixel.w;
    cl_write_imagef_2d(sharpened, at, result);
}

// Each kernel is a function that runs a whole range, and returns when it has finished:
//
//     int NAME(work_dim, global_size, local_size, global_offset, arguments...)
//
// The three arrays have work_dim elements; local_size and global_offset may be NULL. In place of a
// __local pointer, pass its size in bytes. The result is 0, or 1 if memory ran out, 2 if the sizes
// are not valid for the kernel, 3 if recursion went too deep, or 4 if a pointer is misaligned.

struct __attribute__((packed)) sharpen_arguments {
    size_t cl_sizes[10];
    cl_image picture_;
    cl_image sharpened_;
    cl_float amount_;
};

static void sharpen_group(cl_item *item, const void *cl_block)
{
    cl_image picture = ((const struct sharpen_arguments *)cl_block)->picture_;
    cl_image sharpened = ((const struct sharpen_arguments *)cl_block)->sharpened_;
    cl_float amount = ((const struct sharpen_arguments *)cl_block)->amount_;
    cl_int width = cl_side(item, 0);
    cl_int height = cl_side(item, 1);
    cl_int depth = cl_side(item, 2);
    for (cl_int z = 0; z < depth; z++) {
        for (cl_int y = 0; y < height; y++) {
            for (cl_int x = 0; x < width; x++) {
                (cl_move(item, x, y, z), sharpen_item(picture, sharpened, amount, item));
            }
        }
    }
}

static const cl_code sharpen_code = {
    .run_group = sharpen_group,
    .fixed_bytes = 0ull, .item_bytes = 0ull, .alignment = 128, .locals = {0, 0},
    .sub_group_size = 32,
};

// kernel void sharpen(read_only image2d_t picture, write_only image2d_t sharpened, float amount)
int sharpen(unsigned int work_dim, const size_t *global_size, const size_t *local_size, const size_t *global_offset, cl_image picture_, cl_image sharpened_, cl_float amount_)
{
    const cl2cuda_demands cl_demands = {CL2CUDA_UNIFORM_GROUPS, {0, 0, 0}, {0, 0, 0}};
    const cl2cuda_grouping cl_cpu = cl2cuda_cpu_grouping(cl_threads());
    cl2cuda_extent cl_extent;
    if (cl2cuda_extent_of(&cl_extent, &cl_demands, &cl_cpu, work_dim, global_size, local_size, global_offset)) return 2;
    const struct sharpen_arguments cl_block = { {work_dim, cl_extent.size[0], cl_extent.size[1], cl_extent.size[2], cl_extent.local[0], cl_extent.local[1], cl_extent.local[2], cl_extent.offset[0], cl_extent.offset[1], cl_extent.offset[2]}, picture_, sharpened_, amount_ };
    return cl_run(&sharpen_code, &cl_block);
}

#ifdef CL2CUDA_LOADED
int cl_run_sharpen(const void *cl_block)
{
    size_t cl_sizes[10];
    __builtin_memcpy(cl_sizes, cl_block, sizeof cl_sizes);
    return sharpen(cl_sizes[0], cl_sizes + 1, cl_sizes + 4, cl_sizes + 7, ((const struct sharpen_arguments *)cl_block)->picture_, ((const struct sharpen_arguments *)cl_block)->sharpened_, ((const struct sharpen_arguments *)cl_block)->amount_);
}
#endif
