/* What the run queues (run_queues.c) and the threads' side of the scheduler (scheduler.c) share. */
#pragma once

#include "tests/simulator/scheduler.h"

#include <ucontext.h>

#define NEVER INT64_MAX

typedef struct Cpu Cpu;

struct Thread {
    ThreadPlan plan;
    int32_t tid;
    int32_t pid;
    bool is_target;
    ucontext_t context;
    void *stack;
    GString *frames;

    Cpu *cpu;         /* where it runs, is queued or last ran */
    WeftLeave leave;  /* WEFT_LEAVE_PREEMPTED for as long as it wants a CPU */
    int64_t vruntime; /* against its CPU's floor while it is on no queue */
    int64_t blocked_at;
    int64_t wake_at;
    const char *device;
    Loss claim; /* on an idle CPU, while it is not running */

    Place place;
    Loss loss;
    double remaining; /* nanoseconds at full speed */
    double unspun;
    bool is_spinning;
};

struct Cpu {
    uint32_t index;
    Cpu *sibling; /* or NULL */
    Thread *current;
    GPtrArray *queue; /* without the current thread */
    double speed;
    int64_t floor; /* the least vruntime here, which never falls */
    int64_t settled_at;
    int64_t switched_at;
    int64_t done_at;
    int64_t reschedule_at;
};

typedef struct {
    Machine machine;
    Recorder *recorder;
    GRand *random;
    int64_t now;
    Cpu cpus[MAX_CPUS];
    uint32_t queued;
    uint32_t running; /* of the target's threads, as are the next two */
    uint32_t alive;
    uint32_t claims[LOSS_COUNT];
    Loss blamed;
    Outcome outcome;

    int64_t quota_used;
    bool is_throttled;
    uint64_t throttle_count;
    int64_t throttled_time;
} Simulation;

static inline WeftName thread_name(const Thread *thread)
{
    return thread ? (WeftName){thread->plan.name, (uint32_t)strlen(thread->plan.name)}
                  : (WeftName){0};
}

static inline Position thread_position(const Thread *thread, Place place)
{
    return (Position){thread->tid, thread->pid, thread->frames->str, place};
}

void thread_claim(Simulation *simulation, Thread *thread, Loss loss);

/* Books the time since a core's last change. It must come before the next, and cpu_plan() after. */
void cpu_settle(Simulation *simulation, Cpu *cpu);
void cpu_plan(Simulation *simulation, Cpu *cpu);
/* Switches to the thread that is most owed the CPU. */
void cpu_schedule(Simulation *simulation, Cpu *cpu);

/* Queues a thread that has become runnable, and sets its `cpu`. */
void queues_admit(Simulation *simulation, Thread *thread, bool may_go_anywhere);
/* The timer tick: quota, time slices and load balancing. */
void queues_tick(Simulation *simulation);
