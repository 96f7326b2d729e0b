/* Unwinds and names the samples of a perf.data file, with the binaries of this machine. */
#pragma once

#include "analysis/import/perf/data_file.h"

typedef struct WeftPerfStacks WeftPerfStacks;

WeftPerfStacks *weft_perf_stacks_create(const WeftPerfFile *file, const WeftInput *input);
void weft_perf_stacks_destroy(WeftPerfStacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftPerfStacks, weft_perf_stacks_destroy)

/* Takes an MMAP or an MMAP2 record. */
void weft_perf_stacks_map(WeftPerfStacks *stacks, const WeftPerfRecord *record);
void weft_perf_stacks_fork(WeftPerfStacks *stacks, int32_t parent_pid, int32_t pid);
void weft_perf_stacks_exec(WeftPerfStacks *stacks, int32_t pid);

/* Gives the machine a CPU sample. */
void weft_perf_stacks_add_sample(WeftPerfStacks *stacks, const WeftPerfRecord *record,
                                 uint32_t weight);
/* Gives it the stack with which a thread blocked or woke another, if the sample has one. */
void weft_perf_stacks_add_wait(WeftPerfStacks *stacks, const WeftPerfRecord *record,
                               const WeftSchedEvent *event);
