__kernel void mandelbrot(__global int *steps, int width, float left, float top, float pitch,
                         int limit)
{
    int column = get_global_id(0), row = get_global_id(1);
    float cx = left + column * pitch;
    float cy = top + row * pitch;

    float x = 0.0f, y = 0.0f;
    int n = 0;
    while (n < limit && x * x + y * y <= 4.0f) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
        n++;
    }
    steps[row * width + column] = n;
}
