#ifndef CL2CUDA_TEXTURE_RULES
#define CL2CUDA_TEXTURE_RULES
// Linear filtering by a GPU's texture units. transpile/launch/textures.py has the same rules in
// Python, and the reason for each number.

enum {
    CL2CUDA_SAMPLER_SHIFT = 16,
    CL2CUDA_SAMPLER_BITS = 0x3F,  // from here on, the fields of a parameter's `filter`
    CL2CUDA_LAYERED = 0x40,
    CL2CUDA_VOLUME = 0x80,
    CL2CUDA_FIRST_SAMPLER = 0x100
};

typedef struct {
    unsigned int sampler, address_mode;  // OpenCL's bits, and CUDA's number
    unsigned int channels, channel_bytes;
    int normalized, srgb, is_float, is_signed, layered;
    int copied;  // it reads a CUDA array, and not the pixels where they are
    size_t pitch, rows, depth;  // `rows` lie between two slices, and a flat one has no depth
} cl2cuda_texture;

// The first linear sampler that the image at a position may be read with, or 0.
static inline unsigned int cl2cuda_linear_sampler(
    const cl2cuda_kernel *kernel, const cl2cuda_argument *arguments, size_t position)
{
    const unsigned int filter = kernel->parameters[position].filter, linear = 0x20;
    unsigned int sampler = filter & CL2CUDA_SAMPLER_BITS, bit = CL2CUDA_FIRST_SAMPLER;
    for (size_t k = 0; k < kernel->parameter_count && !(sampler & linear); k++) {
        if (kernel->parameters[k].kind != CL2CUDA_SAMPLER)
            continue;
        if (filter & bit)
            memcpy(&sampler, arguments[k].value, sizeof sampler);
        bit <<= 1;
    }
    return sampler & linear ? sampler & CL2CUDA_SAMPLER_BITS : 0;
}

// Whether the argument at a position is an image that is to have a texture, and which.
static inline int cl2cuda_texture_of(cl2cuda_texture *texture, const cl2cuda_kernel *kernel,
    const cl2cuda_argument *arguments, size_t position)
{
    static const unsigned char modes[] = {1, 1, 3, 0, 2, 1, 1, 1};  // from CLK_ADDRESS_NONE on
    const unsigned int filter = kernel->parameters[position].filter;
    memset(texture, 0, sizeof *texture);
    if (!filter || !(texture->sampler = cl2cuda_linear_sampler(kernel, arguments, position)))
        return 0;
    cl2cuda_pixels image;
    memcpy(&image, arguments[position].value, sizeof image);
    const size_t pixel = cl2cuda_pixel_bytes((size_t)image.order, (size_t)image.type),
                 width = (size_t)image.width, height = (size_t)image.height;
    const int type = image.type - 0x10D0, flat = !(filter & (CL2CUDA_LAYERED | CL2CUDA_VOLUME));
    texture->address_mode = modes[texture->sampler >> 1 & 7];
    texture->normalized = (texture->sampler & 1) != 0;
    texture->channel_bytes = (unsigned int)cl2cuda_pixel_bytes(0x10B0, (size_t)image.type);
    texture->channels = (unsigned int)cl2cuda_pixel_bytes((size_t)image.order, 0x10D0);
    texture->srgb = image.order == 0x10C1 || image.order == 0x10C2;
    texture->is_signed = type <= 1;  // the CL_SNORM types, which the CL_UNORM types follow
    texture->is_float = type >= 13;
    texture->layered = (filter & CL2CUDA_LAYERED) != 0;
    texture->depth = flat ? 0 : (size_t)image.depth;
    const int sliced = texture->depth > 1;
    texture->pitch = height > 1 ? image.row_pitch
        : sliced                ? image.slice_pitch
                                : (width * pixel + 31) / 32 * 32;
    if (!texture->pitch || texture->pitch < width * pixel
        || (sliced && image.slice_pitch % texture->pitch))
        return 0;
    texture->rows = sliced ? image.slice_pitch / texture->pitch : height;
    texture->copied =
        !flat || (size_t)image.data % 512 || texture->pitch % 32 || texture->pitch >= 1 << 21;
    const size_t side = flat ? 65000 : texture->layered ? 32768 : 16384;
    return (type <= 3 || texture->is_float) && width <= side && height - 1 < side
        && texture->rows >= height
        && (flat || texture->depth - 1 < (texture->layered ? 2048 : side))
        && !(texture->copied && width * height * pixel * (flat ? 1 : texture->depth) > 1u << 31);
}

// Gives a cl_image the texture for a sampler.
static inline void cl2cuda_mark_texture(void *given, unsigned int sampler, uint32_t texture)
{
    cl2cuda_pixels image;
    memcpy(&image, given, sizeof image);
    image.order |= (int32_t)(sampler << CL2CUDA_SAMPLER_SHIFT);
    image.texture = texture;
    memcpy(given, &image, sizeof image);
}
#endif
