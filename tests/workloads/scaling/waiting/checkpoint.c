/* A simulation whose threads stand still while each step's state is forced to the disk.
 * The fix leaves the writing to the page cache. */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>
#include <unistd.h>

enum {
    STEPS = 400,
    CELLS = 64,
    CELL_SIZE = 250,
};

static uint64_t cells[CELLS];
static pthread_barrier_t step_barrier;
static int journal;

__attribute__((noinline)) static void save_checkpoint(void)
{
    require(write(journal, cells, sizeof cells) == sizeof cells, "write the checkpoint");
    if (!has_fix("fix"))
        require(fsync(journal) == 0, "flush the checkpoint");
}

static uint64_t simulate(Worker worker)
{
    uint64_t result = 0;
    Share share = share_of(worker, CELLS);
    for (int step = 0; step < STEPS; step++) {
        for (size_t cell = share.first; cell < share.end; cell++) {
            cells[cell] = digest_document(cells[cell] + cell, CELL_SIZE);
            result += cells[cell];
        }
        pthread_barrier_wait(&step_barrier);
        if (worker.index == 0)
            save_checkpoint();
        pthread_barrier_wait(&step_barrier);
    }
    return result;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    journal = open_scratch_file();
    pthread_barrier_init(&step_barrier, NULL, (unsigned)threads);
    return print_result(run_workers(threads, simulate));
}
