/* Wakeups: who or what ended each wait, and which futex call the wait was in. */
#pragma once

#include "analysis/import/machine/state.h"

void weft_handle_wakeup(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
void weft_handle_interrupt(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
void weft_handle_futex(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);

/* A blocked thread turns out to be awake. If a waking reached it just before it switched out, that
 * ended the wait at once. */
void weft_task_use_early_waker(Task *task);

/* The row of the futex call that the thread is in, or WEFT_NONE if it is no wait. */
uint32_t weft_task_futex_row(WeftMachine *machine, Task *task);

/* The index of a source of interrupts among the trace's devices. */
uint32_t weft_machine_device(WeftMachine *machine, const char *name);

/* The operation without its flags. */
uint32_t weft_futex_command(uint32_t operation);
bool weft_futex_is_wait(uint32_t operation);
