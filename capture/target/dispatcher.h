/* Follows the target through perf's records: keeps the table of its threads up to date, drops what
 * belongs to others, and turns the rest into records and jobs. */
#pragma once

#include "capture/stacks/unwind_thread.h"
#include "capture/target/pid_map.h"
#include "capture/target/sample_rate.h"
#include "capture/target/sched_activity.h"
#include "capture/target/tasks.h"

typedef struct {
    /* The owner sets these before the first record, and keeps them alive. */
    WeftOutput *output;
    WeftHelper *helper;
    WeftPidMap *pid_map;
    WeftUnwindThread *unwind_thread;
    int64_t start; /* earlier samples are dropped */
    bool follows_everything;
    bool has_pages; /* without them, perf's records are the only account of the scheduling */

    WeftTasks tasks;
    WeftSchedActivity activity;
    GHashTable *opened_files;
    uint64_t register_mask; /* of samples */
    uint64_t births;        /* of the threads that it follows */
    uint64_t all_samples;   /* those of other processes too */
    WeftSampleRate rate;
} WeftDispatcher;

void weft_dispatcher_init(WeftDispatcher *dispatcher);
void weft_dispatcher_deinit(WeftDispatcher *dispatcher);

/* Starts to follow a process that already runs, from `time` on. It has no threads yet. */
WeftTaskGroup *weft_dispatcher_adopt(WeftDispatcher *dispatcher, int32_t pid, bool is_target,
                                     int64_t time);

/* A WeftPerfHandler for the sampler's records. */
void weft_dispatcher_handle(const WeftPerfRecord *record, void *data);
/* Takes the sample of a tracepoint. `wait` is its block or wake record, but for the stack. */
void weft_dispatcher_handle_wait(WeftDispatcher *dispatcher, const WeftPerfRecord *record,
                                 const WeftRecord *wait);

/* Names the round's futexes, and lets go of processes that have ended. */
void weft_dispatcher_end_round(WeftDispatcher *dispatcher, int64_t now);
