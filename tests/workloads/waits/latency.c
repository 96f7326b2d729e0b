/* Threads that are judged by their delays. The argument says what holds them up:
 *
 *   inversion  `control` waits for a mutex whose holder `logger` is kept off the CPU by `mixer`
 *   inherit    the same with PTHREAD_PRIO_INHERIT, which cures it
 *   hog        `mixer` outranks `control`, and takes its CPU
 *   journal    `server` answers requests under a mutex that `saver` holds while it syncs two files
 *
 * The first three use real-time priorities, on one CPU and for under a third of its time. It prints
 * the longest that `control` woke late, in nanoseconds. `journal` works in the current folder. */
#include "tests/workloads/waits/common.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PERIOD (2 * MILLISECOND)
#define ROUND_TIME (50 * MILLISECOND)
#define BURST (12 * MILLISECOND)
#define ROUNDS 10

static pthread_mutex_t state_lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t start, worst;
static int mixer_priority = 20;
static int requests[2];

static void set_priority(int policy, int priority)
{
    CHECK(pthread_setschedparam(pthread_self(), policy,
                                &(struct sched_param){.sched_priority = priority}) == 0);
}

static void sleep_until(int64_t time)
{
    const struct timespec due = {time / (1000 * MILLISECOND), time % (1000 * MILLISECOND)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

__attribute__((noinline)) static void update_state(int64_t duration)
{
    pthread_mutex_lock(&state_lock);
    spin_for(duration);
    pthread_mutex_unlock(&state_lock);
    compute(1);
}

static void *control(void *takes_lock)
{
    set_priority(SCHED_FIFO, 30);
    for (int64_t due = start; due < start + ROUNDS * ROUND_TIME;) {
        sleep_until(due);
        const int64_t woken = now();
        worst = woken - due > worst ? woken - due : worst;
        if (takes_lock)
            update_state(0);
        while (due <= now())
            due += PERIOD;
    }
    return NULL;
}

static void *mixer(void *unused)
{
    set_priority(SCHED_RR, mixer_priority);
    for (int round = 0; round < ROUNDS; round++) {
        sleep_until(start + round * ROUND_TIME + MILLISECOND);
        spin_for(BURST);
    }
    return unused;
}

static void *logger(void *unused)
{
    set_priority(SCHED_FIFO, 10);
    for (int round = 0; round < ROUNDS; round++) {
        sleep_until(start + round * ROUND_TIME + MILLISECOND / 4);
        update_state(MILLISECOND);
    }
    return unused;
}

static void *server(void *unused)
{
    for (char request; read(requests[0], &request, 1) == 1;)
        update_state(20 * MICROSECOND);
    return unused;
}

__attribute__((noinline)) static void save_state(const int *files)
{
    static char block[8 << 20];
    CHECK(pwrite(files[0], block, 64, 0) > 0 && pwrite(files[1], block, sizeof block, 0) > 0);
    pthread_mutex_lock(&state_lock);
    CHECK(fsync(files[0]) == 0 && fsync(files[1]) == 0);
    pthread_mutex_unlock(&state_lock);
    compute(1);
}

static void *saver(void *unused)
{
    const int files[] = {open("index", O_WRONLY | O_CREAT, 0600),
                         open("snapshot", O_WRONLY | O_CREAT, 0600)};
    for (int round = 1; round < ROUNDS; round += 2) {
        sleep_until(start + round * ROUND_TIME);
        save_state(files);
    }
    return unused;
}

static void run_journal(void)
{
    CHECK(pipe(requests) == 0);
    const pthread_t threads[] = {start_named("server", server, NULL),
                                 start_named("saver", saver, NULL)};
    for (int64_t due = start; due < start + ROUNDS * ROUND_TIME; due += PERIOD) {
        sleep_until(due);
        CHECK(write(requests[1], "", 1) == 1);
    }
    close(requests[1]);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    start = now() + 20 * MILLISECOND;
    if (strcmp(argv[1], "journal") == 0) {
        run_journal();
        return 0;
    }
    const bool is_hog = strcmp(argv[1], "hog") == 0;
    mixer_priority = is_hog ? 40 : 20;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    if (strcmp(argv[1], "inherit") == 0)
        pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&state_lock, &attributes);
    stay_on_this_cpu();
    const pthread_t threads[] = {start_named("control", control, is_hog ? NULL : &state_lock),
                                 start_named("mixer", mixer, NULL),
                                 start_named("logger", logger, NULL)};
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
    printf("%lld\n", (long long)worst);
    return 0;
}
