/* Follows the target through perf's records: keeps the table of its threads up to date, drops what
 * belongs to others, and turns the rest into records and jobs. */
#pragma once

#include "capture/record/activity.h"
#include "capture/record/ids.h"
#include "capture/record/rate.h"
#include "capture/record/stacker.h"
#include "capture/record/tasks.h"

typedef struct {
    /* The owner sets these before the first record, and keeps them alive. */
    WeftOutput *output;
    WeftKeeper *keeper;
    WeftIds *ids;
    WeftStacker *stacker;
    int64_t start; /* earlier samples are dropped */
    bool follows_everything;
    bool has_pages; /* without them, perf's records are the only account of the scheduling */

    WeftTasks tasks;
    WeftActivity activity;
    GHashTable *opened_files;
    uint64_t register_mask; /* of samples */
    uint64_t births;        /* of the threads that it follows */
    uint64_t all_samples;   /* those of other processes too */
    WeftRate rate;
} WeftFollower;

void weft_follower_init(WeftFollower *follower);
void weft_follower_deinit(WeftFollower *follower);

/* Starts to follow a process that already runs, from `time` on. It has no threads yet. */
WeftProcess *weft_follower_adopt(WeftFollower *follower, int32_t pid, bool is_target, int64_t time);

/* A WeftPerfHandler for the sampler's records. */
void weft_follower_handle(const WeftPerfRecord *record, void *data);
/* Takes the sample of a tracepoint. `wait` is its block or wake record, but for the stack. */
void weft_follower_handle_wait(WeftFollower *follower, const WeftPerfRecord *record,
                               const WeftRecord *wait);

/* Names the round's futexes, and lets go of processes that have ended. */
void weft_follower_end_round(WeftFollower *follower, int64_t now);
