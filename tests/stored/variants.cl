// Kernels whose variants are stored beside this file. tests/test_stored_outputs.py gives the facts.

kernel void scale(global float *y, global const float *x, float a, uint n)
{
    size_t i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}

kernel void filter(global int *out, global const int *in, constant int *weights, int taps)
{
    int i = get_global_id(1) * get_global_size(0) + get_global_id(0), sum = 0;
    for (int k = 0; k < taps; k++) sum += weights[k] * in[i + k];
    out[i] = sum;
}

kernel void count(global uint *bins, global ulong *least, global const uint *in)
{
    uint value = in[get_global_id(0)];
    atomic_inc(bins + value % 256);
    atom_min(least, (ulong)value << 32 | get_global_id(0));
}

kernel void reverse(global int *data)
{
    local int tile[256];
    int own = get_local_id(0);
    tile[own] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[get_local_size(0) - 1 - own];
}

kernel void fetch(global float *out, read_only image2d_t picture, sampler_t sampler)
{
    int x = get_global_id(0);
    out[x] = read_imagef(picture, sampler, (int2)(x, 0)).x;
}

kernel void total(global float *sum, global const uchar *in)
{
    int i = 2 * get_global_id(0), seen;
    float value = in[i] + in[i + 1];
    do seen = as_int(*(volatile global float *)sum);
    while (atomic_cmpxchg((global int *)sum, seen, as_int(as_float(seen) + value)) != seen);
}
