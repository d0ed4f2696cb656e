// One explicit step of the heat equation. The border keeps its temperature.
__kernel void stencil(__global const float *in, __global float *out, int width, int height,
                      float rate)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    int at = y * width + x;
    float centre = in[at];
    if (x > 0 && x < width - 1 && y > 0 && y < height - 1)
        centre += rate * (in[at - 1] + in[at + 1] + in[at - width] + in[at + width] - 4.0f * centre);
    out[at] = centre;
}
