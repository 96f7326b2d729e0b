#include "analysis/import/machine/threads/timers.h"

#include "analysis/import/machine/tasks.h"

/* A recording's clock is the monotonic one. A timer's clock that agrees with it this well is too.
 */
#define MAX_CLOCK_GAP (100 * MILLISECOND)

/* Leaving the kernel takes microseconds once a thread runs, even with interrupts on the way. */
#define MAX_RETURN_TIME (200 * MICROSECOND)

void weft_handle_timer_start(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    (void)cpu;
    if (event->address == 0 || event->value <= 0)
        return;
    SetTimer *timer =
        weft_row_set_get(&machine->set_timers, &(SetTimer){.address = event->address});
    timer->due = event->value;
    timer->slack = event->expected - (uint32_t)event->value;
}

void weft_cpu_expire_timer(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    cpu->timer.due = 0;
    const uint32_t row = weft_row_set_find(&machine->set_timers, &event->address);
    if (row == WEFT_NONE)
        return;
    SetTimer *timer = &g_array_index(machine->set_timers.rows, SetTimer, row);
    /* The event has the time on the timer's own clock, as it was when the interrupt began. */
    const int64_t now = event->value;
    if (timer->due > 0 && now >= timer->due && now <= MAX_TIME) {
        const bool is_same_clock =
            machine->is_start_stated && event->time >= now && event->time - now <= MAX_CLOCK_GAP;
        cpu->timer = *timer;
        cpu->timer.due += is_same_clock ? 0 : event->time - now;
    }
    timer->due = 0;
}

void weft_cpu_wake_by_timer(WeftMachine *machine, Cpu *cpu, Task *task, int64_t time)
{
    const WeftTimerRecord record = {time,
                                    task->thread.kernel_tid,
                                    time - cpu->timer.due,
                                    cpu->timer.slack,
                                    (uint32_t)(cpu - machine->cpus),
                                    0};
    if (cpu->timer.due > 0 && record.overdue >= 0)
        task->last_timer = g_array_append_val(machine->timers, record)->len;
    cpu->timer.due = 0;
}

void weft_handle_sleep_exit(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    (void)cpu;
    Task *task = weft_task_find(machine, event->tid);
    if (!task || task->last_timer == 0 || task->wait_count == 0)
        return;
    WeftTimerRecord *timer = &g_array_index(machine->timers, WeftTimerRecord, task->last_timer - 1);
    /* The end of another call, after one whose return is not traced, must not pass for it. */
    if (task->unblocked == timer->time && task->state == WEFT_STATE_RUNNING &&
        event->time - task->since <= MAX_RETURN_TIME)
        timer->return_time = MAX(event->time - timer->time, 0);
    task->last_timer = 0;
}

void weft_machine_forget_timers(WeftMachine *machine)
{
    weft_row_set_deinit(&machine->set_timers);
    weft_row_set_init(&machine->set_timers, sizeof(SetTimer), sizeof(uint64_t));
}

void weft_pass_join_timers(WeftMachine *machine)
{
    const WeftTrace *trace = machine->trace;
    g_array_sort(machine->timers, weft_compare_times);
    for (guint i = 0; i < machine->timers->len; i++) {
        const WeftTimerRecord *record = &g_array_index(machine->timers, WeftTimerRecord, i);
        const uint32_t index = weft_trace_find_thread(trace, record->tid, record->time);
        if (index == WEFT_NONE)
            continue;
        WeftThread *thread = &trace->threads[index];
        const uint32_t count = thread->timer_count++;
        if ((count & (count - 1)) == 0)
            thread->timers = g_renew(WeftTimer, thread->timers, MAX(2 * (size_t)count, 1));
        thread->timers[count] = (WeftTimer){
            .woken = record->time,
            .due = record->time - CLAMP(record->overdue, 0, record->time),
            .returned = record->return_time > 0
                            ? record->time + MIN(record->return_time, MAX_TIME - record->time)
                            : 0,
            .slack = record->slack,
            .cpu = record->cpu < trace->cpu_count ? record->cpu : WEFT_NO_CPU,
        };
    }
}
