/* What perf's recordings mean, whether they come as perf.data or as text. */
#pragma once

#include "analysis/import/machine/machine.h"

/* Where switches can come from, the best first. A file's other sources repeat the same switches,
 * and a tracepoint that follows a process shows only its switches out. */
typedef enum {
    WEFT_PERF_TASK_SWITCH_RECORDS,
    WEFT_PERF_SWITCH_TRACEPOINT,
    WEFT_PERF_CPU_SWITCH_RECORDS,
    WEFT_PERF_NO_SWITCHES,
} WeftPerfSwitches;

/* Nanoseconds: perf's default, for samples that tell nothing of their rate. */
#define WEFT_PERF_DEFAULT_PERIOD 250000
/* Nanoseconds: no profiler takes samples further apart. */
#define WEFT_PERF_MAX_PERIOD 1000000000

/* Makes `event` what a switch record says. */
void weft_perf_set_switch(WeftSchedEvent *event, bool is_out, bool is_preempted);

/* Feeds an event unless it is a switch that `switches` has a better source for. */
void weft_perf_feed(WeftMachine *machine, WeftPerfSwitches switches, const WeftSchedEvent *event);

/* Counts what perf lost on a CPU: scheduler events if the file has them, and otherwise samples. */
void weft_perf_lose(WeftMachine *machine, WeftPerfSwitches switches, int64_t time, uint32_t cpu,
                    uint64_t count);

/* Follows the names of tasks, to make a target of the command that perf started. `command` starts
 * as zeros, and holds one that has not shown its own name yet. */
void weft_perf_note_name(WeftMachine *machine, WeftTargetRecord *command, int64_t time, int32_t tid,
                         WeftName name);
/* Ends that, after the last name. */
void weft_perf_settle_command(WeftMachine *machine, WeftTargetRecord *command);

/* Makes every process a target. That suits samples with no CPU, since perf leaves the CPU out only
 * when it follows a command or the processes that it was given. */
void weft_perf_target_all(WeftMachine *machine);

/* Replaces a thread's name, in a file that has no events to tell of the change. */
void weft_perf_rename(WeftMachine *machine, int64_t time, int32_t tid, WeftName name);

/* On a CPU with two kinds of core, cpu_core/cycles/ and cpu_atom/cycles/ are one event: cycles. */
WeftName weft_perf_event_without_unit(WeftName event);
/* Whether the samples of the event with this name are spread evenly over CPU time. */
bool weft_perf_event_measures_time(const char *name);
/* Says that the profile is of an event that does not measure time. `name` may be anything. */
void weft_perf_warn_of_event(WeftMachine *machine, const char *name);

/* The usual sample. At a fixed frequency, the kernel varies the count of events in a sample: it
 * starts each thread at 1, and adjusts it at every tick. perf calls that count the period. */
typedef struct {
    int64_t period;  /* nanoseconds */
    uint64_t events; /* 0 if not known */
} WeftPerfSampling;

/* The weight of a sample of this many events, for its record. */
uint32_t weft_perf_weigh(WeftPerfSampling usual, uint64_t events);

/* Finds the usual sample from the counts of events, and the gaps between a thread's samples. */
typedef struct {
    GHashTable *last_times; /* by tid */
    GArray *samples;
} WeftPeriodEstimate;

void weft_period_estimate_init(WeftPeriodEstimate *estimate);
/* `time` is negative and `events` is 0 if not known. */
void weft_period_estimate_add(WeftPeriodEstimate *estimate, int32_t tid, int64_t time,
                              uint64_t events);
/* Ends the estimate. */
WeftPerfSampling weft_period_estimate_finish(WeftPeriodEstimate *estimate);
