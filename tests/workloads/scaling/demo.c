/* A small server that gets slower as it gets more threads.
 *
 * Workers answer requests from a shared cache. On a miss, lookup() parses the entry while it still
 * holds cache_mutex, so the other workers queue behind it. With `fix`, each has a cache of its own.
 *
 *     cc -O2 -g -pthread demo.c -o demo
 *     weft scale -- ./demo {threads}
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 64,
    REQUESTS = 480000,
    KEYS = 50000,
    CACHE_SLOTS = 512,
    ENTRY_SIZE = 256,
    REPLY_SIZE = 96,
};

typedef struct {
    unsigned key; /* 0 in an empty slot */
    unsigned value;
} Slot;

typedef struct {
    pthread_t thread;
    int number;
    unsigned long total;
} Worker;

static pthread_mutex_t cache_mutex = PTHREAD_MUTEX_INITIALIZER;
static Slot cache[CACHE_SLOTS];
static char database[KEYS + ENTRY_SIZE];
static int thread_count = 4;
static bool is_fixed;

static void fill_database(void)
{
    unsigned state = 1;
    for (size_t i = 0; i < sizeof database; i++) {
        state = state * 1664525 + 1013904223;
        database[i] = (char)(i % 8 == 7 ? ',' : '0' + (state >> 16) % 10);
    }
}

/* An entry is a list of numbers with commas between them. */
__attribute__((noinline)) static unsigned parse_entry(unsigned key)
{
    unsigned value = 0, field = 0;
    for (const char *next = &database[key]; next < &database[key + ENTRY_SIZE]; next++) {
        if (*next == ',') {
            value = value * 31 + field;
            field = 0;
        } else {
            field = field * 10 + (unsigned)(*next - '0');
        }
    }
    return value;
}

__attribute__((noinline)) static unsigned lookup(unsigned key)
{
    pthread_mutex_lock(&cache_mutex);
    Slot *slot = &cache[key % CACHE_SLOTS];
    if (slot->key != key)
        *slot = (Slot){key, parse_entry(key)};
    unsigned value = slot->value;
    pthread_mutex_unlock(&cache_mutex);
    return value;
}

__attribute__((noinline)) static unsigned lookup_in_own_cache(unsigned key)
{
    static _Thread_local Slot own_cache[CACHE_SLOTS];
    Slot *slot = &own_cache[key % CACHE_SLOTS];
    if (slot->key != key)
        *slot = (Slot){key, parse_entry(key)};
    return slot->value;
}

__attribute__((noinline)) static unsigned sign_reply(unsigned value)
{
    for (unsigned i = 0; i < REPLY_SIZE; i++)
        value = (value ^ (value >> 15) ^ i) * 16777619;
    return value;
}

static void *serve_requests(void *data)
{
    Worker *worker = data;
    char name[24];
    snprintf(name, sizeof name, "worker-%d", worker->number);
    pthread_setname_np(pthread_self(), name);

    unsigned long total = 0;
    for (int request = worker->number; request < REQUESTS; request += thread_count) {
        unsigned key = 1 + (unsigned)request * 2654435761U % (KEYS - 1);
        total += sign_reply(is_fixed ? lookup_in_own_cache(key) : lookup(key));
    }
    worker->total = total;
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        thread_count = (int)strtol(argv[1], NULL, 10);
    is_fixed = argc > 2 && strcmp(argv[2], "fix") == 0;
    if (thread_count < 1 || thread_count > MAX_THREADS || argc > (is_fixed ? 3 : 2)) {
        fprintf(stderr, "usage: %s [THREADS [fix]]\nTHREADS is 1 to %d.\n", argv[0], MAX_THREADS);
        return 2;
    }
    fill_database();

    static Worker workers[MAX_THREADS];
    for (int i = 0; i < thread_count; i++) {
        workers[i].number = i;
        int error = pthread_create(&workers[i].thread, NULL, serve_requests, &workers[i]);
        if (error) {
            fprintf(stderr, "%s: cannot start a thread: %s\n", argv[0], strerror(error));
            return 1;
        }
    }
    unsigned long total = 0;
    for (int i = 0; i < thread_count; i++) {
        pthread_join(workers[i].thread, NULL);
        total += workers[i].total;
    }
    printf("%d requests served, signature %lx\n", REQUESTS, total);
    return 0;
}
