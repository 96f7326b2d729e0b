/* The recorder's own pipeline, from its buffers to its file, on a machine that is acted out. Rings
 * and pages lie in memory files, and the stacks are real ones of this program.
 *
 * Times must lie in the past. Whatever goes wrong is fatal. */
#pragma once

#include "capture/sources/dispatcher.h"

/* Above any that a real process can have. */
#define MOCK_FIRST_PID 5000000
/* The id of an event that no part of the recorder knows. */
#define MOCK_OTHER_EVENT 9

typedef struct {
    unsigned cpu_count;
    unsigned thread_count; /* that drain, and that unwind; 0 for those of the sizing */
    int64_t patience;      /* see drain/threads.h */
    const char *path;
    const char *agent_folder; /* or NULL */
} MockOptions;

typedef struct MockCpu MockCpu;

typedef struct {
    WeftRecordOptions options;
    WeftCapture capture;
    WeftDispatcher dispatcher;
    WeftPageSource pages;
    struct perf_event_attr attributes;
    MockCpu *cpus;
    int64_t round_time; /* the CPU time of the recording thread in all rounds */
} MockMachine;

int64_t mock_cpu_time(clockid_t clock);

/* This program is the target, under its own id. */
MockMachine *mock_machine_create(const MockOptions *options);
/* One round of the recorder, at this time since the start. */
void mock_machine_drain(MockMachine *machine, int64_t elapsed, bool is_flushed);
/* Waits for the unwinders, and ends the file. */
void mock_machine_destroy(MockMachine *machine);

/* Where and when something happens, and who is running there. */
typedef struct {
    uint32_t cpu;
    int64_t time;
    int32_t pid, tid;
} MockPlace;

/* The body of a sample, with `depth` calls of functions named mock_step_* in an order that the seed
 * gives. */
GBytes *mock_take_stack(uint32_t seed, unsigned depth);
/* The WeftMapping of each piece of this program's code. Their paths are interned. */
GArray *mock_list_code(void);

void mock_sample(MockMachine *machine, MockPlace place, GBytes *stack);
void mock_map(MockMachine *machine, MockPlace place, const WeftMapping *mapping);
void mock_fork(MockMachine *machine, MockPlace place, int32_t child);
void mock_exec(MockMachine *machine, MockPlace place);
void mock_exit(MockMachine *machine, MockPlace place);

/* The events of one thread's waking another through a futex, and then sleeping on it. */
#define MOCK_HAND_OVER_EVENTS 6
void mock_hand_over(MockMachine *machine, MockPlace place, int32_t next_tid, uint64_t futex);
/* It has the thread at offset 4. */
void mock_other_event(MockMachine *machine, MockPlace place);
