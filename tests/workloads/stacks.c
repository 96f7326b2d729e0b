/* Work under stacks that are hard to sample or to unwind. */
#include "tests/workloads/work.h"

#include <signal.h>

#define PHASE (100 * MILLISECOND)

enum {
    WORDS = 20000,
    WORD_SIZE = 32,
    DEPTH = 500,
    BRIEF_THREADS = 2400
};

static int compare_words(const void *left, const void *right)
{
    return strcmp(left, right);
}

LANDMARK static void sort_words(void)
{
    static char words[WORDS][WORD_SIZE];
    for (int i = 0; i < WORDS; i++)
        snprintf(words[i], WORD_SIZE, "%ld", random());
    qsort(words, WORDS, WORD_SIZE, compare_words);
}

static void stay_in_libc(UNUSED char **arguments)
{
    while (thread_cpu_time() < 3 * PHASE)
        sort_words();
}

LANDMARK static void work_under_array(void)
{
    char array[64 << 10];
    __asm__ volatile("" : : "r"(array) : "memory");
    work_for(PHASE);
}

LANDMARK static void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        work_for(PHASE);
}

static void go_deep(UNUSED char **arguments)
{
    work_under_array();
    recurse(DEPTH);
}

LANDMARK static void *brief_light(void *unused)
{
    work_for(MILLISECOND / 10);
    return unused;
}

LANDMARK static void *brief_heavy(void *unused)
{
    work_for(MILLISECOND / 10);
    return unused;
}

/* Three threads in four run brief_heavy, and each lives a fraction of a millisecond. */
static void start_brief_threads(UNUSED char **arguments)
{
    for (int i = 0; i < BRIEF_THREADS; i++)
        pthread_join(start_thread(random() % 4 ? brief_heavy : brief_light, NULL), NULL);
}

LANDMARK static void handle_signal(UNUSED int number)
{
    work_for(PHASE);
}

LANDMARK static void read_clock(void)
{
    struct timespec now;
    for (const int64_t end = thread_cpu_time() + PHASE; thread_cpu_time() < end;) {
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    }
}

LANDMARK static void enter_kernel_made_frames(UNUSED char **arguments)
{
    signal(SIGUSR1, handle_signal);
    raise(SIGUSR1);
    read_clock();
}

int main(UNUSED int argc, char **argv)
{
    static const Mode modes[] = {
        {"libc", stay_in_libc},
        {"deep", go_deep},
        {"brief-threads", start_brief_threads},
        {"signal-and-vdso", enter_kernel_made_frames},
        {NULL, NULL},
    };
    return run_mode(modes, argv);
}
