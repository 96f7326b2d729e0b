/* Moves particles with OpenMP, with two faults. The threads' collision counters share a cache
 * line (fix: `sharing`), and one thread places all the particles first (fix: `serial`). */
#include "tests/workloads/scaling/common.h"

#include <omp.h>

enum {
    PARTICLES = 100000,
    SETTLE_STEPS = 400,
    MOVES = 200,
    TRAIL_SIZE = 40,
    FIXED_SPACING = 2 * CACHE_LINE / sizeof(uint64_t),
};

static uint64_t positions[PARTICLES];
static _Alignas(CACHE_LINE) uint64_t collisions[MAX_THREADS * FIXED_SPACING];

__attribute__((noinline)) static void place_particles(Share particles)
{
    for (size_t particle = particles.first; particle < particles.end; particle++) {
        uint64_t position = particle;
        for (uint64_t step = 0; step < SETTLE_STEPS; step++)
            position = (position ^ (position >> 28) ^ step) * 0x9fb21c651e98df25;
        positions[particle] = position;
    }
}

__attribute__((noinline)) static uint64_t move_particle(uint64_t position, size_t counter)
{
    for (int move = 0; move < MOVES; move++) {
        position = scramble(position);
#pragma omp atomic
        collisions[counter] += position & 1;
    }
    return position;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "sharing serial");
    size_t spacing = has_fix("sharing") ? FIXED_SPACING : 1;
    if (!has_fix("serial"))
        place_particles((Share){0, PARTICLES});

    uint64_t result = 0;
#pragma omp parallel num_threads(threads) reduction(+ : result)
    {
        Worker worker = {omp_get_thread_num(), omp_get_num_threads()};
        Share share = share_of(worker, PARTICLES);
        size_t counter = (size_t)worker.index * spacing;
        if (has_fix("serial"))
            place_particles(share);
        for (size_t particle = share.first; particle < share.end; particle++)
            result += digest_document(move_particle(positions[particle], counter), TRAIL_SIZE);
        result += collisions[counter];
    }
    return print_result(result);
}
