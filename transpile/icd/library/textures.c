// Texture objects for the images that a launch filters (see executor/textures.h).
//
// An image keeps its textures until it is destroyed, which is after the last command that uses it.
// One that cannot read the pixels where they are has a CUDA array, which a launch fills first if
// they may have changed.

#include "driver.h"
#include "memory.h"

enum { IN_ARRAY = 0, PITCHED = 3 };  // CUresourcetype
enum { MEMORY_ARRAY = 3, LINEAR = 1, NORMALIZED = 0x02, SRGB = 0x10 };

struct texture {
    cl_device_id device;
    unsigned int sampler;
    cl_ulong handle;
    void *array;
    size_t version;  // of the pixels in the array, or 0
    void *stream;  // that copied them
    struct texture *next;
};

// CUDA_RESOURCE_DESC, CUDA_TEXTURE_DESC and CUDA_ARRAY3D_DESCRIPTOR.
typedef struct {
    int kind;
    void *pixels;
    unsigned int format, channels;
    size_t width, height, pitch, reserved[12];
} resource;

typedef struct {
    unsigned int address_modes[3], filter, flags, reserved[21];
} sampling;

typedef struct {
    size_t width, height, depth;
    unsigned int format, channels, layered;
} array_shape;

static pthread_mutex_t lists = PTHREAD_MUTEX_INITIALIZER;  // guards every image's textures

static void destroy(struct texture *own)
{
    ON(own->device);
    if (own->handle)
        cuda.cuTexObjectDestroy(own->handle);
    if (own->array)
        cuda.cuArrayDestroy(own->array);
    free(own);
}

static bool make(struct texture *own, const cl2cuda_pixels *image, const cl2cuda_texture *wanted)
{
    ON(own->device);
    // CUarray_format has a first value for each kind of number, and the next is twice as wide.
    unsigned int format = wanted->is_float ? (unsigned int)(8 * wanted->channel_bytes)
                                           : (wanted->is_signed ? 7 : 0) + wanted->channel_bytes;
    size_t width = (size_t)image->width, height = (size_t)image->height;
    resource from = {
        PITCHED, image->data, format, wanted->channels, width, height, wanted->pitch, {0}};
    if (wanted->copied) {
        array_shape shape = {
            width, height, wanted->depth, format, wanted->channels, (unsigned int)wanted->layered};
        if (cuda.cuArray3DCreate_v2(&own->array, &shape))
            return false;
        from = (resource){.kind = IN_ARRAY, .pixels = own->array};
    }
    unsigned int mode = wanted->address_mode,
                 flags = (wanted->normalized ? NORMALIZED : 0) | (wanted->srgb ? SRGB : 0);
    sampling how = {{mode, mode, mode}, LINEAR, flags, {0}};
    return !cuda.cuTexObjectCreate(&own->handle, &from, &how, NULL) && own->handle <= UINT32_MAX;
}

static struct texture *find(cl_mem memory, cl_device_id device, unsigned int sampler)
{
    struct texture *each = memory->textures;
    while (each && !(each->device == device && each->sampler == sampler))
        each = each->next;
    return each;
}

void bind_texture(cl_mem memory, cl_device_id device, const launch *job, size_t position)
{
    cl2cuda_pixels image;
    cl2cuda_texture wanted;
    void *argument = (void *)job->arguments[position].value;
    memcpy(&image, argument, sizeof image);
    if (!cl2cuda_texture_of(&wanted, &job->signature->kernel, job->arguments, position))
        return;
    pthread_mutex_lock(&lists);
    struct texture *own = find(memory, device, wanted.sampler);
    if (!own && (own = calloc(1, sizeof *own))) {
        *own =
            (struct texture){.device = device, .sampler = wanted.sampler, .next = memory->textures};
        if (make(own, &image, &wanted))
            memory->textures = own;
        else  // the kernel computes what the texture would give
            destroy(own), own = NULL;
    }
    pthread_mutex_unlock(&lists);
    if (own)
        cl2cuda_mark_texture(argument, wanted.sampler, (uint32_t)own->handle);
}

cl_int fill_texture(cl_mem memory, cl_device_id device, void *stream, const void *argument)
{
    cl2cuda_pixels image;
    memcpy(&image, argument, sizeof image);
    pthread_mutex_lock(&lists);
    struct texture *own = find(memory, device, (unsigned int)image.order >> CL2CUDA_SAMPLER_SHIFT);
    size_t version = version_of(memory);
    int result = 0;
    if (own && own->array && !(version && own->version == version && own->stream == stream)) {
        ON(device);
        copy_3d whole = {side_of((pitched){image.data, memory->row, memory->slice}, 0),
            {.memory_type = MEMORY_ARRAY, .array = own->array},
            {memory->sides[0] * memory->pixel, memory->sides[1], memory->sides[2]}};
        result = cuda.cuMemcpy3DAsync_v2(&whole, stream);
        own->version = result ? 0 : version, own->stream = stream;
    }
    pthread_mutex_unlock(&lists);
    return checked(result);
}

void free_textures(cl_mem memory)
{
    for (struct texture *each = memory->textures, *next; each; each = next) {
        next = each->next;
        destroy(each);
    }
}
