/* The state that the parts of the machine share. Nothing outside this folder includes it. */
#pragma once

#include "analysis/import/machine/machine.h"
#include "analysis/import/machine/storage.h"
#include "analysis/model/index/row_set.h"
#include "analysis/model/index/search.h"

/* The kernel's PID_MAX_LIMIT. A larger id is taken for one that is not known. */
#define MAX_TID (1 << 22)

/* The kernel keeps 15 bytes of a name; Android's tools and perf may know a longer one. */
#define NAME_SIZE 64

/* Later times are taken for this one, so that no difference of two times overflows. */
#define MAX_TIME (INT64_C(1) << 62)

/* About as many threads as the processor's cache holds while their tracks grow. */
#define RECENT_TID_COUNT 256

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)

typedef struct {
    int64_t time;
    uint32_t source; /* as WeftWait.waker */
    WeftWakerKind kind;
} Waker;

/* The value that a futex call waits to see change, where it tells what the futex is. */
typedef enum {
    EXPECTS_UNKNOWN,
    EXPECTS_OTHER,
    EXPECTS_ONE,       /* the simplest home-made lock, or any flag */
    EXPECTS_TWO,       /* a contended mutex of glibc or Rust */
    EXPECTS_MINUS_ONE, /* a contended mutex of libgomp */
    EXPECTS_TID,       /* glibc's join */
} Expectation;

/* A futex call that some thread blocked in, or its wake of the futex that it had last blocked on.
 * Until locks are named, WeftWait.lock indexes these. */
typedef struct {
    uint64_t address;
    uint32_t thread;
    uint16_t operation;
    uint16_t expects; /* Expectation */
} FutexCall;

/* A high-resolution timer that has been started. */
typedef struct {
    uint64_t address;
    int64_t due; /* 0 once it has expired */
    uint32_t slack;
} SetTimer;

/* A thread while it is being built. Its last interval is open. */
typedef struct Task Task;
struct Task {
    WeftThread thread; /* its track and waits are the storage's until the machine finishes */
    ThreadArrays arrays;
    Storage *storage;

    /* What is seldom needed comes next, and keeps the storage's cache lines from the machine's. */
    int64_t start;
    int64_t end;        /* if it has ended */
    GArray *priorities; /* WeftPriority, as events show them; or NULL */
    FutexCall futex;
    uint32_t last_timer; /* one more than its latest row of the timers, until its call returns */
    uint32_t futex_row;  /* of the last call that it blocked in */
    int32_t pid;         /* 0 if not known, as are the next two */
    int32_t parent_pid;
    int32_t local_pid;
    Task *sibling; /* towards the one thread that stands for its process */

    /* What each switch and wakeup needs lies from here up to `name`. */
    int64_t since;     /* when the last interval began */
    int64_t unblocked; /* when the last wait ended, if it has */
    WeftState state;
    uint32_t index;
    uint32_t cpu;            /* where it runs, or last ran */
    uint32_t interval_count; /* these two with the staged ones */
    uint32_t wait_count;
    uint32_t row_count; /* these two of the staged ones */
    uint32_t staged_wait_count;
    bool has_history; /* its state has been known at some time */
    bool has_run;
    bool is_exiting;
    bool is_over; /* as `thread.has_ended` */
    bool is_in_futex;
    WeftLevel level;
    Waker early_waker; /* of a waking that found it still on its CPU */
    uint32_t name_size;
    char name[NAME_SIZE];
    StagedRow rows[STAGED_ROWS];
    WeftWait waits[STAGED_WAITS];
};

typedef struct {
    WeftCpu cpu;       /* without its track */
    CpuArrays *arrays; /* as with a thread, the last interval is open */
    Storage *storage;
    int64_t since;
    uint32_t runner; /* of that interval, as the track has it */
    uint32_t row_count;
    int32_t tid; /* of what is running: 0 for the idle task, negative if not known */
    Task *task;
    int32_t previous_tid;
    bool has_history;
    int64_t last_event;
    int64_t confirmed;  /* when an event last showed `tid` to be running */
    uint32_t open_loss; /* one of the trace's losses, which lasts until the CPU's next event */

    Task *departed; /* was running here when it turned up on another CPU */
    int64_t departed_at;

    Waker hard_handler; /* the last to start in each context; of no kind once it is over */
    Waker soft_handler;
    SetTimer timer; /* whose callback started last, with its time on the trace's clock */
    StagedRow rows[STAGED_ROWS];
} Cpu;

/* A span of a thread's track that has to be edited. */
typedef struct {
    uint32_t thread;
    WeftRange range;
} ThreadSpan;

/* What side tables say about an id, for when an event first mentions it. */
typedef struct {
    int32_t tid;
    int32_t pid;
    int32_t parent_pid;
    uint32_t flags;
    WeftFoundState state;
    const char *name;
} Hint;

typedef struct SeriesState SeriesState;

struct WeftMachine {
    WeftTrace *trace;
    Storage *storage;
    WeftJobs *jobs;                       /* or NULL */
    const char *const *own_patterns;      /* or NULL */
    const WeftDeclarations *declarations; /* or NULL */
    GPtrArray *tasks;                     /* Task, by index */
    Task **by_tid;
    uint32_t tid_capacity;
    int32_t recent_tids[RECENT_TID_COUNT];
    size_t unfetched_events; /* how many more to take without fetching their threads first */
    Cpu *cpus;
    uint32_t cpu_count;
    WeftRowSet hints;      /* Hint */
    WeftRowSet futexes;    /* FutexCall */
    WeftRowSet devices;    /* const char *, as in the trace's devices */
    WeftRowSet set_timers; /* SetTimer */
    GArray *unknown_spans; /* ThreadSpan: time that later events showed not to be known */

    bool has_start;
    bool is_start_stated;
    int64_t start;
    int64_t last_event;
    int64_t stated_end; /* by an end or progress record; 0 with neither */
    bool has_wakings;
    bool has_futex_wakes;
    bool has_found_states; /* a crop may have these and no switch at all */
    bool has_handler_exits;
    bool has_task_switches;
    bool has_completions; /* of requests, whose waiters are then woken */
    uint64_t unflagged_wakeups;
    uint64_t task_switches;
    const char *exceeded; /* the limit that the input is past, or NULL */

    GArray *queued; /* WeftRecord: thread and task records that wait for their time */
    guint next_queued;
    bool is_queue_sorted;
    int64_t queue_time; /* of the earliest; INT64_MAX with none */

    GArray *marks;         /* Mark */
    WeftRowSet mark_names; /* const char *, as in the trace's zones */
    bool has_mark_records;

    SeriesState *series;

    GArray *samples;    /* WeftSampleRecord */
    GArray *blocks;     /* WeftBlockRecord */
    GArray *wakes;      /* WeftWakeRecord */
    GArray *late;       /* WeftRecord: targets, aliases, names and affinities, which need threads */
    GArray *parks;      /* WeftParkRecord */
    GArray *priorities; /* WeftPriorityRecord */
    GArray *timers;     /* WeftTimerRecord */
    GArray *objects;    /* WeftObjectRecord */

    GArray *stated_intervals; /* StatedInterval */
    GArray *stated_locks;     /* WeftLock */
};

static inline bool is_valid_tid(int32_t tid)
{
    return tid > 0 && tid <= MAX_TID;
}

static inline Task *machine_task(const WeftMachine *machine, uint32_t index)
{
    return g_ptr_array_index(machine->tasks, index);
}
