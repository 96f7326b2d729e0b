/* What all these programs share. Each is run as PROGRAM MODE THREADS, and in each mode does the
 * same work with any number of threads:
 *
 *   convoy   most of each item is done in update_ledger, under the runtime's lock
 *   serial   the runtime's pool stands idle while prepare_input runs
 *   healthy  all the work is shared out
 *   uneven   the first thread or rank gets most of the items */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAMED __attribute__((noinline, unused)) static

enum {
    ITEMS = 400,
    ITEM_STEPS = 300000,
    SERIAL_ITEMS = 2 * ITEMS / 3,
};

/* A macro, so that its time is its caller's. */
#define COMPUTE(steps)                                                                             \
    for (unsigned long state = 1, left = (unsigned long)(steps); left > 0; left--) {               \
        state = state * 6364136223846793005UL + (state >> 29);                                     \
        __asm__ volatile("" : "+r"(state));                                                        \
    }

NAMED void transform(void)
{
    COMPUTE(ITEM_STEPS);
}

NAMED void read_entry(void)
{
    COMPUTE(ITEM_STEPS / 10);
}

NAMED void prepare_input(void)
{
    COMPUTE((long)SERIAL_ITEMS * ITEM_STEPS);
}

static inline int is_mode(char **argv, const char *mode)
{
    return strcmp(argv[1], mode) == 0;
}

static inline int parse_threads(int argc, char **argv)
{
    const int threads = argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (threads < 1 || threads > ITEMS) {
        fprintf(stderr, "usage: %s MODE THREADS\n", argv[0]);
        exit(2);
    }
    return threads;
}
