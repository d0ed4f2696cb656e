// Where the particles are, and how much energy they have.

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#include "swarm.h"

// Each group counts in `tally`, which has room for every cell.
__kernel void density(__global const Particle *particles, uint count, World world,
                      __global uint *counts, __local uint *tally)
{
    uint cells = world.cells.x * world.cells.y;
    for (uint cell = get_local_id(0); cell < cells; cell += get_local_size(0))
        tally[cell] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
        int2 at = particles[i].position * world.cells / world.size;
        atomic_inc(&tally[at.y * world.cells.x + at.x]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint cell = get_local_id(0); cell < cells; cell += get_local_size(0))
        atomic_add(&counts[cell], tally[cell]);
}

// `result` starts as zeros, and gets the total and the most that one particle has.
__kernel void energy(__global const Particle *particles, __global ulong *result)
{
    Particle p = particles[get_global_id(0)];
    long2 v = convert_long2(p.velocity);
    ulong own = p.mass * (v.x * v.x + v.y * v.y) / 2;
    atom_add(&result[0], own);
    atom_max(&result[1], own);
}
