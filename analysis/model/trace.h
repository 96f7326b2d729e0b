/* A loaded trace. It is immutable, so any number of threads may read it at once.
 *
 * Rows are joined by index. Times are nanoseconds on the trace's own clock; users count from
 * `range.from`. Every string is valid UTF-8 without control characters. */
#pragma once

#include "analysis/model/cpu_track.h"
#include "analysis/model/events.h"
#include "analysis/model/series.h"
#include "analysis/model/stacks.h"
#include "analysis/model/thread.h"
#include "analysis/model/zones.h"

/* Inputs past these limits are refused. */
#define WEFT_MAX_CPUS 8192
#define WEFT_MAX_THREADS (1 << 22)

/* Nanoseconds: what most profilers use, for a trace that does not state its sampling period. */
#define WEFT_NOMINAL_PERIOD 1000000

typedef struct {
    int32_t pid; /* as the user knows it; 0 if the trace does not tell a thread's process */
    int32_t kernel_pid;
    uint32_t parent;     /* a process, or WEFT_NONE */
    const char *name;    /* with what tells it from its namesakes: "cc1plus big.cpp" */
    const char *program; /* without that */
    GStrv arguments;     /* the program first; or NULL */
    int32_t rank;        /* in an MPI job, or -1; known only along with the arguments */
    uint32_t *threads;   /* oldest first */
    uint32_t thread_count;
} WeftProcess;

typedef struct {
    WeftCpuTrack track;
    bool is_online; /* it has events, or the recorder listed it */
    bool has_topology;
    WeftCpuRecord topology;
} WeftCpu;

/* Something that threads waited on: a futex-based object of any kind, or a lock in the kernel. */
typedef struct {
    WeftReason kind;
    const char *name;   /* its symbol and offset, or a known lock such as mmap_lock; or NULL */
    const char *inside; /* the call that takes it for the user, such as rand; or NULL */
    uint64_t address; /* 0 for a lock in the kernel, and for one that is known by its call sites */
    uint32_t process; /* the first that waited on it */
    WeftRegion region;
    /* For a library's own lock: its function that takes it, and its file unless that is the
     * program's. Otherwise NULL. */
    const char *taker;
    const char *library;
} WeftLock;

/* A semaphore or a flag serves as a lock if more than this share of its waits is ended by threads
 * that also wait for it. Where it signals work, the producer only ever wakes. */
#define WEFT_MIN_MUTUAL_SHARE 0.8

/* What lay at an address. `record.module` is an index, and `record.pid` the kernel's. */
typedef struct {
    uint32_t process;
    WeftAddressRecord record;
} WeftAddress;

/* From `since` on, events that name `kernel_tid` mean `thread`. */
typedef struct {
    int64_t since;
    int32_t kernel_tid;
    uint32_t thread;
} WeftTidClaim;

/* What the trace has to go on. */
typedef enum {
    WEFT_HAS_SWITCHES = 1 << 0,
    WEFT_HAS_ALL_TASKS = 1 << 1, /* the switches are those of the whole machine */
    WEFT_HAS_WAKEUPS = 1 << 2,
    WEFT_HAS_SAMPLES = 1 << 3,
    WEFT_HAS_WAIT_STACKS = 1 << 4,
    WEFT_HAS_FUTEXES = 1 << 5,
    WEFT_HAS_TARGET = 1 << 6, /* it names its target; otherwise that is its busiest process */
} WeftTraceContents;

typedef struct {
    uint64_t switches;
    uint64_t wakeups;
    uint64_t samples;
    uint64_t other_samples; /* of waits or of other events, and so no part of the CPU profile */
    uint64_t cut_stacks;    /* among the samples */
    uint64_t lost_events;
    uint64_t lost_samples;
    uint64_t lost_wait_stacks;
    uint64_t missing_switches; /* shown by the events around them, with no loss reported */
    uint64_t skewed_events;    /* stamped earlier than their thread's previous event */
} WeftCounters;

typedef struct {
    const char *format; /* such as "weft" */
    WeftRange range;
    uint32_t contents;      /* WeftTraceContents */
    uint32_t flags;         /* WeftSessionFlags */
    int64_t sample_period;  /* 0 if not known */
    const char *start_cpus; /* the affinity that the target began with, such as 0-3; or NULL */
    WeftCounters counters;
    WeftEndRecord end; /* its fields other than the time are -1 if not known */

    WeftThread *threads; /* without the idle tasks */
    bool *is_target;     /* by thread */
    uint32_t thread_count;
    WeftProcess *processes;
    uint32_t process_count;
    WeftCpu *cpus;
    uint32_t cpu_count;
    WeftLock *locks;
    uint32_t lock_count;
    WeftStacks stacks;
    WeftZones zones;
    WeftSeriesSet series;

    GArray *claims;      /* WeftTidClaim, by tid and time */
    GPtrArray *devices;  /* const char *: the sources of interrupts */
    GArray *addresses;   /* WeftAddress, by process and address */
    GArray *losses;      /* WeftLossRecord, by time */
    GArray *cpu_usage;   /* WeftCpuUsageRecord, by time */
    GArray *quotas;      /* WeftQuotaRecord, by time */
    GArray *counts;      /* WeftCountRecord, in no order */
    GArray *info;        /* WeftInfoRecord */
    GPtrArray *notes;    /* const char *: the recorder's warnings, which a copy must keep */
    GPtrArray *warnings; /* const char *: those, and all that loading found missing or doubtful */
    GPtrArray *damage;   /* const char *: the warnings that tell of a cut or damaged file */
    bool is_cut;         /* one of them says that the file's end is missing */
    WeftEvents *events;  /* or NULL */
    GStringChunk *strings;
} WeftTrace;

/* An empty trace, for the state machine to fill. */
WeftTrace *weft_trace_create(void);
void weft_trace_destroy(WeftTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTrace, weft_trace_destroy)

/* For importers: a clean copy of `text` that lives as long as the trace. NULL counts as empty. */
const char *weft_trace_intern(WeftTrace *trace, const char *text);

/* Build the running totals of the threads' tracks, and of the CPUs' once the target is known. The
 * viewer has them built again with the fine stride, before it shares the trace. */
void weft_trace_index_threads(WeftTrace *trace, WeftStride stride);
void weft_trace_index_cpus(WeftTrace *trace, WeftStride stride);

/* The weight of a usual sample. Where the period is not known, weights are only in proportion. */
static inline uint32_t weft_trace_usual_weight(const WeftTrace *trace)
{
    return trace->sample_period > 0 ? (uint32_t)trace->sample_period : WEFT_NOMINAL_PERIOD;
}

/* The value of a WeftInfoRecord, or NULL. */
const char *weft_trace_info(const WeftTrace *trace, const char *key);

/* The thread that had this id in events at `time`, or WEFT_NONE. Takes logarithmic time. */
uint32_t weft_trace_find_thread(const WeftTrace *trace, int32_t kernel_tid, int64_t time);

/* What lay at `address` in that process, or NULL. */
const WeftAddressRecord *weft_trace_find_address(const WeftTrace *trace, uint32_t process,
                                                 uint64_t address);

/* Sets the flag of every descendant of the processes whose flag is set. */
void weft_trace_add_descendants(const WeftTrace *trace, bool *has_process);

/* Appends a range to an array of ascending ones, joining it to the last if they touch. */
void weft_ranges_append(GArray *ranges, WeftRange range);
