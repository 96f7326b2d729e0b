/* Between two barriers, the first worker alone solves the coarse grid, while the others clear their
 * buffers for a tenth as long. The fix shares out the coarse grid too. */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>

enum {
    CYCLES = 20,
    FINE_ROWS = 240,
    COARSE_ROWS = 600,
    BUFFERS = COARSE_ROWS / 10,
    ROW_SIZE = 1150,
    SWEEPS = 9000,
};

static pthread_barrier_t barrier;

__attribute__((noinline)) static uint64_t smooth_fine_grid(size_t cycle, Share rows)
{
    uint64_t residual = 0;
    for (size_t row = rows.first; row < rows.end; row++)
        residual += digest_document(cycle * FINE_ROWS + row, ROW_SIZE);
    return residual;
}

__attribute__((noinline)) static uint64_t solve_coarse_grid(size_t cycle, Share rows)
{
    uint64_t correction = 0;
    for (size_t row = rows.first; row < rows.end; row++) {
        uint64_t value = cycle * COARSE_ROWS + row;
        for (uint64_t sweep = 0; sweep < SWEEPS; sweep++)
            value = (value ^ (value >> 29) ^ sweep) * 0xbf58476d1ce4e5b9;
        correction += value % 1000;
    }
    return correction;
}

__attribute__((noinline)) static uint64_t clear_buffers(size_t cycle, Share buffers)
{
    uint64_t cleared = 0;
    for (size_t buffer = buffers.first; buffer < buffers.end; buffer++)
        cleared += digest_document(cycle * BUFFERS + buffer, ROW_SIZE) % 2;
    return cleared;
}

static uint64_t run_cycles(Worker worker)
{
    bool shares_all = worker.count == 1 || has_fix("fix");
    uint64_t result = 0;
    for (size_t cycle = 0; cycle < CYCLES; cycle++) {
        result += smooth_fine_grid(cycle, share_of(worker, FINE_ROWS));
        pthread_barrier_wait(&barrier);
        if (shares_all) {
            result += solve_coarse_grid(cycle, share_of(worker, COARSE_ROWS));
            result += clear_buffers(cycle, share_of(worker, BUFFERS));
        } else if (worker.index == 0) {
            result += solve_coarse_grid(cycle, (Share){0, COARSE_ROWS});
        } else {
            Worker among_others = {worker.index - 1, worker.count - 1};
            result += clear_buffers(cycle, share_of(among_others, BUFFERS));
        }
        pthread_barrier_wait(&barrier);
    }
    return result;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    return print_result(run_workers(threads, run_cycles));
}
