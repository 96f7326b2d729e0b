/* Builds a trace from a few calls, through the real state machine.
 *
 * The scenario has a clock, which starts at 0 and is set in microseconds; the trace's own times are
 * nanoseconds from SCENARIO_START. A stack is written outermost first, as "main;work;lookup". A
 * frame may name its module and line, as "libc.so.6!malloc" or "lookup@cache.c:88"; the module
 * "kernel" is the kernel's, the default is "app", and a leading "...;" marks a cut stack. */
#pragma once

#include "analysis/import/machine/machine.h"

#define SCENARIO_START INT64_C(1000000000)
#define US(microseconds) ((int64_t)(microseconds)*1000)
/* The trace's time for a scenario's. */
#define AT(microseconds) (SCENARIO_START + US(microseconds))

typedef struct Scenario Scenario;

/* Every CPU starts idle. The sampling period is 1 ms. */
Scenario *scenario_create(uint32_t cpu_count);
/* Ends the trace at the clock's time, and destroys the scenario. */
WeftTrace *scenario_finish(Scenario *scenario);

void scenario_at(Scenario *scenario, int64_t microseconds);
void scenario_at_nanosecond(Scenario *scenario, int64_t nanoseconds);
void scenario_advance(Scenario *scenario, int64_t microseconds);
int64_t scenario_now(const Scenario *scenario);

/* A thread that is there from the start, runnable. The first one's process is the target. */
void scenario_thread(Scenario *scenario, int32_t tid, int32_t pid, const char *name);
/* A running thread starts a thread (of its own pid) or a process. */
void scenario_fork(Scenario *scenario, int32_t parent, int32_t tid, int32_t pid, const char *name);

/* Puts a thread on a CPU, preempting whatever is there. tid 0 makes the CPU idle. */
void scenario_run(Scenario *scenario, uint32_t cpu, int32_t tid);
/* A running thread leaves its CPU idle. The stack may be NULL. */
void scenario_leave(Scenario *scenario, int32_t tid, WeftLeave how, const char *stack);
void scenario_sleep(Scenario *scenario, int32_t tid, const char *stack);
void scenario_exit(Scenario *scenario, int32_t tid);
/* Sleeps on a futex as glibc does for that kind of object, with its frames after `callers`. With
 * NULL callers, the wait has no stack. */
void scenario_wait(Scenario *scenario, int32_t tid, WeftReason kind, uint64_t address,
                   const char *callers);

/* A running thread wakes another. The stack may be NULL. */
void scenario_wake(Scenario *scenario, int32_t waker, int32_t tid, const char *stack);
/* An interrupt on `cpu` does: a timer's, or with a name that device's. */
void scenario_interrupt(Scenario *scenario, uint32_t cpu, const char *device, int32_t tid);
/* The same by a high-resolution timer that was set for this time, in microseconds. */
void scenario_timer(Scenario *scenario, uint32_t cpu, int32_t tid, int64_t due);

/* From now on the thread has this fifo priority, and has inherited `boost` unless that is 0. */
void scenario_priority(Scenario *scenario, int32_t tid, int priority, int boost);

void scenario_sample(Scenario *scenario, int32_t tid, const char *stack);
/* Samples a running thread every millisecond for this long from now, without moving the clock. The
 * access is that of WeftSampleRecord, of 8 bytes. */
void scenario_work(Scenario *scenario, int32_t tid, int64_t microseconds, const char *stack);
void scenario_access(Scenario *scenario, int32_t tid, int64_t microseconds, const char *stack,
                     uint32_t access, uint64_t address);

/* Names a global of the target. */
void scenario_symbol(Scenario *scenario, uint64_t address, const char *symbol, uint64_t offset);
/* While set, wait stacks are marked as sampled. */
void scenario_set_storm(Scenario *scenario, bool is_storm);

/* For what the calls above do not cover. An event gets the clock's time. */
WeftMachine *scenario_machine(Scenario *scenario);
void scenario_feed(Scenario *scenario, WeftSchedEvent event);
void scenario_add(Scenario *scenario, const WeftRecord *record);
WeftStacks *scenario_stacks(Scenario *scenario);
uint32_t scenario_stack(Scenario *scenario, const char *stack);

/* A seeded random run of two processes, with every state, locks, interrupts and samples. */
WeftTrace *scenario_random(uint32_t seed, uint32_t cpu_count, uint32_t thread_count,
                           uint32_t steps);

/* The first thread with this tid, which must exist. */
uint32_t scenario_index(const WeftTrace *trace, int32_t tid);
const WeftThread *scenario_find(const WeftTrace *trace, int32_t tid);
