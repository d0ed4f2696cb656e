#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define EARTH_RADIUS 6371.0

// The distance of each place from one origin along a great circle. Angles are in radians.
__kernel void haversine(__global const double *latitudes, __global const double *longitudes,
                        __global double *distances, double latitude, double longitude, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        double north = sin(0.5 * (latitudes[i] - latitude));
        double east = sin(0.5 * (longitudes[i] - longitude));
        double h = north * north + cos(latitude) * cos(latitudes[i]) * east * east;
        distances[i] = 2.0 * EARTH_RADIUS * asin(sqrt(h));
    }
}
