/* The schedule as the model has it, turned back into the events from which Perfetto builds one. */
#pragma once

#include "analysis/export/export.h"

/* In the order in which those of one instant must happen. */
typedef enum {
    WEFT_SCHEDULE_BIRTH,
    WEFT_SCHEDULE_WAKING,
    WEFT_SCHEDULE_SWITCH,
    WEFT_SCHEDULE_INSTANT_WAKING, /* ends a wait that took no time */
} WeftScheduleKind;

/* A task is a thread, WEFT_CPU_IDLE, or one that stands for unknown or concealed threads. */
typedef struct {
    int64_t time;
    WeftScheduleKind kind;
    uint32_t cpu;
    uint32_t task;  /* switched out, the creator, or the waker, which for an interrupt is idle */
    uint32_t other; /* switched in, born, or woken */
    uint16_t target_cpu;
    char state;        /* R, S, D or X */
    bool is_misplaced; /* the waker's CPU is not known, so `cpu` is a guess */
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
