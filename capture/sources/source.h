/* What a recording source is, and what all of them share. A new source is one file that defines a
 * WeftSource, and one row of the table in sources.c. */
#pragma once

#include "capture/kernel/clock.h"
#include "capture/kernel/id_table.h"
#include "capture/kernel/perf_event.h"
#include "capture/kernel/perf_rings.h"
#include "capture/sources/drain/pages.h"
#include "capture/sources/sizing.h"
#include "capture/sources/tracer.h"
#include "capture/stacks/unwind_pool.h"
#include "capture/target/pid_map.h"
#include "capture/target/tasks.h"
#include "capture/target/user.h"

typedef struct WeftDescriptors WeftDescriptors;

/* It belongs to the thread that records. Only `output` and `helper` may be used from another. */
typedef struct {
    const WeftRecordOptions *options;
    const WeftUser *user; /* whom the command runs as; or NULL */
    WeftOutput *output;
    const char *command_setting; /* a NAME=VALUE that create() gives the command; or NULL */

    /* Known from prepare() on. */
    WeftHelper *helper;
    char *instance_name;
    int32_t command_pid; /* the held command, if it is the target; or 0 */
    int32_t load_pid;    /* the same, if something else is */
    GArray *cpus;
    WeftPerfAccess perf_access;
    WeftTracer *tracer;  /* NULL if perf's records are the only account of the scheduling */
    WeftPidMap *pid_map; /* or NULL */
    GPtrArray *rings;    /* the WeftPerfRings that sources want drained, in one time order */
    const WeftPageSource *pages; /* the tracer's; or NULL */
    bool *is_sampled;            /* for each of `cpus` */
    WeftSizing sizing;
    uint32_t stack_size;      /* in bytes, of a stack's copy */
    GHashTable *initial_pids; /* the target's; filled by the source that lists the threads */
    WeftKernelSymbols *kernel_symbols; /* or NULL */
    WeftDescriptors *descriptors;
    WeftSessionRecord session; /* its start is known from begin() on */

    /* In use from begin() on. */
    struct {
        void (*see)(void *state, int fd);
        void *state;
    } file_observer; /* is shown each file that the target maps as code, for the first time */
    WeftUnwindPool *unwind_pool;
    WeftDrainThreads *drain_threads;
    GPtrArray *new_stacks; /* jobs whose stacks still lie in the rings */
    WeftTasks tasks;
    WeftSchedActivity activity;
    bool needs_full_rate; /* of samples, however long the recording */
    int64_t busy_time;    /* of all CPUs, as the samples tell it */
    int64_t end;          /* 0 until the sources have stopped in good order */
} WeftCapture;

/* These two are for the members that hold no more than memory. It must have its `cpus`. */
void weft_capture_init(WeftCapture *capture);
void weft_capture_deinit(WeftCapture *capture);

typedef struct {
    int64_t time; /* the kernel's buffers are drained up to here */
    bool is_last;
    bool is_flushed;        /* the file is, after this round */
    bool samples_more_cpus; /* set by the sampler when `is_sampled` has grown */
    bool is_over_limit;     /* set by a source that saw what the flight recorder should save */
} WeftRound;

/* The steps of a source's life, in order. Each may be NULL. `state` is `state_size` bytes that
 * start as zero, except that their first member is the WeftCapture pointer. */
typedef struct {
    size_t state_size;
    /* Before the command is forked. */
    bool (*create)(void *state, GError **error);
    /* If this is false, the source takes no further step but finish(). */
    bool (*applies)(const WeftCapture *capture);
    /* With privileges, while the command is held. */
    bool (*prepare)(void *state, GError **error);
    /* Turns on the events that take stacks, just before the command is released. Nothing empties
     * the rings until then, and setting up may take longer than they last. */
    void (*start)(void *state);
    /* The file takes records from now on. */
    void (*begin)(void *state);
    /* Once in each round, after the tracer's pages and the perf rings. */
    void (*drain)(void *state, WeftRound *round);
    /* Writes afresh what a flight recorder's file needs in order to start at `now`. */
    void (*restate)(void *state, int64_t now);
    /* Ends its events. Those in the kernel's buffers are still delivered. */
    void (*stop)(void *state);
    /* Releases what the state holds, even if earlier steps failed or never came. */
    void (*finish)(void *state);
} WeftSource;

extern const WeftSource weft_counters_source, weft_task_watcher_source, weft_cpu_sampler_source,
    weft_tracer_source, weft_initial_threads_source, weft_thread_sampler_source,
    weft_wait_stacks_source, weft_marks_source, weft_proc_stacks_source, weft_proc_poller_source,
    weft_arguments_source, weft_python_source, weft_go_locks_source, weft_descriptors_source,
    weft_policies_source, weft_system_source, weft_cpu_poller_source;

/* Makes an event's samples carry all that unwinding needs. */
void weft_perf_ask_for_stacks(struct perf_event_attr *attributes, uint32_t stack_size);

/* Whether perf events can be opened for whole CPUs, and matched with the scheduler's events. */
bool weft_capture_sees_all_cpus(const WeftCapture *capture);
/* The sizing for the CPUs that are sampled now. */
WeftSizing weft_capture_choose_sizing(const WeftCapture *capture);
/* Enables those of `events` that are on a sampled CPU. They go through `cpus` again and again. */
void weft_capture_enable_where_sampled(const WeftCapture *capture, const GArray *events);
/* The int32_t ids of the threads that the target's first processes have now. */
GArray *weft_capture_target_threads(const WeftCapture *capture);
/* Starts to follow a process that already runs, from `time` on. It has no threads yet. */
WeftTaskGroup *weft_capture_adopt(WeftCapture *capture, int32_t pid, bool is_target, int64_t time);
/* The process that was running at a perf record, if it is followed. */
WeftTaskGroup *weft_capture_find_process(WeftCapture *capture, const WeftPerfRecord *record);
void weft_capture_note_loss(WeftCapture *capture, WeftLossRecord loss);
/* For the handler of a ring. Has the stack of `sample` unwound, and written with `unfinished`, a
 * record that has one. If the unwinders are too far behind, it notes a loss instead. */
void weft_capture_add_stack(WeftCapture *capture, const WeftPerfRecord *record,
                            WeftPerfSample sample, const WeftRecord *unfinished);
/* The policy and priority that a thread has now. Its level is 0 if the thread is gone. */
WeftPriorityRecord weft_capture_read_priority(const WeftCapture *capture, int32_t tid);
/* Empties the kernel's buffers. Returns how full the fullest of tracefs was, from 0 to 1. */
double weft_capture_drain(WeftCapture *capture, bool is_flushed);
/* Names the round's futexes, and lets go of processes that have ended. */
void weft_capture_end_round(WeftCapture *capture, int64_t now);
