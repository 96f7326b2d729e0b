/* The part of a raw-event index that every format shares: a mark every so many events. */
#pragma once

#include "analysis/model/events.h"

typedef struct WeftSparseIndex WeftSparseIndex;

/* Visits the events from a mark's place on, the first of them with the number `number`. It may
 * leave out those before `first`. */
typedef void (*WeftReplay)(const WeftSparseIndex *index, const void *place, uint64_t number,
                           uint64_t first, WeftEventVisitor visit, void *data);

/* A format puts this first in a struct on the heap. If it owns more, it sets `events.destroy`. */
struct WeftSparseIndex {
    WeftEvents events;
    WeftReplay replay;
    uint64_t spacing; /* a power of two */
    int64_t latest_time;
    GArray *times; /* int64_t: for each mark, the latest time of an event before it */
    GArray *places;
    GBytes *input;
};

/* A place is `place_size` bytes from which the format can go on. The index keeps `input` alive. */
void weft_sparse_index_init(WeftSparseIndex *index, GBytes *input, WeftReplay replay,
                            uint64_t spacing, size_t place_size);
void weft_sparse_index_destroy(WeftEvents *events);

void *weft_sparse_index_add_mark(WeftSparseIndex *index);

/* Counts an event. If it gets a mark, returns the room in which to store its place. */
static inline void *weft_sparse_index_count(WeftSparseIndex *index, int64_t time)
{
    bool is_due = (index->events.count++ & (index->spacing - 1)) == 0;
    void *place = G_UNLIKELY(is_due) ? weft_sparse_index_add_mark(index) : NULL;
    index->events.is_unordered |= time < index->latest_time;
    index->latest_time = MAX(index->latest_time, time);
    return place;
}

/* For a format that counts in runs: how long the next may be. An event with a mark runs alone. */
static inline uint64_t weft_sparse_index_run(const WeftSparseIndex *index)
{
    const uint64_t since_mark = index->events.count & (index->spacing - 1);
    return since_mark == 0 ? 1 : index->spacing - since_mark;
}

/* Counts the rest of a run, after its first event. */
static inline void weft_sparse_index_count_more(WeftSparseIndex *index, uint64_t count,
                                                int64_t latest_time)
{
    index->events.count += count;
    index->latest_time = MAX(index->latest_time, latest_time);
}
