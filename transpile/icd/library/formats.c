// Image formats: which there are, and how a colour becomes a pixel.

#include <math.h>

#include "memory.h"

static const struct {
    cl_uint order;
    const char *stored;  // the colour's components, as they lie in memory
} orders[] = {
    {CL_RGBA, "0123"},
    {CL_BGRA, "2103"},
    {CL_ARGB, "3012"},
    {CL_ABGR, "3210"},
    {CL_R, "0"},
    {CL_A, "3"},
    {CL_RG, "01"},
    {CL_RA, "03"},
    {CL_INTENSITY, "0"},
    {CL_LUMINANCE, "0"},
    {CL_sRGBA, "0123"},
    {CL_sBGRA, "2103"},
    {CL_RGB, "012"},
};

static bool is_packed(cl_uint type)
{
    return type >= CL_UNORM_SHORT_565 && type <= CL_UNORM_INT_101010;
}

static bool is_integer(cl_uint type) { return type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32; }

static size_t channel_bytes(cl_uint type) { return cl2cuda_pixel_bytes(CL_R, type); }

cl_int check_format(const cl_image_format *format)
{
    if (!format || format->order < CL_R || format->order > CL_ABGR || format->type < CL_SNORM_INT8
        || format->type > CL_UNORM_INT_101010_2)
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    cl_uint order = format->order, type = format->type;
    bool valid = is_packed(type) == (order == CL_RGB || order == CL_RGBx);
    if (order == CL_BGRA || order == CL_ARGB || order == CL_ABGR)
        valid &= channel_bytes(type) == 1;
    else if (order == CL_INTENSITY || order == CL_LUMINANCE)
        valid &= !is_integer(type);
    else if (order >= CL_sRGB && order <= CL_sBGRA)
        valid &= type == CL_UNORM_INT8;
    if (!valid)
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    return cl2cuda_pixel_bytes(order, type) ? CL_SUCCESS : CL_IMAGE_FORMAT_NOT_SUPPORTED;
}

API cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_uint image_type,
    cl_uint room, cl_image_format *formats, cl_uint *count)
{
    LOCKED;
    if (!is(context, CONTEXT))
        return CL_INVALID_CONTEXT;
    if (check_flags(flags & ~(cl_mem_flags)CL_MEM_KERNEL_READ_AND_WRITE, NULL) == CL_INVALID_VALUE
        || !is_image_type(image_type) || (formats && !room))
        return CL_INVALID_VALUE;
    cl_uint found = 0;
    for (size_t k = 0; k < COUNT(orders); k++) {
        for (cl_image_format each = {orders[k].order, CL_SNORM_INT8}; each.type <= CL_FLOAT;
             each.type++) {
            if (check_format(&each))
                continue;
            if (formats && found < room)
                formats[found] = each;
            found++;
        }
    }
    if (count)
        *count = found;
    return CL_SUCCESS;
}

// Rounded to the nearest step; a NaN gives 0.
static long normalized(float value, float least, int bits)
{
    return isnan(value) ? 0 : lrintf(fminf(fmaxf(value, least), 1) * (float)((1L << bits) - 1));
}

static long half_bits(float value)
{
    const long sign = signbit(value) ? 0x8000 : 0, infinity = 0x7c00;
    if (!(fabsf(value) < 65520))
        return sign | infinity | (isnan(value) ? 0x200 : 0);
    int exponent = fabsf(value) < 0x1p-14f ? -14 : ilogbf(value);
    return sign | ((exponent + 14L) * 1024 + lrintf(ldexpf(fabsf(value), 10 - exponent)));
}

static long channel(cl_uint type, const void *colour, int component, bool srgb)
{
    union {
        float real;
        int32_t whole;
        uint32_t natural;
    } given;
    memcpy(&given, (const char *)colour + sizeof given * (size_t)component, sizeof given);
    size_t bytes = channel_bytes(type);
    int bits = bytes == 1 ? 8 : bytes == 2 ? 16 : 32;
    long most = (1L << (bits - 1)) - 1;
    if (srgb && component < 3)
        given.real = given.real < 0.0031308f ? 12.92f * given.real
                                             : 1.055f * powf(given.real, 1 / 2.4f) - 0.055f;
    switch (type) {
    case CL_SNORM_INT8:
    case CL_SNORM_INT16:
        return normalized(given.real, -1, bits - 1);
    case CL_UNORM_INT8:
    case CL_UNORM_INT16:
        return normalized(given.real, 0, bits);
    case CL_UNORM_SHORT_565:
        return normalized(given.real, 0, component == 1 ? 6 : 5)
            << (component ? component == 1 ? 5 : 0 : 11);
    case CL_UNORM_SHORT_555:
        return normalized(given.real, 0, 5) << (10 - 5 * component);
    case CL_UNORM_INT_101010:
        return normalized(given.real, 0, 10) << (20 - 10 * component);
    case CL_SIGNED_INT8 ... CL_SIGNED_INT32:
        return given.whole > most ? most : given.whole < -most - 1 ? -most - 1 : given.whole;
    case CL_UNSIGNED_INT8 ... CL_UNSIGNED_INT32:
        return given.natural > 2 * most + 1 ? 2 * most + 1 : given.natural;
    case CL_HALF_FLOAT:
        return half_bits(given.real);
    default:
        return given.natural;
    }
}

void encode_pixel(unsigned char pixel[16], cl_image_format format, const void *colour)
{
    size_t k = 0, bytes = channel_bytes(format.type);
    while (orders[k].order != format.order)
        k++;
    long packed = 0;
    for (const char *component = orders[k].stored; *component; component++) {
        long value = channel(format.type, colour, *component - '0',
            format.order == CL_sRGBA || format.order == CL_sBGRA);
        packed = is_packed(format.type) ? packed | value : value;
        memcpy(pixel, &packed, bytes);
        pixel += is_packed(format.type) ? 0 : bytes;
    }
}
