// Renders a point cloud from the front, keeping the nearest point in each pixel.
//
// A pixel holds its depth in the high half of a ulong and the point's index in the low half, so
// one atom_min settles both. Of two points at the same depth, the earlier one wins.

#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define EMPTY ULONG_MAX
#define NO_POINT (-1)

// Floats that are not negative sort as their bits do.
ulong pack(float depth, uint index)
{
    return (ulong)as_uint(depth) << 32 | index;
}

// One work-item per point. The view is the square from -1 to 1, and z is the depth.
__kernel void splat(__global const float4 *points, uint count,
                    __global ulong *zbuffer, int width, int height)
{
    uint i = get_global_id(0);
    if (i >= count)
        return;

    float4 p = points[i];
    int x = (int)floor((p.x + 1.0f) * (0.5f * width));
    int y = (int)floor((p.y + 1.0f) * (0.5f * height));
    if (p.z <= 0.0f || x < 0 || x >= width || y < 0 || y >= height)
        return;  // behind the camera, or out of view

    atom_min(&zbuffer[y * width + x], pack(p.z, i));
}

// One work-item per pixel. Splits the z-buffer into a depth map and a map of indexes.
__kernel void resolve(__global const ulong *zbuffer, __global float *depth, __global int *nearest)
{
    size_t pixel = get_global_id(1) * get_global_size(0) + get_global_id(0);
    ulong winner = zbuffer[pixel];

    depth[pixel] = winner == EMPTY ? 0.0f : as_float((uint)(winner >> 32));
    nearest[pixel] = winner == EMPTY ? NO_POINT : (int)winner;
}
