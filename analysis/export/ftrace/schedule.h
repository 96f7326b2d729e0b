/* The schedule as the model has it, turned back into the events from which Perfetto builds one. */
#pragma once

#include "analysis/export/export.h"

/* The made-up tasks get ids past the largest that Linux gives. */
enum {
    WEFT_UNKNOWN_TID = (1 << 22) + 1,
    WEFT_OTHER_TID,
    WEFT_FIRST_FREE_TID,
};

/* In the order in which those of one instant must happen.
 *
 * A wait that took no time comes from a wakeup just before the switch. Weft reads it so, but
 * Perfetto would leave the thread asleep, and so that wakeup has a step on either side. */
typedef enum {
    WEFT_SCHEDULE_BIRTH,
    WEFT_SCHEDULE_WAKING,
    WEFT_SCHEDULE_EARLY_WAKING,
    WEFT_SCHEDULE_SWITCH,
    WEFT_SCHEDULE_REPEATED_WAKING,
} WeftScheduleKind;

/* A task is a thread, WEFT_CPU_IDLE, or one that stands for unknown or concealed threads. */
typedef struct {
    int64_t time;
    WeftScheduleKind kind;
    uint32_t cpu;
    uint32_t task;  /* switched out, the creator, or the waker, which for an interrupt is idle */
    uint32_t other; /* switched in, born, or woken */
    uint16_t target_cpu;
    uint16_t switch_cpu; /* of a repeated waking: where the switch before it was */
    char state;          /* R, S, D or X */
    bool is_misplaced;   /* the waker's CPU is not known, so `cpu` is a guess */
} WeftScheduleStep;

/* By time. */
GArray *weft_schedule_create(const WeftExport *request);

typedef struct {
    int32_t tid;
    int32_t pid;
    int priority; /* as the kernel numbers them */
    const char *name;
} WeftScheduleTask;

WeftScheduleTask weft_schedule_task(const WeftTrace *trace, uint32_t task, int64_t time);

/* Where the trace does not tell a thread's process, the thread is made one of its own. */
int32_t weft_schedule_pid(const WeftTrace *trace, const WeftThread *thread);
