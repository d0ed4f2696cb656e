// A filter with a finite impulse response. The signal is longer than the result by taps - 1.
__kernel void fir(__global const float *signal, __constant float *weights, int taps,
                  __global float *filtered)
{
    int i = get_global_id(0);
    float sum = 0.0f;
    for (int k = 0; k < taps; k++)
        sum += weights[k] * signal[i + k];
    filtered[i] = sum;
}
