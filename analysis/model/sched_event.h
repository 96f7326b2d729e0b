/* A scheduler event, in the one form that every input format is decoded to. */
#pragma once

#include "format/records.h"

#include <stdbool.h>

/* Bytes inside the input. They end at `size` or at a NUL, whichever is first; size 0 is no name. */
typedef struct {
    const char *text;
    uint32_t size;
} WeftName;

/* `tid` is the task that was on the CPU; the second column says what the other fields hold. */
typedef enum {
    WEFT_SCHED_NONE,       /* any other event; of trace_marker, the text is in `other_name` */
    WEFT_SCHED_SWITCH,     /* `tid` leaves as `leave` says, and `other_tid` comes in */
    WEFT_SCHED_WAKING,     /* `other_tid` is being woken, for `target_cpu` */
    WEFT_SCHED_WAKEUP,     /* the same a little later, and perhaps on the woken thread's CPU */
    WEFT_SCHED_WAKEUP_NEW, /* a new thread `other_tid` becomes runnable */
    WEFT_SCHED_FORK,       /* `tid` creates `other_tid` */
    WEFT_SCHED_NEW_TASK,   /* the same, with the clone flags in `value` */
    WEFT_SCHED_EXEC,       /* `other_tid` is the id that `tid` had before */
    WEFT_SCHED_EXIT,
    WEFT_SCHED_RENAME,      /* `other_tid` takes `other_name` */
    WEFT_SCHED_MIGRATE,     /* `other_tid` moves to `target_cpu` */
    WEFT_SCHED_BOOST,       /* by inheritance, `other_tid` goes from `level` to `other_level` */
    WEFT_SCHED_FUTEX_ENTER, /* on `address`, with the operation in `value` */
    WEFT_SCHED_FUTEX_EXIT,  /* with the result in `value` */
    /* The hrtimer `address` is set for `value`, on its own clock. `expected` is the low half of the
     * time that its slack allows. When it expires, `value` is the time on that clock. */
    WEFT_SCHED_TIMER_START,
    WEFT_SCHED_SLEEP_EXIT,    /* `tid` returns from nanosleep */
    WEFT_SCHED_TIMER_ENTER,   /* a timer's callback starts, of a high-resolution timer or not */
    WEFT_SCHED_IRQ_ENTER,     /* the handler for the device `other_name` starts */
    WEFT_SCHED_SOFTIRQ_ENTER, /* with the vector in `value` */
    WEFT_SCHED_HANDLER_EXIT,  /* any of these three ends; a trace need not have it */
    WEFT_SCHED_TASK_IN,       /* perf's switch records, which each tell of `tid` alone */
    WEFT_SCHED_TASK_OUT,      /* `tid` leaves as `leave` says */
} WeftSchedKind;

typedef enum {
    WEFT_LEAVE_PREEMPTED, /* R and R+ */
    WEFT_LEAVE_SLEEPING,
    WEFT_LEAVE_UNINTERRUPTIBLE,
    WEFT_LEAVE_IDLE, /* I and P: a kernel thread with no work */
    WEFT_LEAVE_STOPPED,
    WEFT_LEAVE_DEAD,
    WEFT_LEAVE_UNKNOWN,
} WeftLeave;

typedef enum {
    WEFT_CONTEXT_UNKNOWN, /* the input has no flags */
    WEFT_CONTEXT_TASK,
    WEFT_CONTEXT_SOFTIRQ,
    WEFT_CONTEXT_HARDIRQ,
} WeftContext;

typedef struct {
    int64_t time;
    WeftSchedKind kind;
    WeftContext context;
    WeftLeave leave;
    uint32_t cpu;        /* or WEFT_NO_CPU */
    uint32_t target_cpu; /* or WEFT_NO_CPU */
    int32_t tid;         /* 0 is the idle task; negative if not known */
    int32_t pid;         /* of `tid`; 0 if not known */
    int32_t other_tid;
    int32_t other_pid;
    WeftName name; /* of `tid`, only if the event itself carries it */
    WeftName other_name;
    uint64_t address;
    int64_t value;
    uint32_t expected; /* a futex call's `val` argument */
    WeftLevel level;   /* the priorities of the two threads, in a switch or a wakeup */
    WeftLevel other_level;
    uint16_t system; /* if it feeds a series, its number in system_events.h; otherwise 0 */
} WeftSchedEvent;
