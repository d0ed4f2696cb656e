// Translated from samples/sharpen.cl by cl2cuda 0.1.0.
// Compile with: nvcc -c --prec-div=false --prec-sqrt=false

// ---- Helpers ------------------------------------------------------------------------------------

#include <cuda_fp16.h>

#ifndef CL_HAS_OPERATOR_1AB02744
#define CL_HAS_OPERATOR_1AB02744
static __device__ inline float4 operator+(float4 a, float4 b)
{
    return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}
#endif

#ifndef CL_HAS_OPERATOR_A3F52EDD
#define CL_HAS_OPERATOR_A3F52EDD
static __device__ inline float4 &operator+=(float4 &a, float4 b) { return a = a + b; }
#endif

#ifndef CL_HAS_OPERATOR_21F7BD88
#define CL_HAS_OPERATOR_21F7BD88
static __device__ inline float4 operator*(float a, float4 b) { return make_float4(a * b.x, a * b.y, a * b.z, a * b.w); }
#endif

#ifndef CL_HAS_OPERATOR_D5422BFD
#define CL_HAS_OPERATOR_D5422BFD
static __device__ inline int2 operator+(int2 a, int2 b)
{
    return make_int2((unsigned int)a.x + b.x, (unsigned int)a.y + b.y);
}
#endif

#ifndef CL_HAS_OPERATOR_847BFD0C
#define CL_HAS_OPERATOR_847BFD0C
static __device__ inline float4 operator-(float4 a, float4 b)
{
    return make_float4(a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w);
}
#endif

typedef unsigned int cl_sampler;

#ifndef CL_HAS_IMAGE_AE3FFBA3
#define CL_HAS_IMAGE_AE3FFBA3
// An image in linear memory. Fill one in and pass it by value.
typedef struct cl_image {
    void *data;                      // the first pixel, aligned to the size of a pixel
    unsigned long long row_pitch;    // bytes from one row to the next, below 4 GiB
    unsigned long long slice_pitch;  // bytes from one slice or array layer to the next
    int width, height, depth;        // 1 where unused; an array's layers are its depth
    int order;                       // the value of CL_RGBA, CL_R, ...
    int type;                        // the value of CL_UNORM_INT8, CL_FLOAT, ...
    unsigned int texture;            // needs no value: a launcher sets it, and order's high half
} cl_image;
#endif

#ifndef CL_HAS_MAKE_FLOAT4_2D4BCDE4
#define CL_HAS_MAKE_FLOAT4_2D4BCDE4
static __device__ inline float4 make_float4(float a) { return {a, a, a, a}; }
#endif

#ifndef CL_HAS_PIXEL_LOAD_515F831A
#define CL_HAS_PIXEL_LOAD_515F831A
static __device__ inline uint4 cl_pixel_load(const unsigned char *row, unsigned int x, int size)
{
    uint4 w = {0, 0, 0, 0};
    switch (size) {
    case 1: w.x = __ldg((const unsigned char *)row + x); break;
    case 2: w.x = __ldg((const unsigned short *)row + x); break;
    case 4: w.x = __ldg((const unsigned int *)row + x); break;
    case 8: { uint2 two = __ldg((const uint2 *)row + x); w.x = two.x, w.y = two.y; break; }
    default: w = __ldg((const uint4 *)row + x);
    }
    return w;
}
#endif

#ifndef CL_HAS_FORMATS_9249972E
#define CL_HAS_FORMATS_9249972E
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
#endif

#ifndef CL_HAS_PIXEL_SIZE_22592009
#define CL_HAS_PIXEL_SIZE_22592009
static __device__ inline int cl_pixel_size(int order, int type)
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
#endif

#ifndef CL_HAS_PIXEL_UNORM_8_A029EA26
#define CL_HAS_PIXEL_UNORM_8_A029EA26
// Puts the channel in the low bits of the float 2^23, which is faster than converting it.
static __device__ inline float cl_pixel_unorm_8(unsigned int word, int byte)
{
    const float step = 1.0f / 255;
    unsigned int bits = __byte_perm(word, 0x4b000000, 0x7440 + byte);
    return __fmaf_rn(__uint_as_float(bits), step, -8388608 * step);
}
#endif

#ifndef CL_HAS_PIXEL_UNORM_16_9AEA4BF0
#define CL_HAS_PIXEL_UNORM_16_9AEA4BF0
// Puts the channel in the low bits of the float 2^23, which is faster than converting it.
static __device__ inline float cl_pixel_unorm_16(unsigned int word, int byte)
{
    const float step = 1.0f / 65535;
    unsigned int bits = __byte_perm(word, 0x4b000000, 0x7410 + byte * 0x11);
    return __fmaf_rn(__uint_as_float(bits), step, -8388608 * step);
}
#endif

#ifndef CL_HAS_PIXEL_FROM_SRGB_9722C40D
#define CL_HAS_PIXEL_FROM_SRGB_9722C40D
static __device__ inline float cl_pixel_from_srgb(float c)
{
    return c <= 0.04045f ? c / 12.92f : c < 1 ? powf((c + 0.055f) / 1.055f, 2.4f) : 1;
}
#endif

#ifndef CL_HAS_PIXEL_COLOR_FLOAT_DC124E8B
#define CL_HAS_PIXEL_COLOR_FLOAT_DC124E8B
// From the channels as they are stored to red, green, blue and alpha.
static __device__ inline float4 cl_pixel_color_float(float4 c, int order)
{
    switch (order) {
    case cl_image_R: return make_float4(c.x, 0, 0, 1);
    case cl_image_A: return make_float4(0, 0, 0, c.x);
    case cl_image_RG: return make_float4(c.x, c.y, 0, 1);
    case cl_image_RA: return make_float4(c.x, 0, 0, c.y);
    case cl_image_RGB: return make_float4(c.x, c.y, c.z, 1);
    case cl_image_BGRA: return make_float4(c.z, c.y, c.x, c.w);
    case cl_image_ARGB: return make_float4(c.y, c.z, c.w, c.x);
    case cl_image_ABGR: return make_float4(c.w, c.z, c.y, c.x);
    case cl_image_INTENSITY: return make_float4(c.x, c.x, c.x, c.x);
    case cl_image_LUMINANCE: return make_float4(c.x, c.x, c.x, 1);
    case cl_image_sBGRA: return make_float4(c.z, c.y, c.x, c.w);
    default: return c;
    }
}
#endif

#ifndef CL_HAS_PIXEL_DECODE_FLOAT_B34F35A0
#define CL_HAS_PIXEL_DECODE_FLOAT_B34F35A0
// With no `keep`, the pixel's bits are all zero: that gives the border colour of every order.
static __device__ inline float4 cl_pixel_decode_float(const unsigned char *row, int x, int keep, int order, int type)
{
    uint4 w = cl_pixel_load(row, x, cl_pixel_size(order, type));
    w = make_uint4(keep ? w.x : 0, keep ? w.y : 0, keep ? w.z : 0, keep ? w.w : 0);
    float4 c = {0, 0, 0, 0};
    switch (type) {
    case cl_image_UNORM_INT8:
        c.x = cl_pixel_unorm_8(w.x, 0);
        c.y = cl_pixel_unorm_8(w.x, 1);
        c.z = cl_pixel_unorm_8(w.x, 2);
        c.w = cl_pixel_unorm_8(w.x, 3);
        break;
    case cl_image_UNORM_INT16:
        c.x = cl_pixel_unorm_16(w.x, 0);
        c.y = cl_pixel_unorm_16(w.x, 2);
        c.z = cl_pixel_unorm_16(w.y, 0);
        c.w = cl_pixel_unorm_16(w.y, 2);
        break;
    case cl_image_SNORM_INT8:
        c.x = max((int)(signed char)w.x, -127) * (1.0f / 127);
        c.y = max((int)(signed char)(w.x >> 8), -127) * (1.0f / 127);
        c.z = max((int)(signed char)(w.x >> 16), -127) * (1.0f / 127);
        c.w = max((int)(signed char)(w.x >> 24), -127) * (1.0f / 127);
        break;
    case cl_image_SNORM_INT16:
        c.x = max((int)(short)w.x, -32767) * (1.0f / 32767);
        c.y = max((int)(short)(w.x >> 16), -32767) * (1.0f / 32767);
        c.z = max((int)(short)w.y, -32767) * (1.0f / 32767);
        c.w = max((int)(short)(w.y >> 16), -32767) * (1.0f / 32767);
        break;
    case cl_image_HALF_FLOAT:
        c.x = __half2float(__ushort_as_half((unsigned short)w.x));
        c.y = __half2float(__ushort_as_half((unsigned short)(w.x >> 16)));
        c.z = __half2float(__ushort_as_half((unsigned short)w.y));
        c.w = __half2float(__ushort_as_half((unsigned short)(w.y >> 16)));
        break;
    case cl_image_FLOAT:
        c.x = __uint_as_float(w.x);
        c.y = __uint_as_float(w.y);
        c.z = __uint_as_float(w.z);
        c.w = __uint_as_float(w.w);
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
        c = make_float4(cl_pixel_from_srgb(c.x), cl_pixel_from_srgb(c.y), cl_pixel_from_srgb(c.z), c.w);
    return cl_pixel_color_float(c, order);
}
#endif

#ifndef CL_HAS_PIXEL_READ_FLOAT_61AF19E8
#define CL_HAS_PIXEL_READ_FLOAT_61AF19E8
static __device__ __noinline__ float4 cl_pixel_read_float_any(const unsigned char *row, int x, int keep, int order, int type)
{
    return cl_pixel_decode_float(row, x, keep, order, type);
}

static __device__ inline float4 cl_pixel_read_float(const unsigned char *row, int x, int keep, int order, int type)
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
#endif

#ifndef CL_HAS_FETCH_FLOAT_2D_EF634A64
#define CL_HAS_FETCH_FLOAT_2D_EF634A64
// The pixel at the nearest place inside the image or, with `border`, the border colour outside it.
static __device__ inline float4 cl_fetch_float_2d(cl_image image, int border, int x, int y)
{
    int keep = !border || ((unsigned int)x < (unsigned int)image.width && (unsigned int)y < (unsigned int)image.height);
    x = max(min(x, image.width - 1), 0);
    y = max(min(y, image.height - 1), 0);
    const unsigned char *row = (unsigned char *)image.data + (unsigned long long)(unsigned int)image.row_pitch * (unsigned int)y;
    return cl_pixel_read_float(row, x, keep, (image.order & 0xffff), image.type);
}
#endif

#ifndef CL_HAS_SAMPLERS_FF1A6C50
#define CL_HAS_SAMPLERS_FF1A6C50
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
#endif

#ifndef CL_HAS_READ_IMAGEF_58DFDFD0
#define CL_HAS_READ_IMAGEF_58DFDFD0
static __device__ inline float4 read_imagef(cl_image image, cl_sampler sampler, int2 coord)
{
    return cl_fetch_float_2d(image, (sampler & cl_sampler_ADDRESS) == cl_sampler_CLAMP, coord.x, coord.y);
}
#endif

#ifndef CL_HAS_GET_IMAGE_WIDTH_A90B63D9
#define CL_HAS_GET_IMAGE_WIDTH_A90B63D9
static __device__ inline int get_image_width(cl_image image) { return image.width; }
#endif

#ifndef CL_HAS_GET_IMAGE_HEIGHT_802F7144
#define CL_HAS_GET_IMAGE_HEIGHT_802F7144
static __device__ inline int get_image_height(cl_image image) { return image.height; }
#endif

#ifndef CL_HAS_PIXEL_TO_SRGB_DEE6AFCD
#define CL_HAS_PIXEL_TO_SRGB_DEE6AFCD
static __device__ inline float cl_pixel_to_srgb(float c)
{
    return c > 0.0031308f ? 1.055f * powf(c, 1 / 2.4f) - 0.055f : 12.92f * c;
}
#endif

#ifndef CL_HAS_CONVERT_UCHAR_SAT_RTE_402646C3
#define CL_HAS_CONVERT_UCHAR_SAT_RTE_402646C3
static __device__ inline unsigned char convert_uchar_sat_rte(float x)
{
    return (unsigned char)min(max(__float2int_rn(x), 0), 255);
}
#endif

#ifndef CL_HAS_CONVERT_USHORT_SAT_RTE_07510A47
#define CL_HAS_CONVERT_USHORT_SAT_RTE_07510A47
static __device__ inline unsigned short convert_ushort_sat_rte(float x)
{
    return (unsigned short)min(max(__float2int_rn(x), 0), 65535);
}
#endif

#ifndef CL_HAS_CONVERT_CHAR_SAT_RTE_01FD99D3
#define CL_HAS_CONVERT_CHAR_SAT_RTE_01FD99D3
static __device__ inline signed char convert_char_sat_rte(float x)
{
    return (signed char)min(max(__float2int_rn(x), -128), 127);
}
#endif

#ifndef CL_HAS_CONVERT_SHORT_SAT_RTE_78E8DD0E
#define CL_HAS_CONVERT_SHORT_SAT_RTE_78E8DD0E
static __device__ inline short convert_short_sat_rte(float x)
{
    return (short)min(max(__float2int_rn(x), -32768), 32767);
}
#endif

#ifndef CL_HAS_PIXEL_STORE_DD8601B1
#define CL_HAS_PIXEL_STORE_DD8601B1
static __device__ inline void cl_pixel_store(unsigned char *row, unsigned int x, int size, uint4 w)
{
    switch (size) {
    case 1: ((unsigned char *)row)[x] = w.x; break;
    case 2: ((unsigned short *)row)[x] = w.x; break;
    case 4: ((unsigned int *)row)[x] = w.x; break;
    case 8: ((uint2 *)row)[x] = make_uint2(w.x, w.y); break;
    default: ((uint4 *)row)[x] = w;
    }
}
#endif

#ifndef CL_HAS_PIXEL_ENCODE_FLOAT_B8F17DAB
#define CL_HAS_PIXEL_ENCODE_FLOAT_B8F17DAB
static __device__ inline void cl_pixel_encode_float(unsigned char *row, int x, float4 c, int order, int type)
{
    int size = cl_pixel_size(order, type);
    if (order == cl_image_sRGBA || order == cl_image_sBGRA)
        c = make_float4(cl_pixel_to_srgb(c.x), cl_pixel_to_srgb(c.y), cl_pixel_to_srgb(c.z), c.w);
    switch (order) {
    case cl_image_A: c = make_float4(c.w, 0, 0, 0); break;
    case cl_image_RA: c = make_float4(c.x, c.w, 0, 0); break;
    case cl_image_BGRA: c = make_float4(c.z, c.y, c.x, c.w); break;
    case cl_image_ARGB: c = make_float4(c.w, c.x, c.y, c.z); break;
    case cl_image_ABGR: c = make_float4(c.w, c.z, c.y, c.x); break;
    case cl_image_sBGRA: c = make_float4(c.z, c.y, c.x, c.w); break;
    }
    uint4 w = {0, 0, 0, 0};
    switch (type) {
    case cl_image_UNORM_INT8:
        w.x |= (unsigned int)(unsigned char)convert_uchar_sat_rte(c.x * 255);
        w.x |= (unsigned int)(unsigned char)convert_uchar_sat_rte(c.y * 255) << 8;
        w.x |= (unsigned int)(unsigned char)convert_uchar_sat_rte(c.z * 255) << 16;
        w.x |= (unsigned int)(unsigned char)convert_uchar_sat_rte(c.w * 255) << 24;
        break;
    case cl_image_UNORM_INT16:
        w.x |= (unsigned int)(unsigned short)convert_ushort_sat_rte(c.x * 65535);
        w.x |= (unsigned int)(unsigned short)convert_ushort_sat_rte(c.y * 65535) << 16;
        w.y |= (unsigned int)(unsigned short)convert_ushort_sat_rte(c.z * 65535);
        w.y |= (unsigned int)(unsigned short)convert_ushort_sat_rte(c.w * 65535) << 16;
        break;
    case cl_image_SNORM_INT8:
        w.x |= (unsigned int)(unsigned char)convert_char_sat_rte(c.x * 127);
        w.x |= (unsigned int)(unsigned char)convert_char_sat_rte(c.y * 127) << 8;
        w.x |= (unsigned int)(unsigned char)convert_char_sat_rte(c.z * 127) << 16;
        w.x |= (unsigned int)(unsigned char)convert_char_sat_rte(c.w * 127) << 24;
        break;
    case cl_image_SNORM_INT16:
        w.x |= (unsigned int)(unsigned short)convert_short_sat_rte(c.x * 32767);
        w.x |= (unsigned int)(unsigned short)convert_short_sat_rte(c.y * 32767) << 16;
        w.y |= (unsigned int)(unsigned short)convert_short_sat_rte(c.z * 32767);
        w.y |= (unsigned int)(unsigned short)convert_short_sat_rte(c.w * 32767) << 16;
        break;
    case cl_image_HALF_FLOAT:
        w.x |= (unsigned int)__half_as_ushort(__float2half_rn(c.x));
        w.x |= (unsigned int)__half_as_ushort(__float2half_rn(c.y)) << 16;
        w.y |= (unsigned int)__half_as_ushort(__float2half_rn(c.z));
        w.y |= (unsigned int)__half_as_ushort(__float2half_rn(c.w)) << 16;
        break;
    case cl_image_FLOAT:
        w.x |= __float_as_uint(c.x);
        w.y |= __float_as_uint(c.y);
        w.z |= __float_as_uint(c.z);
        w.w |= __float_as_uint(c.w);
        break;
    case cl_image_UNORM_SHORT_565:
        w.x |= min(__float2uint_rn(c.x * 31), 31u) << 11;
        w.x |= min(__float2uint_rn(c.y * 63), 63u) << 5;
        w.x |= min(__float2uint_rn(c.z * 31), 31u) << 0;
        break;
    case cl_image_UNORM_SHORT_555:
        w.x |= min(__float2uint_rn(c.x * 31), 31u) << 10;
        w.x |= min(__float2uint_rn(c.y * 31), 31u) << 5;
        w.x |= min(__float2uint_rn(c.z * 31), 31u) << 0;
        break;
    case cl_image_UNORM_INT_101010:
        w.x |= min(__float2uint_rn(c.x * 1023), 1023u) << 20;
        w.x |= min(__float2uint_rn(c.y * 1023), 1023u) << 10;
        w.x |= min(__float2uint_rn(c.z * 1023), 1023u) << 0;
        break;
    }
    cl_pixel_store(row, x, size, w);
}
#endif

#ifndef CL_HAS_PIXEL_WRITE_FLOAT_0628F6AD
#define CL_HAS_PIXEL_WRITE_FLOAT_0628F6AD
static __device__ __noinline__ void cl_pixel_write_float_any(unsigned char *row, int x, float4 color, int order, int type)
{
    cl_pixel_encode_float(row, x, color, order, type);
}

static __device__ inline void cl_pixel_write_float(unsigned char *row, int x, float4 color, int order, int type)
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
#endif

#ifndef CL_HAS_WRITE_IMAGEF_8ABB1781
#define CL_HAS_WRITE_IMAGEF_8ABB1781
static __device__ inline void write_imagef(cl_image image, int2 coord, float4 color)
{
    if ((unsigned int)coord.x < (unsigned int)image.width && (unsigned int)coord.y < (unsigned int)image.height) {
        unsigned char *row = (unsigned char *)image.data + (unsigned long long)(unsigned int)image.row_pitch * (unsigned int)coord.y;
        cl_pixel_write_float(row, coord.x, color, image.order, image.type);
    }
}
#endif

// CL_SAME_TYPE(M, type) lets the macro M take any other value of that type.
#ifndef CL_SAME_TYPE
template <class cl_A, class cl_B> __host__ __device__ constexpr bool cl_same_type(cl_A, cl_B) { return false; }
template <class cl_A> __host__ __device__ constexpr bool cl_same_type(cl_A, cl_A) { return true; }
#define CL_SAME_TYPE(macro, type) \
    static_assert(cl_same_type((macro), (type)0) && sizeof((char)macro) == 1, \
                  #macro " needs parentheses, or has another type: translate again")
#endif

// ---- samples/sharpen.cl -------------------------------------------------------------------------

// OpenCL's constants.
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_FILTER_NEAREST 0x10
#define CLK_NORMALIZED_COORDS_FALSE 0

// Sharpens a picture with an unsharp mask: each pixel moves away from the blur around it.

#define RADIUS 2

// Past the border, the nearest pixel of the picture stands in.
static __device__ const cl_sampler CLAMPED =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// Binomial weights, which are close to a Gaussian and add up to 1.
static __device__ const float WEIGHTS[2 * RADIUS + 1] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};

static __device__ float4 blur(cl_image picture, int2 centre)
{
    float4 sum = make_float4(0.0f);
    for (int dy = -RADIUS; dy <= RADIUS; dy++) {
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            float weight = WEIGHTS[dy + RADIUS] * WEIGHTS[dx + RADIUS];
            sum += weight * read_imagef(picture, CLAMPED, centre + make_int2(dx, dy));
        }
    }
    return sum;
}

// One work-item per pixel. An amount of 0 copies the picture.
extern "C" __global__ void sharpen(cl_image picture, cl_image sharpened, float amount)
{
    int2 at = make_int2(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y);
    if (at.x >= get_image_width(picture) || at.y >= get_image_height(picture))
        return;

    float4 pixel = read_imagef(picture, CLAMPED, at);
    float4 result = pixel + amount * (pixel - blur(picture, at));
    result.w = pixel.w;  // opacity stays
    write_imagef(sharpened, at, result);
}

// The translation holds only while these assertions do.
CL_SAME_TYPE(RADIUS, int);
