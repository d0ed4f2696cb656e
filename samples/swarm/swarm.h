// What the kernels share. Lengths are whole numbers, so every device gets the same result.

#ifndef SWARM_H
#define SWARM_H

typedef struct {
    int2 position;
    int2 velocity;
    uint mass;
} Particle;

typedef struct {
    int2 size;   // of the box
    int2 cells;  // how many columns and rows the census has
    int gravity;
} World;

#endif
