#ifndef CL2CUDA_IMAGES
#define CL2CUDA_IMAGES
// Images are pixels in linear memory. Orders and types have the values of OpenCL's host API.

typedef struct {
    void *data;
    uint64_t row_pitch, slice_pitch;
    int32_t width, height, depth, order, type;
    uint32_t texture;
} cl2cuda_pixels;

// 0 for a format that kernels do not know.
static inline size_t cl2cuda_pixel_bytes(size_t order, size_t type)
{
    // From CL_R to CL_ABGR, and from CL_SNORM_INT8 to CL_FLOAT. CL_RGB is packed into one number.
    static const unsigned char channels[] = {
        1, 1, 2, 2, 1, 4, 4, 4, 1, 1, 0, 0, 0, 0, 0, 0, 0, 4, 4, 4};
    static const unsigned char bytes[] = {1, 2, 1, 2, 2, 2, 4, 1, 2, 4, 1, 2, 4, 2, 4};
    order -= 0x10B0, type -= 0x10D0;
    return order < sizeof channels && type < sizeof bytes ? (size_t)channels[order] * bytes[type]
                                                          : 0;
}

// Returns 0, or why kernels would misread this cl_image.
static inline int cl2cuda_check_image(const void *given)
{
    cl2cuda_pixels image;
    if (!given)
        return CL2CUDA_NULL_POINTER;
    memcpy(&image, given, sizeof image);
    size_t pixel = cl2cuda_pixel_bytes((size_t)image.order, (size_t)image.type);
    size_t row = image.height > 1 ? image.row_pitch : 0,
           slice = image.depth > 1 ? image.slice_pitch : 0;
    if (!pixel || image.width < 1 || row > UINT32_MAX)
        return CL2CUDA_INVALID_IMAGE;
    return ((size_t)image.data | row | slice) % pixel ? CL2CUDA_MISALIGNED : CL2CUDA_SUCCESS;
}

static inline int cl2cuda_check_images(const cl2cuda_kernel *kernel, const cl2cuda_argument *given)
{
    int result = 0;
    for (size_t k = 0; !result && k < kernel->parameter_count; k++)
        if (kernel->parameters[k].kind == CL2CUDA_IMAGE)
            result = cl2cuda_check_image(given[k].value);
    return result;
}
#endif
