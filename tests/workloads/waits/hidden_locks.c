/* Threads queue for a lock that is nowhere in the source.
 * Usage: hidden-locks rand|malloc|stdio|mmap */
#include "tests/workloads/waits/common.h"

#include <malloc.h>
#include <sys/mman.h>

#define DURATION (500 * MILLISECOND)
#define BATCH 16

static FILE *log_file;
static void (*step)(void);

LANDMARK static void roll_dice(void)
{
    for (int i = 0; i < BATCH; i++)
        CHECK(rand() >= 0); /* NOLINT(cert-msc30-c,cert-msc50-cpp): its lock is the subject */
}

LANDMARK static void build_nodes(void)
{
    /* Too large for the thread's own cache. */
    void *volatile nodes[BATCH];
    for (size_t i = 0; i < BATCH; i++)
        nodes[i] = malloc(2000 + 16 * i);
    for (size_t i = 0; i < BATCH; i++)
        free(nodes[i]);
}

LANDMARK static void write_log(void)
{
    for (int i = 0; i < BATCH; i++)
        fprintf(log_file, "%d %f\n", i, i / 7.0);
}

LANDMARK static void map_buffer(void)
{
    const size_t size = 4 << 20;
    void *buffer =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    CHECK(buffer != MAP_FAILED && munmap(buffer, size) == 0);
}

static void *repeat(void *unused)
{
    for (const int64_t end = now() + DURATION; now() < end;)
        step();
    return unused;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(void);
    } steps[] = {
        {"rand", roll_dice}, {"malloc", build_nodes}, {"stdio", write_log}, {"mmap", map_buffer}};
    for (size_t i = 0; argc == 2 && i < sizeof steps / sizeof *steps; i++) {
        if (strcmp(argv[1], steps[i].name) == 0)
            step = steps[i].step;
    }
    log_file = fopen("/dev/null", "w");
    CHECK(step && log_file);
    mallopt(M_ARENA_MAX, 1);
    run_workers(4, repeat);
    return 0;
}
