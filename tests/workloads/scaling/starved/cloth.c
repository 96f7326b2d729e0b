/* Steps a cloth with one OpenMP loop of about 1 ms for each step. The patches that touch the floor
 * cost most, and a static schedule gives them to one thread. The fix deals the patches in turn. */
#include "tests/workloads/scaling/common.h"

#include <omp.h>

enum {
    STEPS = 240,
    PATCHES = 64,
    FLOOR_PATCHES = 16,
    FREE_ROUNDS = 3000,
    FLOOR_ROUNDS = 32000,
};

__attribute__((noinline)) static uint64_t relax_patch(size_t step, size_t patch)
{
    uint64_t rounds = patch < FLOOR_PATCHES ? FLOOR_ROUNDS : FREE_ROUNDS;
    uint64_t strain = step * PATCHES + patch;
    for (uint64_t round = 0; round < rounds; round++)
        strain = (strain ^ (strain >> 29) ^ round) * 0xbf58476d1ce4e5b9;
    return strain % 1000;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    omp_set_schedule(omp_sched_static, has_fix("fix") ? 1 : 0);
    uint64_t energy = 0;
    for (size_t step = 0; step < STEPS; step++) {
#pragma omp parallel for num_threads(threads) schedule(runtime) reduction(+ : energy)
        for (size_t patch = 0; patch < PATCHES; patch++)
            energy += relax_patch(step, patch);
    }
    return print_result(energy);
}
