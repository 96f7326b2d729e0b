/* What the workloads for waits share. It is C and C++. */
#pragma once

#include "tests/workloads/work.h"

#include <sched.h>

#define MICROSECOND INT64_C(1000)

#define CHECK(condition) require((condition), #condition)

static inline int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

/* By the wall clock, which takes no system call to read. */
static inline __attribute__((always_inline)) void spin_for(int64_t duration)
{
    for (const int64_t end = now() + duration; now() < end;)
        compute(200);
}

static inline void sleep_for(int64_t duration)
{
    const struct timespec time = {duration / (1000 * MILLISECOND), duration % (1000 * MILLISECOND)};
    nanosleep(&time, NULL);
}

static inline pthread_t start_named(const char *name, void *(*function)(void *), void *argument)
{
    const pthread_t thread = start_thread(function, argument);
    pthread_setname_np(thread, name);
    return thread;
}

static inline void stay_on_this_cpu(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
}

/* Runs this many threads to their end. */
static inline void run_workers(int count, void *(*function)(void *))
{
    pthread_t *threads = (pthread_t *)calloc((size_t)count, sizeof *threads);
    for (int i = 0; i < count; i++)
        threads[i] = start_named("worker", function, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}
