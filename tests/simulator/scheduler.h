/* A seeded discrete-event model of Linux's scheduler, whose threads are C functions.
 *
 * Each thread is a coroutine, and simulated time passes only inside the calls below, so the code
 * between two of them is atomic. One simulation runs at a time. Durations that are `double` are
 * microseconds of a CPU at full speed; those that are `int64_t` are nanoseconds. */
#pragma once

#include "tests/simulator/recorder.h"

/* What a CPU's time truly went to. The order is that in which waiting threads claim idle CPUs. */
typedef enum {
    LOSS_NONE, /* useful work, or a wait that holds nothing up */
    LOSS_QUOTA,
    LOSS_OVERSUBSCRIPTION,
    LOSS_LOCK,
    LOSS_KERNEL_LOCK,
    LOSS_IO,
    LOSS_SLEEP,
    LOSS_SPINNING,
    LOSS_FALSE_SHARING,
    LOSS_TRUE_SHARING,
    LOSS_SERIAL,
    LOSS_IMBALANCE,
    LOSS_PIPELINE,
    LOSS_HERD,
    LOSS_CHURN,
    LOSS_EXTRA_WORK,
    LOSS_SLOWER_CPU,
    LOSS_OVERHEAD, /* what a healthy program loses too, as in starting and ending its threads */
    LOSS_COUNT,
} Loss;

typedef struct {
    int64_t wall;
    int64_t cpu;
    int64_t account[LOSS_COUNT]; /* of the machine's `width` CPUs, over the wall time */
    WeftTrace *trace;            /* the caller's to destroy; NULL unless it was asked for */
} Outcome;

typedef struct Thread Thread;
typedef void ThreadBody(void *data);

#define ANY_CPU (-1)

typedef struct {
    const char *name;
    const char *frames; /* the outermost of all its stacks */
    ThreadBody *body;
    void *data;
    int cpu; /* that it is pinned to, or ANY_CPU */
    bool is_process;
} ThreadPlan;

/* Runs a program until all of its threads have ended. Tracing does not change what happens. */
Outcome sim_run(const Machine *machine, const ThreadPlan *main_thread, bool is_traced);

/* The rest is for the running thread. */
Thread *sim_self(void);
Thread *sim_spawn(const ThreadPlan *plan);
int32_t sim_tid(const Thread *thread);
bool sim_is_running(const Thread *thread);
int64_t sim_now(void);
double sim_random(double from, double to);
Recorder *sim_recorder(void);
/* Zeroed memory that lasts until the simulation ends. */
void *sim_allocate(size_t size);

/* Adds frames to the thread's stacks, until sim_return() is given the result. */
size_t sim_call(const char *frames);
void sim_return(size_t depth);

/* Says what idle CPUs are lost to from now on, where no waiting thread claims them. */
void sim_blame(Loss loss);
Loss sim_blamed(void);

void sim_compute(Place place, Loss loss, double duration);
/* The same, but ends early on preemption or sim_stop_spin(). Returns the time that is left. */
double sim_spin(Place place, Loss loss, double limit);
void sim_stop_spin(Thread *thread);

void sim_block(Place place, Loss loss, WeftLeave how);
/* Blocks until sim_wake(), or an interrupt at `time`: a timer's, or with a name that device's. */
void sim_block_until(Place place, Loss loss, int64_t time, const char *device);
/* Does nothing to a thread that is not blocked. */
void sim_wake(Thread *thread, Place place);
void sim_trace_futex(WeftSchedKind kind, uint64_t address, int operation, uint32_t expected);
