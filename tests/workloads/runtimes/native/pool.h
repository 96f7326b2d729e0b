/* The modes of work.h for a library that has only a mutex and a condition variable. The file that
 * includes this defines LOCK(mutex), UNLOCK(mutex), WAIT() and WAKE_ALL(), with the mutexes
 * `ledger` and `gate`. */
#pragma once

#include "work.h"

#include <pthread.h>

static int thread_count;
static int is_ready;

NAMED void update_ledger(void)
{
    LOCK(ledger);
    COMPUTE(ITEM_STEPS);
    UNLOCK(ledger);
    COMPUTE(1);
}

static void *post_entries(void *unused)
{
    for (int i = 0; i < ITEMS / thread_count; i++) {
        read_entry();
        update_ledger();
    }
    return unused;
}

static void *transform_items(void *unused)
{
    LOCK(gate);
    while (!is_ready)
        WAIT();
    UNLOCK(gate);
    for (int i = 0; i < ITEMS / thread_count; i++)
        transform();
    return unused;
}

int main(int argc, char **argv)
{
    thread_count = parse_threads(argc, argv);
    pthread_t threads[ITEMS];
    for (int i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, is_mode(argv, "convoy") ? post_entries : transform_items,
                       NULL);
    if (is_mode(argv, "serial"))
        prepare_input();
    LOCK(gate);
    is_ready = 1;
    WAKE_ALL();
    UNLOCK(gate);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
