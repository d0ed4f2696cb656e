// Particles that leave a fountain, fall, and bounce off the walls of a box.

#include "swarm.h"

#define SPREAD 256  // how much their first velocities differ

uint noise(uint seed)
{
    seed = (seed ^ seed >> 16) * 0x85ebca6bu;
    seed = (seed ^ seed >> 13) * 0xc2b2ae35u;
    return seed ^ seed >> 16;
}

__kernel void spray(__global Particle *particles, World world)
{
    uint i = get_global_id(0);
    uint bits = noise(i + 1);
    particles[i].position = (int2)(world.size.x / 8, 0);
    particles[i].velocity = (int2)(bits % SPREAD, 2 * SPREAD + (bits >> 8) % SPREAD);
    particles[i].mass = 1 + (bits >> 28);
}

__kernel void advance(__global Particle *particles, World world)
{
    __global Particle *p = &particles[get_global_id(0)];
    int2 velocity = p->velocity - (int2)(0, world.gravity);
    int2 next = p->position + velocity;

    // At a wall, a particle turns round and loses a quarter of its speed.
    int2 hits = next < 0 || next >= world.size;
    p->velocity = select(velocity, -velocity * 3 / 4, hits);
    p->position = clamp(next, (int2)(0), world.size - 1);
}
