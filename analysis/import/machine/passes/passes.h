/* The passes that turn the machine's state into a trace, in the order in which they run. */
#pragma once

#include "analysis/import/machine/state.h"

/* These two still work on the machine's tasks. */
void weft_pass_identify(WeftMachine *machine);
void weft_pass_group_processes(WeftMachine *machine);

/* From here on, the threads and CPUs are the trace's. */
void weft_pass_classify_code(WeftMachine *machine);
void weft_pass_mark_losses(WeftMachine *machine);
/* After it: the WeftRange rows in which this CPU, or with WEFT_NO_CPU any CPU, lost events. */
GArray *weft_find_gaps(const WeftTrace *trace, uint32_t cpu);
bool weft_pass_mark_stated_target(WeftMachine *machine); /* false if the trace names none */
void weft_pass_guess_target(WeftMachine *machine);       /* needs the threads' tracks indexed */
void weft_pass_forget_others(WeftMachine *machine);
void weft_pass_find_throttling(WeftMachine *machine);
void weft_pass_find_library_locks(WeftMachine *machine);
void weft_pass_join_samples(WeftMachine *machine);
void weft_pass_join_wait_stacks(WeftMachine *machine);
void weft_pass_explain_waits(WeftMachine *machine);
void weft_estimate_waits(WeftThread *thread); /* its last step, for waits still without a stack */
void weft_pass_group_by_call_site(WeftTrace *trace);
/* A copy states the locks that were found by behaviour, but not which functions are theirs. */
void weft_pass_reclaim_lock_functions(WeftTrace *trace);
void weft_pass_explain_go_waits(WeftMachine *machine);
void weft_pass_name_objects(WeftMachine *machine);
void weft_pass_warn(WeftMachine *machine);

/* The wait that the thread was in at `time`, was about to begin, or had just been woken from; or
 * NULL. It allows for the moment between perf's stamp and tracefs's. */
WeftWait *weft_find_stamped_wait(WeftThread *thread, int64_t time);
