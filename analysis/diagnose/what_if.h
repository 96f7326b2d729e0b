/* How long a run would take with something changed. */
#pragma once

#include "analysis/diagnose/finding.h"

/* The largest factor and number of CPUs that may be asked for. */
#define WEFT_MAX_FASTER 1000000
#define WEFT_MAX_WHAT_IF_CPUS WEFT_MAX_CPUS

typedef struct {
    const char *function; /* its whole name, or the part after its last :: */
    double factor;        /* for its CPU time and that of its callees; below 1, it is slower */
} WeftFaster;

/* The cure of a finding. */
typedef struct {
    WeftCause cause;
    const char *function; /* as above; NULL for wherever the cause is */
} WeftFix;

/* All zero changes nothing. */
typedef struct {
    const WeftFaster *faster;
    size_t faster_count;
    /* NULL-terminated, or NULL: a lock as reports name it, or a function that takes locks. */
    const char *const *without_locks;
    uint32_t cpus;
    bool is_quiet; /* without other processes and the recorder */
    const WeftFix *fixes;
    size_t fix_count;
} WeftChanges;

/* What making one function twice as fast would save, on top of the changes. */
typedef struct {
    uint32_t function;
    int64_t cpu; /* in it and its callees */
    int64_t saving;
} WeftOpportunity;

typedef struct {
    const WeftTrace *trace;
    int64_t wall;      /* as recorded */
    int64_t replayed;  /* with no change */
    int64_t predicted; /* with the changes */
    bool is_changed;
    bool is_best_case; /* it is for another number of CPUs */
    bool is_rough;
    bool is_cpu_bound; /* nothing stands in the way, and the limit is only the work in its function
                        */
    WeftLimit limit;
    char *summary;         /* whole sentences */
    GArray *opportunities; /* WeftOpportunity, largest saving first */
    GPtrArray *notes;      /* char * */
    uint32_t cpus;         /* that the recorded run could use */
    int64_t start;         /* of the run, on the trace's clock */
    WeftTrace *timeline;   /* the changed run, if it was asked for; see replay/timeline.h */
} WeftWhatIf;

/* `base` is NULL, or a run of the same job with fewer threads: removing a lock then also removes
 * the growth in CPU time that came with it. It only reads the traces, so any thread may call it. */
WeftWhatIf *weft_what_if_create(const WeftScope *scope, const WeftTrace *base,
                                const WeftChanges *changes, GError **error);
/* The same with a timeline. */
WeftWhatIf *weft_what_if_create_drawn(const WeftScope *scope, const WeftTrace *base,
                                      const WeftChanges *changes, GError **error);
void weft_what_if_destroy(WeftWhatIf *what_if);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftWhatIf, weft_what_if_destroy)

/* The name of the limit's cause in JSON, which may also be "cpu-bound". */
static inline const char *weft_what_if_limit_name(const WeftWhatIf *what_if)
{
    return what_if->is_cpu_bound ? "cpu-bound" : weft_cause_name(what_if->limit.cause);
}
