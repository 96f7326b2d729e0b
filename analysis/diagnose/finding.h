/* One thing that slows a program down, in plain words and with its evidence. */
#pragma once

#include "analysis/query/scope.h"

typedef enum {
    WEFT_CAUSE_LOCK_CONTENTION,
    WEFT_CAUSE_KERNEL_LOCK_CONTENTION,
    WEFT_CAUSE_SPINNING,
    WEFT_CAUSE_FALSE_SHARING,
    WEFT_CAUSE_TRUE_SHARING,
    WEFT_CAUSE_SERIAL_SECTION,
    WEFT_CAUSE_LOAD_IMBALANCE,
    WEFT_CAUSE_PIPELINE_STALL,
    WEFT_CAUSE_OVERSUBSCRIPTION,
    WEFT_CAUSE_SLOWER_CPU,
    WEFT_CAUSE_CPU_QUOTA,
    WEFT_CAUSE_THREAD_CHURN,
    WEFT_CAUSE_IO_WAIT,
    WEFT_CAUSE_SLEEP,
    WEFT_CAUSE_EXTRA_WORK,
    WEFT_CAUSE_THUNDERING_HERD,
    WEFT_CAUSE_SHARED_HARDWARE,
    WEFT_CAUSE_LOAD_GENERATOR,
    WEFT_CAUSE_START_UP, /* this and the last two are only in an account, never in a finding */
    WEFT_CAUSE_PRIORITY_INVERSION,
    WEFT_CAUSE_SCHEDULING_LATENCY,
    WEFT_CAUSE_RECORDER,
    WEFT_CAUSE_UNEXPLAINED,
    WEFT_CAUSE_COUNT,
} WeftCause;

/* The name used in JSON, "lock-contention"; and the same in plain words, "lock contention". */
const char *weft_cause_name(WeftCause cause);
const char *weft_cause_label(WeftCause cause);

/* What holds a run back. Its function is one of the trace's. */
typedef struct {
    WeftCause cause;   /* WEFT_CAUSE_UNEXPLAINED if nothing stands out */
    uint32_t function; /* 0 if not known */
    char *object;      /* or NULL */
} WeftLimit;

/* Such as "serial section in load_index". Free it with g_free(). */
char *weft_limit_describe(const WeftTrace *trace, const WeftLimit *limit);

/* The part of a timeline that shows a cause best, with one interval of it that lies wholly inside.
 */
typedef struct {
    WeftRange stretch; /* empty if no interval shows it */
    uint32_t thread;
    uint32_t interval;
    bool is_in_function; /* it runs or is blocked in the finding's function */
} WeftEvidence;

/* Its indexes are those of the trace in which it was found. */
typedef struct {
    WeftCause cause;
    int64_t cost; /* in CPU time */
    /* The run's wall time without it, on a quiet machine, and how much shorter that is than with
     * it. With several repeats these are medians, and the interval is that of the first. */
    int64_t predicted_wall;
    int64_t saving;
    int64_t predicted_low;
    int64_t predicted_high;
    double work; /* divided by a predicted time, it gives the throughput; 0 with none */
    /* A finding about latency has the worst delay, and otherwise this is 0. Its cost is then the
     * sum of the delays, and it predicts no saving. */
    int64_t delay;
    WeftLimit next_limit; /* what its cure would leave to hold the run back */
    uint32_t function;    /* the user's own function to change; 0 if not known */
    uint32_t via;         /* the library's function in which it spends that time; or 0 */
    uint32_t stack;       /* a typical one through that function; or WEFT_STACK_NONE */
    char *object;         /* the lock or variable; or NULL */
    char *summary;        /* whole sentences, as is the advice */
    char *advice;
    bool is_rough;      /* an unchanged replay misses the recorded time by much */
    bool assumes_quiet; /* other processes took much, and the prediction leaves that out */

    /* Where to look. */
    WeftRange range; /* a typical stretch */
    GArray *threads; /* uint32_t: the threads involved, with the culprit first; may be empty */
    uint32_t lock;   /* or WEFT_NONE */
    WeftEvidence evidence;
} WeftFinding;

/* What one trace can show: WeftFinding rows, by what their cure saves, and none for a healthy
 * program. Unreferencing the array frees them. It only reads the trace, so any thread may call it.
 */
GArray *weft_scope_findings(const WeftScope *scope);
