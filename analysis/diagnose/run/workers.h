/* Tells the threads that do a program's work from those that only watch, log or wait. */
#pragma once

#include "analysis/query/scope.h"

/* New flags, one for each thread of the trace. */
bool *weft_scope_workers(const WeftScope *scope);

/* How many workers the program has at once; at least 1. */
uint32_t weft_scope_worker_count(const WeftScope *scope, const bool *is_worker);

/* The same for the target, over its life. */
uint32_t weft_target_worker_count(const WeftTrace *trace);

/* Whether two runs started as many threads, and had as many at work. */
bool weft_targets_have_same_threads(const WeftTrace *a, const WeftTrace *b);

/* Counts the CPUs that the program was started with or that any of its threads may use, and sets
 * their flags unless `may_use_cpu` is NULL. */
uint32_t weft_scope_usable_cpus(const WeftScope *scope, bool *may_use_cpu);

/* The wait in which a thread's creator, in the same process, waited for it from about its start to
 * its end; or NULL. */
const WeftWait *weft_thread_awaited_at_once(const WeftTrace *trace, uint32_t thread);
