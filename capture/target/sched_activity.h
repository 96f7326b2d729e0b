/* What the recorder needs to know of the scheduler's events while it records: who is asleep, who
 * waits often, and on which futexes. Ids are the kernel's own. CPUs may report in any order. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t last_run;   /* when it last got a CPU */
    int64_t last_block; /* it is asleep, or just woken, if this is the later of the two */
    uint32_t blocks;    /* in this round */
} WeftThreadActivity;

typedef struct {
    int64_t time;
    int32_t tid;
    uint64_t address;
} WeftFutexWait;

/* A thread got a CPU that is not being sampled. */
typedef struct {
    int64_t time;
    int32_t tid;
    guint cpu_index; /* among the online ones */
} WeftUnsampledRun;

typedef struct {
    GHashTable *threads;
    int64_t loss_end; /* of the latest events that the kernel dropped */
    /* The rest is of the whole machine, in this round. */
    uint64_t blocks;
    uint64_t wakes;
    GHashTable *futex_waits; /* a set of WeftFutexWait: the first of each thread on each address */
    GArray *unsampled_runs;
} WeftSchedActivity;

void weft_sched_activity_init(WeftSchedActivity *activity);
void weft_sched_activity_deinit(WeftSchedActivity *activity);
void weft_sched_activity_start_round(WeftSchedActivity *activity, int64_t now);

void weft_sched_activity_note_run(WeftSchedActivity *activity, int32_t tid, int64_t time);
void weft_sched_activity_note_block(WeftSchedActivity *activity, int32_t tid, int64_t time);
void weft_sched_activity_note_end(WeftSchedActivity *activity, int32_t tid);
/* Ignores operations that do not wait. */
void weft_sched_activity_note_futex(WeftSchedActivity *activity, const WeftFutexWait *call,
                                    uint32_t operation);

/* Adds what another thread has gathered from other CPUs. */
void weft_sched_activity_merge(WeftSchedActivity *activity, const WeftSchedActivity *part);

/* All zero for a thread that has not been seen. */
WeftThreadActivity weft_sched_activity_of(const WeftSchedActivity *activity, int32_t tid);
