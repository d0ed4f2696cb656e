// Images: making, querying, copying and filling them.

#include "transfer.h"

static bool is_array(cl_uint type)
{
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static bool has_rows(cl_uint type)
{
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

cl2cuda_pixels image_argument(cl_mem image, void *address)
{
    return (cl2cuda_pixels){address, image->row, image->slice, (int32_t)image->sides[0],
        (int32_t)image->sides[1], (int32_t)image->sides[2], (int32_t)image->format.order,
        (int32_t)image->format.type, 0};
}

// From an origin and a region in pixels to bytes. The API has a 1D array's layers along y.
cl_int image_box(
    cl_mem image, const size_t *origin, const size_t *region, size_t *start, size_t size[3])
{
    if (!origin || !region)
        return CL_INVALID_VALUE;
    const size_t steps[] = {image->pixel, image->row, image->slice};
    *start = 0;
    for (int d = 0; d < 3; d++) {
        int given = d && image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 3 - d : d;
        if (!region[given] || !is_within(origin[given], region[given], image->sides[d]))
            return CL_INVALID_VALUE;
        *start += origin[given] * steps[d];
        size[d] = region[given];
    }
    size[0] *= image->pixel;
    return CL_SUCCESS;
}

// A pitch of zero is the tightest.
static bool set_pitches(pitched *host, cl_uint type, const size_t size[3], size_t row, size_t slice)
{
    host->row = row ? row : size[0];
    if (!host->row || host->row < size[0] || host->row > SIZE_MAX / 2 / size[1])
        return false;
    host->slice = slice && has_slices(type) ? slice : host->row * size[1];
    return host->slice >= host->row * size[1] && host->slice <= SIZE_MAX / 2 / size[2];
}

static cl_int check_sides(cl_uint type, const size_t sides[3])
{
    size_t most = type == CL_MEM_OBJECT_IMAGE3D ? IMAGE_SIDE_3D
        : type == CL_MEM_OBJECT_IMAGE1D_BUFFER  ? IMAGE_BUFFER_PIXELS
                                                : IMAGE_SIDE;
    if (!sides[0] || !sides[1] || !sides[2])
        return CL_INVALID_IMAGE_DESCRIPTOR;
    return sides[0] > most || sides[1] > most || sides[2] > (is_array(type) ? IMAGE_LAYERS : most)
        ? CL_INVALID_IMAGE_SIZE
        : CL_SUCCESS;
}

static cl_mem over_parent(const cl_image_desc *desc, cl_mem_flags flags, pitched layout,
    const size_t size[3], cl_context context, cl_int *error)
{
    cl_mem parent = desc->parent;
    bool may_have_one =
        desc->type == CL_MEM_OBJECT_IMAGE1D_BUFFER || desc->type == CL_MEM_OBJECT_IMAGE2D;
    if (!may_have_one || !is(parent, MEMORY) || is_image(parent) || parent->base.context != context)
        return refuse(error, CL_INVALID_IMAGE_DESCRIPTOR);
    if (inherit_flags(&flags, parent))
        return refuse(error, CL_INVALID_VALUE);
    if (span_of(size, layout.row, layout.slice) > parent->size)
        return refuse(error, CL_INVALID_IMAGE_SIZE);
    return make_view(parent, desc->type, flags, 0, cl2cuda_min(layout.slice, parent->size), error);
}

API cl_mem clCreateImageWithProperties(cl_context context, const cl_ulong *properties,
    cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *desc,
    void *host_pointer, cl_int *error)
{
    LOCKED;
    if (!is(context, CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    if (properties && properties[0])
        return refuse(error, CL_INVALID_PROPERTY);
    cl_int code = check_flags(flags, host_pointer);
    if (code || (code = check_format(format)))
        return refuse(error, code);
    if (!desc || !is_image_type(desc->type) || desc->mip_levels || desc->samples
        || (desc->type == CL_MEM_OBJECT_IMAGE1D_BUFFER && !desc->parent))
        return refuse(error, CL_INVALID_IMAGE_DESCRIPTOR);
    cl_uint type = desc->type;
    const size_t pixel = cl2cuda_pixel_bytes(format->order, format->type);
    const size_t sides[] = {desc->width, has_rows(type) ? desc->height : 1,
        is_array(type)                      ? desc->array_size
            : type == CL_MEM_OBJECT_IMAGE3D ? desc->depth
                                            : 1};
    const size_t size[] = {sides[0] * pixel, sides[1], sides[2]};
    if (!pixel || (code = check_sides(type, sides)))
        return refuse(error, pixel ? code : CL_IMAGE_FORMAT_NOT_SUPPORTED);

    pitched given = {host_pointer, 0, 0}, own;
    bool has_pitches = host_pointer || desc->parent;
    if ((!has_pitches && (desc->row_pitch || desc->slice_pitch))
        || !set_pitches(&given, type, size, desc->row_pitch, desc->slice_pitch) || given.row % pixel
        || given.slice % given.row || given.row > UINT32_MAX)
        return refuse(error, CL_INVALID_IMAGE_DESCRIPTOR);
    own = flags & CL_MEM_COPY_HOST_PTR ? (pitched){NULL, size[0], size[0] * size[1]} : given;
    if (!fits_a_device(context, own.slice * size[2]))
        return refuse(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);

    // The application's memory may end with the last pixel.
    cl_mem image = desc->parent
        ? over_parent(desc, flags, own, size, context, error)
        : make_memory(context, type, flags, span_of(size, own.row, own.slice), host_pointer, error);
    if (!image)
        return NULL;
    image->format = *format, image->pixel = pixel, image->row = own.row, image->slice = own.slice;
    image->property_count = properties != NULL;
    memcpy(image->sides, sides, sizeof sides);
    return desc->parent
        ? image
        : initialize(image, (box){.from = given, .size = {size[0], size[1], size[2]}}, error);
}

API cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
    const cl_image_desc *desc, void *host_pointer, cl_int *error)
{
    return clCreateImageWithProperties(context, NULL, flags, format, desc, host_pointer, error);
}

static cl_mem create_the_old_way(cl_context context, cl_mem_flags flags,
    const cl_image_format *format, cl_image_desc desc, void *host_pointer, cl_int *error)
{
    cl_int code;
    cl_mem image = clCreateImage(context, flags, format, &desc, host_pointer, &code);
    return give(image, error, code == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : code);
}

API cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
    size_t width, size_t height, size_t row, void *host_pointer, cl_int *error)
{
    cl_image_desc desc = {
        .type = CL_MEM_OBJECT_IMAGE2D, .width = width, .height = height, .row_pitch = row};
    return create_the_old_way(context, flags, format, desc, host_pointer, error);
}

API cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
    size_t width, size_t height, size_t depth, size_t row, size_t slice, void *host_pointer,
    cl_int *error)
{
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row, slice, 0, 0, NULL};
    return create_the_old_way(context, flags, format, desc, host_pointer, error);
}

API cl_int clGetImageInfo(cl_mem image, QUERY)
{
    LOCKED;
    if (!is(image, MEMORY) || !is_image(image))
        return CL_INVALID_MEM_OBJECT;
    switch (name) {
        ROW(CL_IMAGE_FORMAT, cl_image_format, image->format);
        ROW(CL_IMAGE_ELEMENT_SIZE, size_t, image->pixel);
        ROW(CL_IMAGE_ROW_PITCH, size_t, image->row);
        ROW(CL_IMAGE_SLICE_PITCH, size_t, has_slices(image->type) ? image->slice : 0);
        ROW(CL_IMAGE_WIDTH, size_t, image->sides[0]);
        ROW(CL_IMAGE_HEIGHT, size_t, has_rows(image->type) ? image->sides[1] : 0);
        ROW(CL_IMAGE_DEPTH, size_t, image->type == CL_MEM_OBJECT_IMAGE3D ? image->sides[2] : 0);
        ROW(CL_IMAGE_ARRAY_SIZE, size_t, is_array(image->type) ? image->sides[2] : 0);
        ROW(CL_IMAGE_BUFFER, cl_mem, image->parent);
        ROW(CL_IMAGE_NUM_MIP_LEVELS, cl_uint, 0);
        ROW(CL_IMAGE_NUM_SAMPLES, cl_uint, 0);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int pixels(operand *side, cl_command_queue queue, cl_mem image, const size_t *origin,
    const size_t *region, size_t size[3])
{
    cl_int code = check_operand(queue, image, true);
    if (code)
        return code;
    *side = (operand){image, 0, {NULL, image->row, image->slice}};
    return image_box(image, origin, region, &side->start, size);
}

static cl_int with_host(cl_command_queue queue, cl_uint type, cl_mem image, cl_bool blocking,
    const size_t *origin, const size_t *region, size_t row, size_t slice, const void *pointer,
    EVENTS)
{
    LOCKED;
    bool reads = type == CL_COMMAND_READ_IMAGE;
    operand own, host = on_host(pointer);
    size_t size[3];
    cl_int code = pixels(&own, queue, image, origin, region, size);
    if (code || (code = check_host_access(image, reads, !reads)))
        return code;
    if (!pointer || !set_pitches(&host.at, image->type, size, row, slice))
        return CL_INVALID_VALUE;
    draft made = draft_command(queue, type, wait_count, waits);
    return enqueue_copy(made, reads ? host : own, reads ? own : host, size, blocking, event);
}

API cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
    const size_t *origin, const size_t *region, size_t row, size_t slice, void *pointer, EVENTS)
{
    return with_host(queue, CL_COMMAND_READ_IMAGE, image, blocking, origin, region, row, slice,
        pointer, wait_count, waits, event);
}

API cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
    const size_t *origin, const size_t *region, size_t row, size_t slice, const void *pointer,
    EVENTS)
{
    return with_host(queue, CL_COMMAND_WRITE_IMAGE, image, blocking, origin, region, row, slice,
        pointer, wait_count, waits, event);
}

API cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem target,
    const size_t *source_origin, const size_t *target_origin, const size_t *region, EVENTS)
{
    LOCKED;
    operand from, to;
    size_t size[3], target_size[3];
    cl_int code = pixels(&from, queue, source, source_origin, region, size);
    if (code || (code = pixels(&to, queue, target, target_origin, region, target_size)))
        return code;
    if (source->format.order != target->format.order || source->format.type != target->format.type)
        return CL_IMAGE_FORMAT_MISMATCH;
    if (size[1] != target_size[1]) {  // the layers of a 1D array, and the rows of another image
        operand *layers = size[1] == 1 ? &from : &to;
        layers->at.row = layers->at.slice;
        size[1] = region[1], size[2] = 1;
    }
    if (overlap(from, to, size))
        return CL_MEM_COPY_OVERLAP;
    return enqueue_copy(draft_command(queue, CL_COMMAND_COPY_IMAGE, wait_count, waits), to, from,
        size, false, event);
}

static cl_int with_buffer(cl_command_queue queue, cl_uint type, cl_mem image, cl_mem buffer,
    const size_t *origin, const size_t *region, size_t offset, EVENTS)
{
    LOCKED;
    bool reads = type == CL_COMMAND_COPY_IMAGE_TO_BUFFER;
    operand own;
    size_t size[3];
    cl_int code = check_operand(queue, buffer, false);
    if (code || (code = pixels(&own, queue, image, origin, region, size)))
        return code;
    if (image->parent == buffer)
        return CL_INVALID_MEM_OBJECT;
    if (!is_within(offset, cl2cuda_volume(size), buffer->size))
        return CL_INVALID_VALUE;
    operand bytes = {buffer, offset, {NULL, size[0], size[0] * size[1]}};
    return enqueue_copy(draft_command(queue, type, wait_count, waits), reads ? bytes : own,
        reads ? own : bytes, size, false, event);
}

API cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
    const size_t *origin, const size_t *region, size_t offset, EVENTS)
{
    return with_buffer(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, image, buffer, origin, region,
        offset, wait_count, waits, event);
}

API cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
    size_t offset, const size_t *origin, const size_t *region, EVENTS)
{
    return with_buffer(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, image, buffer, origin, region,
        offset, wait_count, waits, event);
}

API cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
    const size_t *origin, const size_t *region, EVENTS)
{
    LOCKED;
    operand to;
    size_t size[3];
    unsigned char pixel[16];
    cl_int code = pixels(&to, queue, image, origin, region, size);
    if (code || !colour)
        return code ? code : CL_INVALID_VALUE;
    encode_pixel(pixel, image->format, colour);
    return enqueue_fill(draft_command(queue, CL_COMMAND_FILL_IMAGE, wait_count, waits), to, size,
        pixel, image->pixel, event);
}
