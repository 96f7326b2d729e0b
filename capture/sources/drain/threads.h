/* Lets further threads help the recording thread with a part of a round that takes it too long.
 * They start when they are first needed, so a quiet machine never has them. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct WeftDrainThreads WeftDrainThreads;

/* `count` includes the caller, who works alone for the first `patience` nanoseconds of a task. */
WeftDrainThreads *weft_drain_threads_create(unsigned count, int64_t patience);
void weft_drain_threads_destroy(WeftDrainThreads *threads);
unsigned weft_drain_threads_count(const WeftDrainThreads *threads);

typedef struct {
    /* `thread` is below the count, and 0 for the caller. */
    void (*run)(void *data, guint item, unsigned thread);
    void *data;
    guint item_count;
} WeftDrainTask;

/* Returns when every item has been run once. */
void weft_drain_threads_run(WeftDrainThreads *threads, const WeftDrainTask *task);
