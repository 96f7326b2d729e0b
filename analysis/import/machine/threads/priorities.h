/* Each thread's priority over time: its level from events, and its policy from records. */
#pragma once

#include "analysis/import/machine/state.h"

void weft_task_change_level(Task *task, int64_t time, WeftLevel level);

/* An event shows the level that the scheduler goes by. */
static inline void weft_task_see_level(Task *task, int64_t time, WeftLevel level)
{
    if (G_UNLIKELY(level != task->level))
        weft_task_change_level(task, time, level);
}

void weft_handle_boost(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);

/* Gives the trace's threads their priorities. */
void weft_pass_settle_priorities(WeftMachine *machine);
