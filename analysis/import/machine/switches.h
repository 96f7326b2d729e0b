/* Who is on each CPU. Where events contradict each other, the doubtful span becomes unknown. */
#pragma once

#include "analysis/import/machine/state.h"

/* Makes room for the CPU. NULL for WEFT_NO_CPU, or one past the limit. */
Cpu *weft_cpu_add(WeftMachine *machine, uint32_t number);

static inline Cpu *weft_cpu_get(WeftMachine *machine, uint32_t number)
{
    return number < machine->cpu_count ? &machine->cpus[number] : weft_cpu_add(machine, number);
}

/* The event shows its task to be running on the CPU, which is not what the machine believed. */
void weft_cpu_correct(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);

/* What has run on the CPU since that was last confirmed is not known. */
void weft_cpu_forget(WeftMachine *machine, Cpu *cpu);

/* Puts a thread on the CPU, or with tid 0 the idle task. */
void weft_cpu_run(WeftMachine *machine, Cpu *cpu, int32_t tid, int64_t time);

void weft_handle_switch(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
void weft_handle_migrate(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
void weft_handle_task_in(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
void weft_handle_task_out(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
