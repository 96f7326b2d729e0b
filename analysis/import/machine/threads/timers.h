/* When the timer that ended a wait was due. */
#pragma once

#include "analysis/import/machine/state.h"

void weft_handle_timer_start(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
/* A timer's callback starts on this CPU. */
void weft_cpu_expire_timer(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
/* That callback wakes a thread. */
void weft_cpu_wake_by_timer(WeftMachine *machine, Cpu *cpu, Task *task, int64_t time);
/* A system call that may have slept returns. */
void weft_handle_sleep_exit(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
/* Events are lost, so any timer may have been started again unseen. */
void weft_machine_forget_timers(WeftMachine *machine);

/* Gives the trace's threads their timers. */
void weft_pass_join_timers(WeftMachine *machine);
