/* Advances a fire in phases of about 0.3 ms, with a barrier after each. A worker has a block of
 * strips, and the few that burn cost most. The fix deals the strips in turn. */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>

enum {
    PHASES = 720,
    STRIPS = 32,
    BURNING_STRIPS = 8,
    QUIET_CELLS = 1500,
    BURNING_CELLS = 23000,
};

static pthread_barrier_t phase_end;

__attribute__((noinline)) static uint64_t advance_strip(size_t phase, size_t strip)
{
    uint64_t cells = strip < BURNING_STRIPS ? BURNING_CELLS : QUIET_CELLS;
    uint64_t heat = phase * STRIPS + strip;
    for (uint64_t cell = 0; cell < cells; cell++)
        heat = (heat ^ (heat >> 29) ^ cell) * 0xbf58476d1ce4e5b9;
    return heat % 1000;
}

static uint64_t spread_fire(Worker worker)
{
    bool is_fixed = has_fix("fix");
    Share strips = is_fixed ? (Share){(size_t)worker.index, STRIPS} : share_of(worker, STRIPS);
    size_t stride = is_fixed ? (size_t)worker.count : 1;
    uint64_t burnt = 0;
    for (size_t phase = 0; phase < PHASES; phase++) {
        for (size_t strip = strips.first; strip < strips.end; strip += stride)
            burnt += advance_strip(phase, strip);
        pthread_barrier_wait(&phase_end);
    }
    return burnt;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    pthread_barrier_init(&phase_end, NULL, (unsigned)threads);
    return print_result(run_workers(threads, spread_fire));
}
