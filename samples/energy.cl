// The energy (the sum of squares) and the peak of each block of a recording, one block a group.
//
// Each sub-group reduces in registers, so local memory holds one value per sub-group and one
// barrier is enough. Build with -cl-std=CL3.0.

#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define TEAM get_sub_group_id()
#define TEAMS get_num_sub_groups()
#define LEADS_TEAM (get_sub_group_local_id() == 0)
#define TEAM_SUM(x) sub_group_reduce_add(x)
#define TEAM_MAX(x) sub_group_reduce_max(x)
#else
// On a device without sub-groups, each work-item is a team of one.
#define TEAM get_local_id(0)
#define TEAMS get_local_size(0)
#define LEADS_TEAM true
#define TEAM_SUM(x) (x)
#define TEAM_MAX(x) (x)
#endif

long square(int sample)
{
    return (long)sample * sample;
}

// `sums` and `peaks` have room for one value per work-item, as a sub-group may be that small.
__kernel void measure(__global const short *samples, __global long *energy, __global int *peak,
                      __local long *sums, __local int *peaks)
{
    int sample = samples[get_global_id(0)];
    long sum = TEAM_SUM(square(sample));
    int most = TEAM_MAX((int)abs(sample));
    if (LEADS_TEAM) {
        sums[TEAM] = sum;
        peaks[TEAM] = most;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (get_local_id(0) == 0) {
        for (uint team = 1; team < TEAMS; team++) {
            sum += sums[team];
            most = max(most, peaks[team]);
        }
        energy[get_group_id(0)] = sum;
        peak[get_group_id(0)] = most;
    }
}
