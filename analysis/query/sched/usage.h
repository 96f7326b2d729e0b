/* Which threads used the CPUs, and which of them matter most. */
#pragma once

#include "analysis/query/scope.h"
#include "analysis/query/tally.h"

/* The thread on a CPU at an instant, or WEFT_CPU_IDLE or WEFT_CPU_UNKNOWN. Any `cpu` will do. */
uint32_t weft_cpu_occupant(const WeftTrace *trace, uint32_t cpu, int64_t time);

/* Sets the flag of each thread that ran on the CPU within the range. */
void weft_cpu_flag_threads(const WeftTrace *trace, uint32_t cpu, WeftRange range, bool *has_thread);

/* The running time of the scope's threads: WeftShare rows of those that ran, longest first. */
GArray *weft_scope_running_threads(const WeftScope *scope);

/* The time in which a thread had work: it ran, or waited for a CPU, a lock or storage. */
int64_t weft_shares_busy(const WeftShares *shares);
