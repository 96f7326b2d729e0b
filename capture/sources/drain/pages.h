/* Moves the pages of every CPU from tracefs to the file, and tells the recorder what they show. */
#pragma once

#include "capture/kernel/futex_calls.h"
#include "capture/kernel/tracepoint.h"
#include "capture/output/output.h"
#include "capture/sources/drain/threads.h"
#include "capture/target/sched_activity.h"
#include "format/page.h"

/* Where the events that the recorder itself reads have their fields. */
typedef struct {
    uint16_t switch_id, waking_id, futex_id, futex2_id;
    WeftEventField previous_tid, previous_state, next_tid;
    WeftEventField futex_tid, futex_arguments[WEFT_FUTEX_ARGUMENTS];
    WeftEventField futex2_address;
} WeftEventLayout;

/* It is called on the recording thread, with each CPU's events in their order. */
typedef struct {
    void (*watch)(const WeftPageEvent *event, void *data); /* or NULL */
    void *data;
    bool is_private; /* the events stay out of the file */
} WeftEventWatcher;

typedef struct {
    const GArray *cpus;
    const GArray *fds; /* for each of those, an int that gives a page at each read */
    size_t page_size;
    size_t buffer_size; /* of each CPU */
    WeftEventLayout layout;
    GArray *watchers; /* WeftEventWatcher, by the id of a tracepoint */
} WeftPageSource;

typedef struct {
    int64_t until;
    bool is_flushed;        /* the file will be, so each CPU's pages are packed at once */
    const bool *is_sampled; /* for each CPU; of the others, `activity` hears who ran there */
    WeftDrainThreads *threads;
    WeftOutput *output;
    WeftSchedActivity *activity;
} WeftPageRound;

/* Writes every event up to `until`, and a few more. Returns how full the fullest buffer was, from 0
 * to 1. */
double weft_pages_drain(const WeftPageSource *source, const WeftPageRound *round);
