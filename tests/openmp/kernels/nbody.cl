// The acceleration of each body by all the others. A body's w is its mass.
__kernel void nbody(__global const float4 *bodies, __global float4 *accelerations, int n,
                    float softening)
{
    int i = get_global_id(0);
    float4 self = bodies[i];
    float4 sum = (float4)(0.0f);
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float4 d = (float4)(other.xyz - self.xyz, 0.0f);
        float inverse = rsqrt(dot(d, d) + softening);
        sum += d * (other.w * inverse * inverse * inverse);
    }
    accelerations[i] = sum;
}
