// Gives each point its nearest centre. Feature f of point i is at f * n + i.
__kernel void kmeans(__global const float *features, __global const float *centres,
                     __global int *nearest, int n, int clusters, int dimensions)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    int best = 0;
    float least = FLT_MAX;
    for (int c = 0; c < clusters; c++) {
        float distance = 0.0f;
        for (int f = 0; f < dimensions; f++) {
            float d = features[f * n + i] - centres[c * dimensions + f];
            distance += d * d;
        }
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    nearest[i] = best;
}
