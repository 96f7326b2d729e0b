/* What the workloads share. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A function that tests look for in stacks, so it must keep its own frame and its plain name. */
#ifdef __clang__
#define LANDMARK __attribute__((noinline, disable_tail_calls))
#else
#define LANDMARK __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define MILLISECOND INT64_C(1000000)

static inline int64_t thread_cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

/* About a nanosecond for each step, all of it in the caller's own code. */
__attribute__((always_inline)) static inline void compute(unsigned steps)
{
    uint64_t state = 1;
    for (unsigned i = 0; i < steps; i++) {
        state = state * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

/* Uses this much CPU time, however busy the machine is. */
__attribute__((always_inline)) static inline void work_for(int64_t time)
{
    for (const int64_t end = thread_cpu_time() + time; thread_cpu_time() < end;)
        compute(100000);
}

static inline void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(1);
    }
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, function, argument) == 0, "pthread_create");
    return thread;
}

static inline void name_thread(const char *name)
{
    pthread_setname_np(pthread_self(), name);
}

static inline void say(const char *line)
{
    puts(line);
    fflush(stdout);
}

/* For a program that does one of several things, chosen by its first argument. */
typedef struct {
    const char *name;
    void (*run)(char **arguments);
} Mode;

__attribute__((always_inline)) static inline int run_mode(const Mode *modes, char **argv)
{
    for (; argv[1] && modes->name; modes++) {
        if (strcmp(argv[1], modes->name) == 0) {
            modes->run(argv + 2);
            return 0;
        }
    }
    fprintf(stderr, "%s: no such mode\n", argv[0]);
    return 2;
}

#define UNUSED __attribute__((unused))
