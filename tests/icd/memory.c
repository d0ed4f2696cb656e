// Buffers, images, maps and shared virtual memory.

#include "harness.h"

TEST(rectangles_and_fills_touch_only_their_bytes)
{
    int host[4][5][6] = {0}, back[2][2][3];
    cl_mem x = ints(4 * 5 * 6, NULL), y = ints(64, NULL);
    for (int k = 0; k < 4 * 5 * 6; k++)
        host[k / 30][k / 6 % 5][k % 6] = k;
    OK(clEnqueueWriteBufferRect(queue, x, CL_FALSE, SIZES(4, 1, 1), SIZES(8, 2, 0), SIZES(12, 2, 2),
        24, 120, 24, 120, host, NO_EVENTS));
    OK(clEnqueueCopyBufferRect(
        queue, x, y, SIZES(4, 1, 1), SIZES(0, 0, 0), SIZES(12, 2, 2), 24, 120, 0, 0, NO_EVENTS));
    OK(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof back, back, NO_EVENTS));
    CHECK(back[0][0][0] == 14 && back[0][1][2] == 22 && back[1][1][2] == 52);
    CHECK(int_at(x, 36) == 0 && int_at(x, 37) == 14 && int_at(x, 40) == 0);

    OK(clEnqueueFillBuffer(queue, y, (int[]){1, 2, 3, 4}, 16, 64, 16 * 7, NO_EVENTS));
    OK(clEnqueueFillBuffer(queue, y, (int[]){-2}, 4, 0, 8, NO_EVENTS));
    CHECK(int_at(y, 1) == -2 && int_at(y, 2) == 16 && int_at(y, 16) == 1 && int_at(y, 43) == 4
        && int_at(y, 44) == 0);

    OK(clEnqueueCopyBufferRect(
        queue, x, x, SIZES(0, 0, 0), SIZES(12, 0, 0), SIZES(12, 5, 1), 24, 0, 24, 0, NO_EVENTS));
    GIVES(CL_MEM_COPY_OVERLAP,
        clEnqueueCopyBufferRect(queue, x, x, SIZES(0, 0, 0), SIZES(16, 0, 0), SIZES(12, 5, 1), 24,
            0, 24, 0, NO_EVENTS));
    GIVES(
        CL_INVALID_VALUE, clEnqueueReadBuffer(queue, y, CL_TRUE, SIZE_MAX - 1, 4, back, NO_EVENTS));
    GIVES(CL_INVALID_VALUE,
        clEnqueueReadBufferRect(queue, y, CL_TRUE, SIZES(0, 1ull << 62, 0), SIZES(0, 0, 0),
            SIZES(4, 1, 1), 0, 0, 0, 0, back, NO_EVENTS));
    clReleaseMemObject(x), clReleaseMemObject(y);
}

TEST(the_application_s_own_memory_serves_however_it_is_aligned)
{
    static _Alignas(128) int room[1 + 64];
    cl_mem x = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 256, room + 1, NULL);
    cl_mem half =
        clCreateSubBuffer(x, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 128}, NULL);
    room[1] = 5;  // many programs fill it only now
    cl_kernel kernel = kernel_of("kernel void k(global int16 *all, global int16 *half_) { all[2] = "
                                 "all[0] + 1; half_[1] = half_[0] * 2; }",
        NULL);
    SET(kernel, 0, x);
    SET(kernel, 1, half);
    run(kernel, 1);
    int *mapped = clEnqueueMapBuffer(
        queue, half, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 64, 8, NO_EVENTS, NULL);
    CHECK(mapped == room + 49 && mapped[0] == 12 && mapped[1] == 2);
    mapped[1] = 7;
    OK(clEnqueueUnmapMemObject(queue, half, mapped, NO_EVENTS));
    GIVES(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, half, mapped, NO_EVENTS));
    CHECK(int_at(x, 49) == 7);
    clReleaseMemObject(x), clReleaseMemObject(half), clReleaseKernel(kernel);
}

TEST(images_are_filled_mapped_copied_and_sampled)
{
    cl_image_format format = {CL_BGRA, CL_UNORM_INT8};
    cl_mem layers = clCreateImage(context, 0, &format,
        &(cl_image_desc){
            .image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY, .image_width = 5, .image_array_size = 3},
        NULL, NULL);
    cl_mem flat = clCreateImage(context, 0, &format,
        &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4},
        NULL, NULL);
    OK(clEnqueueFillImage(
        queue, layers, (float[]){1, 0.5f, -3, 0.2f}, SIZES(1, 1, 0), SIZES(3, 2, 1), NO_EVENTS));
    OK(clEnqueueCopyImage(
        queue, layers, flat, SIZES(0, 0, 0), SIZES(0, 1, 0), SIZES(4, 3, 1), NO_EVENTS));
    size_t row;
    unsigned char *pixels = clEnqueueMapImage(queue, flat, CL_TRUE, CL_MAP_READ, SIZES(0, 1, 0),
        SIZES(4, 3, 1), &row, NULL, NO_EVENTS, NULL);
    CHECK(!memcmp(pixels + 2 * row, "\0\0\0\0\0\x80\xff\x33", 8) && !pixels[6]);
    OK(clEnqueueUnmapMemObject(queue, flat, pixels, NO_EVENTS));

    cl_sampler sampler = clCreateSamplerWithProperties(
        context, (cl_sampler_properties[]){CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_REPEAT, 0}, NULL);
    cl_kernel kernel = kernel_of("kernel void k(global int *x, image2d_t image, sampler_t s) { *x "
                                 "= 255 * read_imagef(image, s, (float2)(1.9f, -0.1f)).x; }",
        NULL);
    cl_mem x = ints(1, NULL);
    SET(kernel, 0, x);
    GIVES(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 1, sizeof layers, &layers));
    SET(kernel, 1, flat);
    SET(kernel, 2, sampler);
    run(kernel, 1);
    CHECK(int_at(x, 0) == 255);
    clReleaseMemObject(x), clReleaseMemObject(flat), clReleaseMemObject(layers),
        clReleaseSampler(sampler), clReleaseKernel(kernel);
}

TEST(a_fill_s_colour_is_the_pixel_that_a_kernel_writes)
{
    cl_image_format formats[200];
    cl_uint count;
    OK(clGetSupportedImageFormats(
        context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE1D, 200, formats, &count));
    cl_kernel kernel = kernel_of(
        "kernel void k(write_only image1d_t image, int kind, float4 c) {"
        " if (kind == 0) write_imagef(image, 1, c); else if (kind == 1) write_imagei(image, 1, "
        "as_int4(c)); else write_imageui(image, 1, as_uint4(c)); }",
        "-cl-opt-disable");
    for (cl_uint k = 0; k < count; k++) {
        cl_uint type = formats[k].image_channel_data_type;
        int kind = type < CL_SIGNED_INT8 || type > CL_UNSIGNED_INT32 ? 0
            : type <= CL_SIGNED_INT32                                ? 1
                                                                     : 2;
        cl_float4 colour = {{0.3f, -0.71f, 70000, 2e-6f}};
        if (kind)
            memcpy(&colour, (int[]){100, -200, 70000, -3}, sizeof colour);
        cl_mem image = clCreateImage(context, 0, &formats[k],
            &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 2}, NULL, NULL);
        char both[32];
        size_t pixel;
        OK(clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL));
        OK(clEnqueueFillImage(queue, image, &colour, SIZES(0, 0, 0), SIZES(1, 1, 1), NO_EVENTS));
        SET(kernel, 0, image);
        SET(kernel, 1, kind);
        SET(kernel, 2, colour);
        run(kernel, 1);
        OK(clEnqueueReadImage(
            queue, image, CL_TRUE, SIZES(0, 0, 0), SIZES(2, 1, 1), 0, 0, both, NO_EVENTS));
        GIVES(0,
            memcmp(both, both + pixel, pixel)
                ? (cl_int)(formats[k].image_channel_order << 16 | type)
                : 0);
        clReleaseMemObject(image);
    }
    clReleaseKernel(kernel);
}

TEST(pointers_in_shared_virtual_memory_mean_the_same_to_a_kernel)
{
    struct node {
        struct node *next;
        long value;
    } *nodes = clSVMAlloc(context, CL_MEM_READ_WRITE, 3 * sizeof *nodes, 0);
    OK(clEnqueueSVMMemFill(queue, nodes, "", 1, 3 * sizeof *nodes, NO_EVENTS));
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, nodes, 3 * sizeof *nodes, NO_EVENTS));
    nodes[2] = (struct node){&nodes[0], 30}, nodes[0] = (struct node){&nodes[1], 12};
    OK(clEnqueueSVMUnmap(queue, nodes, NO_EVENTS));
    cl_kernel kernel = kernel_of("struct node { global struct node *next; long value; };"
                                 "kernel void k(global struct node *n) { for (; n->next; n = "
                                 "n->next) n->next->value += n->value; }",
        "-cl-std=CL3.0");
    OK(clSetKernelArgSVMPointer(kernel, 0, &nodes[2]));
    run(kernel, 1);
    cl_mem view = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 3 * sizeof *nodes, nodes, NULL);
    CHECK(int_at(view, 6) == 42);
    OK(clReleaseMemObject(view));
    OK(clEnqueueSVMFree(queue, 1, (void *[]){nodes}, NULL, NULL, NO_EVENTS));
    OK(clFinish(queue));
    clReleaseKernel(kernel);
}

TEST(devices_unmap_what_another_has_mapped)
{
    cl_device_id devices[32];
    size_t bytes;
    OK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, &bytes));
    cl_command_queue both[] = {queue,
        clCreateCommandQueueWithProperties(
            context, devices[bytes / sizeof *devices - 1], NULL, NULL)};
    cl_mem x = ints(1, (int[]){1});
    for (int k = 0; k < 2; k++) {
        int *mapped = clEnqueueMapBuffer(
            both[k], x, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 4, NO_EVENTS, NULL);
        *mapped *= 7;
        OK(clEnqueueUnmapMemObject(both[!k], x, mapped, NO_EVENTS));
        OK(clFinish(both[!k]));
    }
    CHECK(int_at(x, 0) == 49);
}

TEST(devices_write_the_parts_of_one_buffer_side_by_side)
{
    cl_device_id devices[32];
    size_t bytes;
    OK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, &bytes));
    int count = (int)(bytes / sizeof *devices);
    cl_kernel kernel = kernel_of(appending, NULL);
    cl_mem all = ints(32 * 32, (int[32 * 32]){[32] = 7});
    cl_event parts[32], last = NULL;
    for (int k = 0; k < count; k++) {
        cl_command_queue own = clCreateCommandQueueWithProperties(context, devices[k], NULL, NULL);
        cl_mem part = clCreateSubBuffer(
            all, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128 * (size_t)k, 128}, NULL);
        append_digit(own, kernel, part, k + 1, 0, NULL, &parts[k]);
        clReleaseMemObject(part), clReleaseCommandQueue(own);
    }
    for (int k = 0; k < count; k++) {
        cl_command_queue own = clCreateCommandQueueWithProperties(context, devices[k], NULL, NULL);
        cl_event before = last;
        append_digit(
            own, kernel, all, 5, before ? 1 : (cl_uint)count, before ? &before : parts, &last);
        clReleaseCommandQueue(own);
    }
    OK(clWaitForEvents(1, &last));
    CHECK(int_at(all, 0) == (count == 1 ? 15 : count == 2 ? 155 : 1555));
    CHECK(int_at(all, 32) == (count > 1 ? 72 : 7) && int_at(all, 64) == (count > 2 ? 3 : 0));
}
