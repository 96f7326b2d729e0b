/* Runs small jobs, each in a fresh mapping, so the threads meet on the address space's lock.
 * The fix runs the same workers as processes, which have an address space each. */
#include "tests/workloads/scaling/common.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    JOBS = 10000,
    ARENA_SIZE = 4 * 4096,
    INPUT_SIZE = 300,
};

__attribute__((noinline)) static uint64_t run_job(size_t job)
{
    char *arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    require(arena != MAP_FAILED, "map an arena");
    make_text(arena, INPUT_SIZE, job);
    uint64_t result = checksum(arena, INPUT_SIZE);
    munmap(arena, ARENA_SIZE);
    return result;
}

static uint64_t run_jobs(Worker worker)
{
    uint64_t result = 0;
    Share share = share_of(worker, JOBS);
    for (size_t job = share.first; job < share.end; job++)
        result += run_job(job);
    return result;
}

static uint64_t run_processes(int count)
{
    int results[2];
    require(pipe(results) == 0, "make a pipe");
    for (int i = 0; i < count; i++) {
        pid_t child = fork();
        require(child >= 0, "start a process");
        if (child == 0) {
            uint64_t result = run_jobs((Worker){i, count});
            _exit(write(results[1], &result, sizeof result) != sizeof result);
        }
    }
    close(results[1]);
    uint64_t sum = 0;
    for (int i = 0; i < count; i++) {
        uint64_t result;
        require(read(results[0], &result, sizeof result) == sizeof result, "read a result");
        sum += result;
        wait(NULL);
    }
    return sum;
}

int main(int argc, char **argv)
{
    int count = parse_arguments(argc, argv, "fix");
    return print_result(has_fix("fix") ? run_processes(count) : run_workers(count, run_jobs));
}
