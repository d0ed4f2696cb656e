// The host program after the port. It links against either the CUDA or the C translation.

#include <cstdlib>

#include "census.cl.h"
#include "motion.cl.h"
#include "show.hpp"

static void check(int result)
{
    if (result != CL2CUDA_SUCCESS) {
        std::cerr << "swarm: " << cl2cuda_error_text(result) << '\n';
        std::exit(1);
    }
}

template <class T> static T *zeros(size_t count)
{
    T *memory;
    check(cl2cuda_allocate(&memory, count * sizeof(T)));
    check(cl2cuda_fill(memory, 0, count * sizeof(T), nullptr));
    return memory;
}

int main()
{
    const size_t count = 100000, workers = 8192, group = 256;
    const World world = {{{65536, 49152}}, {{64, 12}}, 6};
    std::vector<uint32_t> counts(world.cells.x * world.cells.y);
    const size_t counts_bytes = counts.size() * sizeof counts[0];
    uint64_t energy[2];

    Particle *particles = zeros<Particle>(count);
    uint32_t *device_counts = zeros<uint32_t>(counts.size());
    uint64_t *device_energy = zeros<uint64_t>(2);

    check(spray_launch(1, &count, nullptr, nullptr, particles, &world, nullptr));
    for (int step = 0; step < 180; step++)
        check(advance_launch(1, &count, nullptr, nullptr, particles, &world, nullptr));
    check(density_launch(1, &workers, &group, nullptr,
                         particles, count, &world, device_counts, counts_bytes, nullptr));
    check(energy_launch(1, &count, nullptr, nullptr, particles, device_energy, nullptr));

    check(cl2cuda_copy(counts.data(), device_counts, counts_bytes, nullptr));
    check(cl2cuda_copy(energy, device_energy, sizeof energy, nullptr));
    show(counts, world.cells.x, energy);

    check(cl2cuda_free(particles));
    check(cl2cuda_free(device_counts));
    check(cl2cuda_free(device_energy));
}
