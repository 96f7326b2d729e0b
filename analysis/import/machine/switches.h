/* Who is on each CPU. Where events contradict each other, the doubtful span becomes unknown. */
#pragma once

#include "analysis/import/machine/state.h"

/* Makes room for the CPU. NULL for WEFT_NO_CPU, or one past the limit. */
Cpu *weft_cpu_add(WeftMachine *machine, uint32_t number);

static inline Cpu *weft_cpu_get(WeftMachine *machine, uint32_t number)
{
    return number < machine->cpu_count ? &machine->cpus[number] : weft_cpu_add(machine, number);
}

void weft_cpu_extend_track(Cpu *cpu);

/* Starts an interval of the CPU's track, unless `thread` is already there. */
static inline void weft_cpu_append(Cpu *cpu, int64_t time, uint32_t thread)
{
    WeftCpuTrack *track = &cpu->cpu.track;
    uint32_t index = track->count;
    if (G_LIKELY(index > 0)) {
        if (track->thread[index - 1] == thread)
            return;
        if (G_UNLIKELY(time <= cpu->since)) {
            time = cpu->since;
            index--;
        }
    }
    if (G_UNLIKELY(index == cpu->intervals.room))
        weft_cpu_extend_track(cpu);
    weft_starts_append(&track->starts, index, time, cpu->since);
    cpu->since = time;
    track->thread[index] = thread;
    track->count = index + 1;
    weft_prefetch_next_rows(&track->starts.lows[index]);
    weft_prefetch_next_rows(&track->thread[index]);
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
