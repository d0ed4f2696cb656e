// Linear filtering, which on a GPU goes through textures.

#include "harness.h"

static const char *const middle = "kernel void k(global int *x, image2d_t image, sampler_t s) {"
                                  " *x = round(read_imagef(image, s, (float2)(1, 1)).x); }";

static cl_mem floats(size_t width, cl_mem parent)
{
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D,
        .image_width = width,
        .image_height = 2,
        .buffer = parent};
    return clCreateImage(context, 0, &(cl_image_format){CL_R, CL_FLOAT}, &desc, NULL, NULL);
}

static cl_kernel filter(cl_mem x, cl_mem image, cl_sampler *sampler)
{
    cl_kernel kernel = kernel_of(middle, NULL);
    *sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR, NULL);
    SET(kernel, 0, x);
    SET(kernel, 1, image);
    SET(kernel, 2, *sampler);
    return kernel;
}

// Texture units read rows of 8 floats in place, and rows of 3 from a copy.
TEST(a_filtered_image_shows_each_kind_of_write)
{
    for (size_t width = 3; width <= 8; width += 5) {
        cl_sampler sampler;
        cl_mem x = ints(1, NULL), buffer = ints(16, NULL), image = floats(width, buffer);
        cl_kernel kernel = filter(x, image, &sampler);
        cl_kernel writer = kernel_of("kernel void k(global float *p) { *p = 40; }", NULL);
        run(kernel, 1), run(kernel, 1);
        CHECK(int_at(x, 0) == 0);
        OK(clEnqueueFillImage(
            queue, image, (float[4]){8}, SIZES(0, 0, 0), SIZES(2, 2, 1), NO_EVENTS));
        run(kernel, 1);
        CHECK(int_at(x, 0) == 8);
        SET(writer, 0, buffer);
        run(writer, 1), run(kernel, 1);
        CHECK(int_at(x, 0) == 16);
        float *mapped =
            clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 8, NO_EVENTS, NULL);
        mapped[1] = 48;
        OK(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
        run(kernel, 1);
        CHECK(int_at(x, 0) == 26);
        clReleaseMemObject(x), clReleaseMemObject(image), clReleaseMemObject(buffer);
        clReleaseSampler(sampler), clReleaseKernel(kernel), clReleaseKernel(writer);
    }
}

TEST(a_filtered_image_may_be_released_before_its_launch_runs)
{
    cl_sampler sampler;
    cl_mem x = ints(1, NULL), image = floats(3, NULL);
    cl_kernel kernel = filter(x, image, &sampler);
    cl_event gate = clCreateUserEvent(context, NULL);
    OK(clEnqueueFillImage(
        queue, image, (float[4]){8}, SIZES(0, 0, 0), SIZES(2, 1, 1), 1, &gate, NULL));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
    clReleaseMemObject(image), clReleaseSampler(sampler), clReleaseKernel(kernel);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(int_at(x, 0) == 4);
    clReleaseMemObject(x), clReleaseEvent(gate);
}
