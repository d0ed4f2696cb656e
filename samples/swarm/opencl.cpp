// The host program before the port. Run it in this folder, where it finds the kernels:
//     c++ opencl.cpp -lOpenCL -o swarm-opencl && ./swarm-opencl

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

using int2 = cl_int2;
using uint = cl_uint;

#include "show.hpp"
#include "swarm.h"

static void check(cl_int result)
{
    if (result != CL_SUCCESS) {
        std::cerr << "swarm: OpenCL error " << result << '\n';
        std::exit(1);
    }
}

static cl_kernel build(cl_context context, const char *path, const char *name)
{
    std::ifstream file(path);
    std::string text(std::istreambuf_iterator<char>(file), {});
    const char *source = text.c_str();
    cl_int result;
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, &result);
    check(result);
    check(clBuildProgram(program, 0, nullptr, "-I .", nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, name, &result);
    check(result);
    clReleaseProgram(program);
    return kernel;
}

static cl_mem zeros(cl_context context, size_t bytes)
{
    std::vector<char> nothing(bytes);
    cl_int result;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, nothing.data(), &result);
    check(result);
    return buffer;
}

int main()
{
    const size_t count = 100000, workers = 8192, group = 256;
    const World world = {{{65536, 49152}}, {{64, 12}}, 6};
    std::vector<uint32_t> counts(world.cells.x * world.cells.y);
    const size_t counts_bytes = counts.size() * sizeof counts[0];
    uint64_t energy[2];

    cl_platform_id platform;
    cl_device_id device;
    cl_int result;
    check(clGetPlatformIDs(1, &platform, nullptr));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &result);
    check(result);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &result);
    check(result);
    cl_kernel spray = build(context, "motion.cl", "spray");
    cl_kernel advance = build(context, "motion.cl", "advance");
    cl_kernel density = build(context, "census.cl", "density");
    cl_kernel measure = build(context, "census.cl", "energy");

    cl_mem particles = zeros(context, count * sizeof(Particle));
    cl_mem device_counts = zeros(context, counts_bytes);
    cl_mem device_energy = zeros(context, sizeof energy);

    for (cl_kernel kernel : {spray, advance}) {
        check(clSetKernelArg(kernel, 0, sizeof particles, &particles));
        check(clSetKernelArg(kernel, 1, sizeof world, &world));
    }
    check(clEnqueueNDRangeKernel(queue, spray, 1, nullptr, &count, nullptr, 0, nullptr, nullptr));
    for (int step = 0; step < 180; step++)
        check(clEnqueueNDRangeKernel(queue, advance, 1, nullptr, &count, nullptr, 0, nullptr, nullptr));

    const cl_uint count32 = count;
    check(clSetKernelArg(density, 0, sizeof particles, &particles));
    check(clSetKernelArg(density, 1, sizeof count32, &count32));
    check(clSetKernelArg(density, 2, sizeof world, &world));
    check(clSetKernelArg(density, 3, sizeof device_counts, &device_counts));
    check(clSetKernelArg(density, 4, counts_bytes, nullptr));
    check(clEnqueueNDRangeKernel(queue, density, 1, nullptr, &workers, &group, 0, nullptr, nullptr));

    check(clSetKernelArg(measure, 0, sizeof particles, &particles));
    check(clSetKernelArg(measure, 1, sizeof device_energy, &device_energy));
    check(clEnqueueNDRangeKernel(queue, measure, 1, nullptr, &count, nullptr, 0, nullptr, nullptr));

    check(clEnqueueReadBuffer(queue, device_counts, CL_TRUE, 0, counts_bytes, counts.data(), 0, nullptr, nullptr));
    check(clEnqueueReadBuffer(queue, device_energy, CL_TRUE, 0, sizeof energy, energy, 0, nullptr, nullptr));
    show(counts, world.cells.x, energy);

    for (cl_mem buffer : {particles, device_counts, device_energy})
        clReleaseMemObject(buffer);
    for (cl_kernel kernel : {spray, advance, density, measure})
        clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
