/* Who is on each CPU. Where events contradict each other, the doubtful span becomes unknown. */
#pragma once

#include "analysis/import/machine/state.h"

/* Makes room for the CPU. NULL for WEFT_NO_CPU, or one past the limit. */
Cpu *weft_cpu_add(WeftMachine *machine, uint32_t number);

static inline Cpu *weft_cpu_get(WeftMachine *machine, uint32_t number)
{
    return number < machine->cpu_count ? &machine->cpus[number] : weft_cpu_add(machine, number);
}

/* Hands the staged rows to the storage. */
void weft_cpu_store(Cpu *cpu);

/* Starts an interval of the CPU's track, unless `thread` is already there. */
static inline void weft_cpu_append(Cpu *cpu, int64_t time, uint32_t thread)
{
    if (cpu->runner == thread)
        return;
    if (G_UNLIKELY(time <= cpu->since)) {
        time = cpu->since;
        cpu->row_count--;
    }
    if (G_UNLIKELY(weft_rows_are_due(cpu->row_count, cpu->since, time)))
        weft_cpu_store(cpu);
    cpu->rows[cpu->row_count++] = weft_cpu_row(time, thread);
    cpu->since = time;
    cpu->runner = thread;
}

/* The CPU's side of a switch: to `task`, or without one to the idle task or to what is not known.
 */
static inline void weft_cpu_occupy(Cpu *cpu, int64_t time, int32_t tid, Task *task)
{
    cpu->previous_tid = cpu->tid;
    cpu->tid = task || tid == 0 ? tid : -1;
    cpu->task = task;
    cpu->confirmed = time;
    cpu->has_history = true;
    weft_cpu_append(cpu, time, task ? task->index : tid == 0 ? WEFT_CPU_IDLE : WEFT_CPU_UNKNOWN);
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
