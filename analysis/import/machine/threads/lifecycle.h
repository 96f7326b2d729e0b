/* Births, execs, renames and exits, and the threads that were there before the trace. */
#pragma once

#include "analysis/import/machine/state.h"

void weft_handle_birth(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
void weft_handle_exec(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
void weft_handle_exit(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
void weft_handle_rename(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);

void weft_handle_thread_record(WeftMachine *machine, const WeftThreadRecord *record);
void weft_handle_task_record(WeftMachine *machine, const WeftTaskRecord *record);
