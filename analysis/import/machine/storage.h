/* How intervals and waits get into the growing arrays of their tracks.
 *
 * Each thread has five arrays, and with many threads a store to any of them misses the caches. So
 * the machine stages the newest rows beside its own state, and hands them over a few dozen at once.
 * Copying them, and the kernel's work of supplying the arrays' pages, can then be left to another
 * thread. The newest row is always staged, since the machine may still change it. */
#pragma once

#include "analysis/import/jobs.h"
#include "analysis/model/cpu_track.h"
#include "analysis/model/thread.h"

#include <glib.h>

enum {
    STAGED_ROWS = 32,
    STAGED_WAITS = 10,
    CACHE_LINE = 64,
};

/* For arrays that grow side by side. */
typedef struct {
    uint32_t room;     /* rows whose pages have been asked for */
    uint32_t capacity; /* rows that are allocated, besides one for a track's end */
} Extent;

/* The machine may look at these only while the storage uses no jobs. */
typedef struct {
    WeftThread *thread;
    Extent intervals;
    Extent waits;
} ThreadArrays;

typedef struct {
    WeftCpuTrack track;
    Extent intervals;
} CpuArrays;

/* An interval: the low half of its start, and above that its thread or its other columns. The rows
 * that are staged together have the same high half. */
typedef uint64_t StagedRow;

static inline StagedRow weft_cpu_row(int64_t start, uint32_t thread)
{
    return (uint32_t)start | (uint64_t)thread << 32;
}

static inline StagedRow weft_thread_row(int64_t start, WeftState state, WeftReason reason,
                                        uint32_t detail)
{
    return weft_cpu_row(start, (uint16_t)detail | (uint32_t)state << 16 | (uint32_t)reason << 24);
}

/* Whether `count` staged rows, of which the last starts at `last`, must go before one is added. */
static inline bool weft_rows_are_due(uint32_t count, int64_t last, int64_t start)
{
    return count == STAGED_ROWS || (uint64_t)(start ^ last) >> 32;
}

typedef struct Storage Storage;

Storage *weft_storage_create(void);
/* The arrays stay with their owners. */
void weft_storage_destroy(Storage *storage);

/* From now on any of those threads may fill the arrays. */
void weft_storage_use_jobs(Storage *storage, WeftJobs *jobs);

/* Each appends to the arrays, now or later. `last` is the start of the last row. */
void weft_storage_add_intervals(Storage *storage, ThreadArrays *arrays, const StagedRow *rows,
                                uint32_t count, int64_t last);
void weft_storage_add_waits(Storage *storage, ThreadArrays *arrays, const WeftWait *waits,
                            uint32_t count);
void weft_storage_add_runs(Storage *storage, CpuArrays *arrays, const StagedRow *rows,
                           uint32_t count, int64_t last);

/* Returns once all that was added is in its arrays. From then on, rows are appended at once. */
void weft_storage_end_jobs(Storage *storage);

/* Gives the arrays room for just so many rows in all. */
void weft_thread_arrays_fit(ThreadArrays *arrays, uint32_t interval_count, uint32_t wait_count);
