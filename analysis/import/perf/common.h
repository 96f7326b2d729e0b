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

/* Makes `event` what a switch record says. */
void weft_perf_set_switch(WeftSchedEvent *event, bool is_out, bool is_preempted);

/* Feeds an event unless it is a switch that `switches` has a better source for. */
void weft_perf_feed(WeftMachine *machine, WeftPerfSwitches switches, const WeftSchedEvent *event);

/* Counts what perf lost on a CPU: scheduler events if the file has them, and otherwise samples. */
void weft_perf_lose(WeftMachine *machine, WeftPerfSwitches switches, int64_t time, uint32_t cpu,
                    uint64_t count);

/* Notes the target if `name` is the one that perf gives the command that it is about to start. */
void weft_perf_note_command(WeftMachine *machine, int64_t time, int32_t pid, WeftName name);

/* Whether the samples of the event with this name are spread evenly over CPU time. */
bool weft_perf_event_measures_time(const char *name);
/* Says that the profile is of an event that does not measure time. `name` may be anything. */
void weft_perf_warn_of_event(WeftMachine *machine, const char *name);

/* Finds the sampling period from the usual gap between a thread's samples. */
typedef struct {
    GHashTable *last_times; /* by tid */
    GArray *gaps;
} WeftPeriodEstimate;

void weft_period_estimate_init(WeftPeriodEstimate *estimate);
/* Returns false once it has seen enough. */
bool weft_period_estimate_add(WeftPeriodEstimate *estimate, int32_t tid, int64_t time);
/* Ends the estimate. */
int64_t weft_period_estimate_finish(WeftPeriodEstimate *estimate);
