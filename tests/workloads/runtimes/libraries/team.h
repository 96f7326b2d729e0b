/* What the programs in C share: their arguments, and a team of threads that divides a count. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_THREADS = 64
};

typedef struct {
    long first;
    long end;
    long result;
} Share;

static inline bool has_mode(int argc, char **argv, const char *mode)
{
    return argc > 2 && strcmp(argv[2], mode) == 0;
}

/* The threads wait for `serial`, which may be NULL, before they start on their shares. */
static pthread_barrier_t team_start;

static inline long run_team(int argc, char **argv, long count, void (*serial)(void),
                            void *(*work)(void *share))
{
    const long threads = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    if (threads < 1 || threads > MOST_THREADS)
        exit(2);
    pthread_t ids[MOST_THREADS];
    Share shares[MOST_THREADS];
    pthread_barrier_init(&team_start, NULL, (unsigned)threads + 1);
    for (long i = 0; i < threads; i++) {
        shares[i] = (Share){count * i / threads, count * (i + 1) / threads, 0};
        pthread_create(&ids[i], NULL, work, &shares[i]);
    }
    if (serial)
        serial();
    pthread_barrier_wait(&team_start);
    long sum = 0;
    for (long i = 0; i < threads; i++) {
        pthread_join(ids[i], NULL);
        sum += shares[i].result;
    }
    return sum;
}
