// Buffers and images. Both are bytes in a storage, which a sub-buffer, or an image that is made
// from a buffer, shares with its parent.
#pragma once

#include "context.h"

typedef struct storage storage;

typedef struct mapping {
    char *pointer;
    size_t start, size[3];
    bool writes, mirrored;
    struct mapping *next;
} mapping;

struct memory {
    object base;
    cl_uint type;
    cl_mem_flags flags;
    size_t size;
    char *host_pointer;  // under CL_MEM_USE_HOST_PTR
    cl_mem parent;  // held
    storage *storage;
    size_t offset;  // in the storage
    bool in_svm;
    cl_ulong properties[3];
    size_t property_count;
    mapping *mappings;

    // Of an image, as kernels see it: an array's layers are its depth.
    cl_image_format format;
    size_t pixel, sides[3], row, slice;
    struct texture *textures;
};

struct sampler {
    object base;
    cl_uint normalized, addressing, filter;
    cl_ulong properties[7];
    size_t property_count;
};

static inline bool is_image(cl_mem memory) { return memory->type != CL_MEM_OBJECT_BUFFER; }

static inline bool is_image_type(cl_uint type)
{
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

static inline bool has_slices(cl_uint type)
{
    return type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY
        || type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

static inline bool is_within(size_t start, size_t bytes, size_t size)
{
    return bytes <= size && start <= size - bytes;
}

// memory.c. These need the lock.
cl_int check_flags(cl_mem_flags, const void *host_pointer);
cl_int inherit_flags(cl_mem_flags *, cl_mem parent);
cl_mem make_memory(
    cl_context, cl_uint type, cl_mem_flags, size_t size, void *host_pointer, cl_int *error);
cl_mem make_view(
    cl_mem parent, cl_uint type, cl_mem_flags, size_t offset, size_t size, cl_int *error);
cl_mem initialize(
    cl_mem, box contents, cl_int *error);  // `to` is filled in; releases it on failure
bool fits_a_device(cl_context, size_t size);
cl_int check_host_access(cl_mem, bool reads, bool writes);

// storage.c. All but the last two need the lock, which allocating may release meanwhile.
storage *make_storage(cl_context, size_t size, void *host_pointer);
void expose(storage *);
void lend(storage *, cl_device_id, void *address);  // memory that is not ours to free
char *reserve(cl_mem, cl_device_id);  // its address there, or NULL
char *reserve_unfilled(cl_mem, cl_device_id);
char *mirror(
    cl_mem, cl_device_id, size_t mapped);  // where the host sees it while that device has it mapped
void *allocate(cl_device_id, size_t bytes, memory_kind, bool zeroed);
bool is_pinned(cl_context, const void *pointer);
void free_storage(storage *);
// Brings some bytes up to date on a device, from wherever they were last written.
cl_int make_current(cl_mem, cl_device_id, size_t start, size_t bytes, bool writes);
void note_write(cl_mem);
size_t version_of(cl_mem);  // changes with each `note_write`; 0 if others may write it unseen

// textures.c. An image that gets no texture is filtered by the kernel's own code.
void bind_texture(cl_mem, cl_device_id, const launch *, size_t position);
cl_int fill_texture(cl_mem, cl_device_id, void *stream, const void *argument);
void free_textures(cl_mem);

// svm.c
size_t svm_around(cl_context, size_t *address);  // its size, or 0; moves the address to its start
bool is_svm(cl_context, const void *pointer);

// image.c
cl_int image_box(cl_mem, const size_t *origin, const size_t *region, size_t *start, size_t size[3]);
cl2cuda_pixels image_argument(cl_mem, void *address);

// sampler.c
cl_uint sampler_argument(cl_sampler);

// interop.c
cl_device_id device_of_pointer(cl_context, cl_ulong address);  // or NULL
void borrow(cl_mem, cl_device_id, cl_ulong address);

// formats.c
cl_int check_format(const cl_image_format *);
void encode_pixel(unsigned char pixel[16], cl_image_format, const void *colour);

// From its first byte to its last.
static inline size_t span_of(const size_t size[3], size_t row, size_t slice)
{
    return (size[2] - 1) * slice + (size[1] - 1) * row + size[0];
}
