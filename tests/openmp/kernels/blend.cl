// Lays one RGBA picture over another.
__kernel void blend(__global const uchar4 *top, __global const uchar4 *bottom,
                    __global uchar4 *out, int pixels)
{
    int i = get_global_id(0);
    if (i < pixels) {
        float4 over = convert_float4(top[i]);
        float4 under = convert_float4(bottom[i]);
        float4 result = mix(under, over, over.w * (1.0f / 255.0f));
        result.w = 255.0f;
        out[i] = convert_uchar4_sat(result + 0.5f);
    }
}
