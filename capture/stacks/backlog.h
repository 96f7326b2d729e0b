/* Holds back the first jobs of a recording, and saves what they will need.
 *
 * Reading the first symbol tables takes a CPU for tens of milliseconds, which would spoil the
 * timing of a short run on a full machine. Meanwhile a process may end, and its maps go with it. */
#pragma once

#include "capture/stacks/jobs.h"

typedef struct {
    WeftHelper *helper;
    bool is_over;
    guint seen_count;      /* of the jobs */
    bool needs_full_delay; /* even with a CPU to spare */
    GPtrArray *jit_jobs;
    GHashTable *maps; /* the text of /proc/PID/maps by pid; it never changes once this is over */
} WeftBacklog;

void weft_backlog_init(WeftBacklog *backlog, WeftHelper *helper);
void weft_backlog_deinit(WeftBacklog *backlog);

typedef struct {
    int64_t elapsed;    /* since the recording began */
    bool has_spare_cpu; /* one has mostly stood idle */
} WeftBacklogRound;

/* Whether `jobs`, which are all so far and take `size` bytes, should wait longer. Once this is
 * false, it stays so. */
bool weft_backlog_holds(WeftBacklog *backlog, const GPtrArray *jobs, size_t size,
                        const WeftBacklogRound *round);
