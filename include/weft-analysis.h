/* SPDX-License-Identifier: Apache-2.0
 * Copyright 2026 The Weft authors */
/* libweft-analysis: what `weft report` and `weft compare` know, for programs in C and C++.
 * Build with `pkg-config --cflags --libs weft-analysis`.
 *
 * Ownership  You free what an _open or _create function gave you, and errors. Every other pointer
 *            belongs to the object that it came from, and lives as long as that does.
 *            The freeing functions accept NULL.
 * Rows       The structs defined here are rows of results. They may gain members at their end, so
 *            use them only through the pointers that you are given. A function that takes an
 *            `index` counts from 0 and returns NULL past the last row.
 * Units      Times are nanoseconds, and instants count from the start of the trace. A range
 *            includes `from_ns` and excludes `to_ns`. What is not known is NULL, or -1.
 * Text       Names and sentences are UTF-8. Reasons and causes have the names that Weft's JSON
 *            gives them, and later versions may add some.
 * Errors     A function that can fail returns NULL and, unless `error` is NULL, sets `*error`. The
 *            library never prints or exits, but aborts if memory runs out.
 * Threads    Any number of threads may use a trace, scope, comparison or what-if at once, until
 *            it is freed. A cursor or a set of changes serves one thread at a time. */
#ifndef WEFT_ANALYSIS_H
#define WEFT_ANALYSIS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct LibweftError LibweftError;
typedef struct LibweftTrace LibweftTrace;
typedef struct LibweftThread LibweftThread;
typedef struct LibweftCursor LibweftCursor;
typedef struct LibweftScope LibweftScope;
typedef struct LibweftComparison LibweftComparison;
typedef struct LibweftChanges LibweftChanges;
typedef struct LibweftWhatIf LibweftWhatIf;

/* As `to_ns`: up to the end of the trace. */
#define LIBWEFT_END INT64_MAX

/* Weft's version, such as "0.1.0". */
const char *libweft_version(void);

/* Errors */

/* Later versions may add codes. */
typedef enum {
    LIBWEFT_ERROR_FAILED = 0,
    LIBWEFT_ERROR_UNREADABLE = 1, /* a file is missing, or cannot be read */
    LIBWEFT_ERROR_NOT_A_TRACE = 2,
    LIBWEFT_ERROR_DAMAGED = 3,
    LIBWEFT_ERROR_UNSUPPORTED = 4, /* recognised, but not something that this version reads */
    LIBWEFT_ERROR_TOO_LARGE = 5,
    LIBWEFT_ERROR_NO_MATCH = 6 /* a range, process or thread that the trace does not have */
} LibweftErrorCode;

LibweftErrorCode libweft_error_code(const LibweftError *error);
/* The cause and the remedy, fit to show as it is. */
const char *libweft_error_message(const LibweftError *error);
void libweft_error_destroy(LibweftError *error);

/* Traces */

typedef struct {
    const char *format; /* such as "weft" or "trace.dat" */
    int64_t duration_ns;
    uint64_t switches;
    uint64_t wakeups;
    uint64_t samples;
    uint64_t lost_events;
    int32_t cpus;
} LibweftSummary;

/* Opens a trace of any format that Weft reads; "-" is standard input. `symbols` is NULL, or a
 * NULL-terminated list of binaries, debug files and folders to take missing names from. A file that
 * is cut or damaged opens as far as it can be trusted, with a warning. The file must not shrink
 * while the trace is open. */
LibweftTrace *libweft_trace_open(const char *path, const char *const *symbols,
                                 LibweftError **error);
/* The same, where `own` is NULL or a NULL-terminated list of patterns as for the option --own. */
LibweftTrace *libweft_trace_open_own(const char *path, const char *const *symbols,
                                     const char *const *own, LibweftError **error);
void libweft_trace_close(LibweftTrace *trace);

const LibweftSummary *libweft_trace_summary(const LibweftTrace *trace);
/* Sentences on what is missing or doubtful. */
const char *libweft_trace_warning(const LibweftTrace *trace, size_t index);
/* Every thread but the idle tasks. A thread has one pointer, whereas its tid may be reused. */
const LibweftThread *libweft_trace_thread(const LibweftTrace *trace, size_t index);

/* A stack is its innermost frame. It lives as long as its trace, wherever it came from. */
typedef struct LibweftFrame {
    const struct LibweftFrame *caller; /* NULL in the outermost frame */
    const char *function;              /* never NULL; with no symbol, such as libz.so.1+0x4f20 */
    const char *module;
    const char *file;
    int32_t line;
    bool is_runtime; /* of the kernel, libc or a language's runtime */
    bool is_cut;     /* the stack's outermost frames are missing */
    bool is_library; /* of neither a runtime nor the user */
    /* The frame that reports name for this stack, which is this one or a caller; and the library's
     * function that it called. */
    const struct LibweftFrame *blamed;
    const char *via;
} LibweftFrame;

/* Threads */

/* At every instant of its life, a thread is in one of these. */
typedef enum {
    LIBWEFT_STATE_RUNNING = 0,
    LIBWEFT_STATE_RUNNABLE = 1, /* waiting for a CPU */
    LIBWEFT_STATE_BLOCKED = 2,
    LIBWEFT_STATE_UNKNOWN = 3 /* the trace does not tell */
} LibweftState;

int32_t libweft_thread_tid(const LibweftThread *thread);
int32_t libweft_thread_pid(const LibweftThread *thread);
/* Its last name. */
const char *libweft_thread_name(const LibweftThread *thread);
/* Whether it is of the recorded command; with no command, of the busiest process. */
bool libweft_thread_is_target(const LibweftThread *thread);
/* Its life, as far as the trace covers it. */
int64_t libweft_thread_start_ns(const LibweftThread *thread);
int64_t libweft_thread_end_ns(const LibweftThread *thread);

/* The exact time that it spent in a state within any range. Takes logarithmic time. */
int64_t libweft_thread_state_ns(const LibweftThread *thread, LibweftState state, int64_t from_ns,
                                int64_t to_ns);
/* The same for one reason for being blocked; -1 if there is no such reason. */
int64_t libweft_thread_blocked_ns(const LibweftThread *thread, const char *reason, int64_t from_ns,
                                  int64_t to_ns);
/* Every reason for being blocked: "unknown", "mutex", "disk" and so on. */
const char *libweft_reason(size_t index);

/* Priorities */

/* A policy is "other", "batch", "idle", "fifo", "rr" or "deadline". A priority is a nice value or a
 * real-time priority, so it can be -1; where it is not known, it is 0 and the policy is NULL. */
typedef struct {
    int64_t from_ns;
    int64_t to_ns;
    const char *policy; /* the thread's own, as is the priority */
    int32_t priority;
    bool is_policy_assumed;     /* the trace tells only the priority, so this is its usual policy */
    const char *boosted_policy; /* inherited from a waiter for its lock; otherwise NULL */
    int32_t boosted_priority;
} LibweftPriority;

/* The thread's own policy and priority for most of a range. */
const char *libweft_thread_policy(const LibweftThread *thread, int64_t from_ns, int64_t to_ns);
int32_t libweft_thread_priority(const LibweftThread *thread, int64_t from_ns, int64_t to_ns);
/* The stretches of its life between changes of priority, in order; none if the trace tells none. */
const LibweftPriority *libweft_thread_priority_span(const LibweftThread *thread, size_t index);

/* Intervals */

typedef struct {
    const char *kind;            /* "thread", "timer" or "irq" */
    const char *name;            /* of the thread or device; otherwise "timer" or "interrupt" */
    const LibweftThread *thread; /* NULL unless it is one */
} LibweftWaker;

typedef struct {
    int64_t from_ns;
    int64_t to_ns;
    LibweftState state;
    int32_t cpu; /* while running; otherwise -1 */
    /* These are NULL unless the thread was blocked. */
    const char *reason;
    const char *lock; /* the label of the lock or other object that it waited on */
    const LibweftFrame *stack;
    const LibweftWaker *waker;
    bool is_estimated;      /* the stack is borrowed from a like wait */
    const char *object;     /* the name of its lock, or else the next */
    const char *descriptor; /* the file, socket, pipe or device that it waited on */
} LibweftInterval;

/* Walks a thread's intervals in order, without gaps, cut to a range. The trace must outlive it. */
LibweftCursor *libweft_cursor_create(const LibweftThread *thread, int64_t from_ns, int64_t to_ns);
/* NULL after the last. The row, with its waker, lives only until the next call. */
const LibweftInterval *libweft_cursor_next(LibweftCursor *cursor);
void libweft_cursor_destroy(LibweftCursor *cursor);

/* Scopes */

typedef struct {
    const LibweftThread *thread; /* the one woken */
    const LibweftWaker *waker;
    uint64_t count;
    int64_t wait_ns; /* in the waits that these wakeups ended */
} LibweftWakeups;

typedef enum {
    LIBWEFT_PROFILE_CPU = 0,     /* one sampling period for each sample */
    LIBWEFT_PROFILE_WAITING = 1, /* blocked and runnable time */
    LIBWEFT_PROFILE_WALL = 2     /* all of the threads' time */
} LibweftProfile;

/* `self` counts where it is the innermost frame, and `total` where it is anywhere on the stack. */
typedef struct {
    const char *name; /* in brackets for time that has no frame */
    const char *module;
    uint64_t self_samples;
    uint64_t total_samples;
    int64_t self_ns;
    int64_t total_ns;
} LibweftFunction;

typedef struct {
    const char *name;  /* its symbol */
    const char *label; /* never NULL: "cache_mutex", "the lock inside rand" */
    const char *kind;  /* a reason, such as "mutex" */
    uint64_t address;  /* 0 for a lock in the kernel */
    uint64_t waits;
    int64_t wait_ns; /* each wait lasts until its thread runs again */
    int64_t worst_ns;
    const LibweftFrame *waiter_stack; /* where most of the waiting was */
    const LibweftFrame *holder_stack; /* where the holders that caused most of it let go */
    bool is_estimated;                /* the stacks rest on a sample of the waits */
    bool is_in_library;               /* it belongs to a library, which takes it for the user */
} LibweftLock;

typedef struct {
    const char *cause; /* as in a finding; of a what-if, also "cpu-bound" or "unexplained" */
    const char *function;
    const char *object;
} LibweftLimit;

typedef struct {
    const char *cause;         /* such as "lock-contention" */
    int64_t cost_ns;           /* in CPU time */
    int64_t predicted_wall_ns; /* of the run without this cause */
    const char *function;      /* the user's own function to change */
    const char *object;        /* the lock or variable */
    const LibweftFrame *stack;
    const char *summary; /* whole sentences, as is the advice */
    const char *advice;
    int64_t from_ns; /* a typical stretch */
    int64_t to_ns;
    const LibweftThread *const *threads; /* those involved, the culprit first; NULL-terminated */
    int64_t saving_ns;                   /* in wall time, by its cure alone */
    int64_t predicted_low_ns;            /* an interval for the prediction, from the repeats */
    int64_t predicted_high_ns;
    const LibweftLimit *next_limit; /* what would hold the run back after its cure */
    bool is_rough;                  /* an unchanged replay misses the recorded time by over 10% */
    const char *via; /* the library's function in which `function` spends that time */
} LibweftFinding;

/* A range of a trace and some of its threads. `process` and `threads` are as the options --process
 * and --thread of `weft report`; with both NULL, the scope has the target's threads. The trace must
 * outlive it. Each kind of result is computed once, when it is first asked for. */
LibweftScope *libweft_scope_create(const LibweftTrace *trace, int64_t from_ns, int64_t to_ns,
                                   const char *process, const char *threads, LibweftError **error);
void libweft_scope_destroy(LibweftScope *scope);

const LibweftThread *libweft_scope_thread(const LibweftScope *scope, size_t index);
/* Who woke whom, most often first. */
const LibweftWakeups *libweft_scope_wakeups(const LibweftScope *scope, size_t index);
/* Hottest first. */
const LibweftFunction *libweft_scope_function(const LibweftScope *scope, LibweftProfile profile,
                                              size_t index);
/* The locks that its threads waited for, costliest first. */
const LibweftLock *libweft_scope_lock(const LibweftScope *scope, size_t index);
/* By the wall time that their cure saves; a healthy program has none. */
const LibweftFinding *libweft_scope_finding(const LibweftScope *scope, size_t index);
/* What `weft report --json` prints. */
const char *libweft_scope_json(const LibweftScope *scope);

/* What if */

/* At first it changes nothing. The names are copied, and are checked against a trace only by
 * libweft_what_if_create(). Each change is as the option of `weft what-if` with that name. */
LibweftChanges *libweft_changes_create(void);
void libweft_changes_destroy(LibweftChanges *changes);
void libweft_changes_faster(LibweftChanges *changes, const char *function, double factor);
void libweft_changes_without_lock(LibweftChanges *changes, const char *name);
void libweft_changes_cpus(LibweftChanges *changes, uint32_t cpus);
void libweft_changes_quiet_machine(LibweftChanges *changes);

typedef struct {
    int64_t wall_ns;           /* as recorded */
    int64_t replayed_wall_ns;  /* with no change */
    int64_t predicted_wall_ns; /* with the changes */
    const LibweftLimit *limit; /* what would limit the run then */
    const char *summary;       /* whole sentences */
    bool is_best_case;         /* it is for another number of CPUs */
    bool is_rough;
} LibweftPrediction;

/* What making one function twice as fast would save, on top of the changes. */
typedef struct {
    const char *function;
    int64_t cpu_ns; /* in it and its callees */
    int64_t saving_ns;
} LibweftOpportunity;

/* Replays a scope. `changes` may be NULL. The trace must outlive the result. */
LibweftWhatIf *libweft_what_if_create(const LibweftScope *scope, const LibweftChanges *changes,
                                      LibweftError **error);
void libweft_what_if_destroy(LibweftWhatIf *what_if);

const LibweftPrediction *libweft_what_if_prediction(const LibweftWhatIf *what_if);
/* Largest saving first. */
const LibweftOpportunity *libweft_what_if_opportunity(const LibweftWhatIf *what_if, size_t index);
/* Sentences on how far the figures can be trusted. */
const char *libweft_what_if_warning(const LibweftWhatIf *what_if, size_t index);
/* What `weft what-if --json` prints. */
const char *libweft_what_if_json(const LibweftWhatIf *what_if);

/* Comparisons */

typedef struct {
    const LibweftTrace *trace; /* of the repeat with the median wall time */
    const char *path;
    int64_t wall_ns;
    int64_t cpu_ns;
    double speedup;   /* against the first run */
    uint32_t threads; /* as asked for, or else those that did real work */
} LibweftRun;

typedef struct {
    const char *cause; /* or "unexplained" */
    int64_t time_ns;   /* negative for a gain */
} LibweftLoss;

/* Compares two traces of one job, or the first and last runs in a folder that `weft scale` wrote.
 * `symbols` is as for libweft_trace_open(). */
LibweftComparison *libweft_comparison_open(const char *base, const char *other,
                                           const char *const *symbols, LibweftError **error);
LibweftComparison *libweft_comparison_open_folder(const char *folder, const char *const *symbols,
                                                  LibweftError **error);
/* The same two, with `own` as for libweft_trace_open_own(). */
LibweftComparison *libweft_comparison_open_own(const char *base, const char *other,
                                               const char *const *symbols, const char *const *own,
                                               LibweftError **error);
LibweftComparison *libweft_comparison_open_folder_own(const char *folder,
                                                      const char *const *symbols,
                                                      const char *const *own, LibweftError **error);
void libweft_comparison_close(LibweftComparison *comparison);

/* The answer in a sentence or two. */
const char *libweft_comparison_verdict(const LibweftComparison *comparison);
const LibweftRun *libweft_comparison_run(const LibweftComparison *comparison, size_t index);
/* The rows sum to the CPU time that the last run lost against perfect scaling. Runs that differ in
 * more than their thread count have none. */
const LibweftLoss *libweft_comparison_loss(const LibweftComparison *comparison, size_t index);
/* Of the last run's trace, and by what their cure saves. Those of the machine come last. */
const LibweftFinding *libweft_comparison_finding(const LibweftComparison *comparison, size_t index);
/* Sentences on how far the figures can be trusted. */
const char *libweft_comparison_warning(const LibweftComparison *comparison, size_t index);
/* What `weft compare --json` prints. */
const char *libweft_comparison_json(const LibweftComparison *comparison);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
