/* Takes the events, and sends each to the part that knows its kind. */
#include "analysis/import/machine/marks.h"
#include "analysis/import/machine/passes/stated_intervals.h"
#include "analysis/import/machine/queue.h"
#include "analysis/import/machine/series/atrace.h"
#include "analysis/import/machine/series/series.h"
#include "analysis/import/machine/switches.h"
#include "analysis/import/machine/tasks.h"
#include "analysis/import/machine/threads/lifecycle.h"
#include "analysis/import/machine/threads/priorities.h"
#include "analysis/import/machine/threads/timers.h"
#include "analysis/import/machine/wakeups.h"

WeftMachine *weft_machine_create(void)
{
    WeftMachine *machine = g_new0(WeftMachine, 1);
    machine->trace = weft_trace_create();
    machine->storage = weft_storage_create();
    machine->tasks = g_ptr_array_new_with_free_func((GDestroyNotify)weft_task_destroy);
    weft_row_set_init(&machine->hints, sizeof(Hint), sizeof(int32_t));
    weft_row_set_init(&machine->futexes, sizeof(FutexCall), sizeof(FutexCall));
    weft_row_set_init(&machine->devices, sizeof(char *), sizeof(char *));
    weft_row_set_init(&machine->set_timers, sizeof(SetTimer), sizeof(uint64_t));
    machine->timers = g_array_new(FALSE, FALSE, sizeof(WeftTimerRecord));
    machine->unknown_spans = g_array_new(FALSE, FALSE, sizeof(ThreadSpan));
    machine->queued = g_array_new(FALSE, FALSE, sizeof(WeftRecord));
    machine->queue_time = INT64_MAX;
    machine->marks = g_array_new(FALSE, FALSE, sizeof(Mark));
    weft_row_set_init(&machine->mark_names, sizeof(char *), sizeof(char *));
    machine->samples = g_array_new(FALSE, FALSE, sizeof(WeftSampleRecord));
    machine->series = weft_series_state_create();
    machine->blocks = g_array_new(FALSE, FALSE, sizeof(WeftBlockRecord));
    machine->wakes = g_array_new(FALSE, FALSE, sizeof(WeftWakeRecord));
    machine->parks = g_array_new(FALSE, FALSE, sizeof(WeftParkRecord));
    machine->priorities = g_array_new(FALSE, FALSE, sizeof(WeftPriorityRecord));
    machine->objects = g_array_new(FALSE, FALSE, sizeof(WeftObjectRecord));
    machine->late = g_array_new(FALSE, FALSE, sizeof(WeftRecord));
    machine->stated_intervals = g_array_new(FALSE, FALSE, sizeof(StatedInterval));
    machine->stated_locks = g_array_new(FALSE, FALSE, sizeof(WeftLock));
    return machine;
}

void weft_machine_destroy(WeftMachine *machine)
{
    weft_storage_destroy(machine->storage);
    g_clear_pointer(&machine->jobs, weft_jobs_destroy);
    g_clear_pointer(&machine->trace, weft_trace_destroy);
    g_ptr_array_unref(machine->tasks);
    g_free(machine->by_tid);
    for (uint32_t i = 0; i < machine->cpu_count; i++) {
        weft_cpu_track_deinit(&machine->cpus[i].arrays->track);
        g_free(machine->cpus[i].arrays);
    }
    g_free(machine->cpus);
    weft_row_set_deinit(&machine->hints);
    weft_row_set_deinit(&machine->futexes);
    weft_row_set_deinit(&machine->devices);
    weft_row_set_deinit(&machine->set_timers);
    g_array_unref(machine->timers);
    g_array_unref(machine->unknown_spans);
    g_array_unref(machine->queued);
    g_array_unref(machine->marks);
    weft_row_set_deinit(&machine->mark_names);
    weft_series_state_destroy(machine->series);
    g_array_unref(machine->samples);
    g_array_unref(machine->blocks);
    g_array_unref(machine->wakes);
    g_array_unref(machine->parks);
    g_array_unref(machine->priorities);
    g_array_unref(machine->objects);
    g_array_unref(machine->late);
    g_array_unref(machine->stated_intervals);
    g_array_unref(machine->stated_locks);
    g_free(machine);
}

typedef void (*Handle)(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);

static const Handle handlers[] = {
    [WEFT_SCHED_NONE] = weft_handle_marker,
    [WEFT_SCHED_SWITCH] = weft_handle_switch,
    [WEFT_SCHED_WAKING] = weft_handle_wakeup,
    [WEFT_SCHED_WAKEUP] = weft_handle_wakeup,
    [WEFT_SCHED_WAKEUP_NEW] = weft_handle_birth,
    [WEFT_SCHED_FORK] = weft_handle_birth,
    [WEFT_SCHED_NEW_TASK] = weft_handle_birth,
    [WEFT_SCHED_EXEC] = weft_handle_exec,
    [WEFT_SCHED_EXIT] = weft_handle_exit,
    [WEFT_SCHED_RENAME] = weft_handle_rename,
    [WEFT_SCHED_MIGRATE] = weft_handle_migrate,
    [WEFT_SCHED_BOOST] = weft_handle_boost,
    [WEFT_SCHED_FUTEX_ENTER] = weft_handle_futex,
    [WEFT_SCHED_FUTEX_EXIT] = weft_handle_futex,
    [WEFT_SCHED_TIMER_START] = weft_handle_timer_start,
    [WEFT_SCHED_SLEEP_EXIT] = weft_handle_sleep_exit,
    [WEFT_SCHED_TIMER_ENTER] = weft_handle_interrupt,
    [WEFT_SCHED_IRQ_ENTER] = weft_handle_interrupt,
    [WEFT_SCHED_SOFTIRQ_ENTER] = weft_handle_interrupt,
    [WEFT_SCHED_HANDLER_EXIT] = weft_handle_interrupt,
    [WEFT_SCHED_TASK_IN] = weft_handle_task_in,
    [WEFT_SCHED_TASK_OUT] = weft_handle_task_out,
};

static void close_loss(WeftMachine *machine, Cpu *cpu, int64_t time)
{
    g_array_index(machine->trace->losses, WeftLossRecord, cpu->open_loss).end = time;
    cpu->open_loss = WEFT_NONE;
}

static inline void dispatch(WeftMachine *machine, const WeftSchedEvent *event)
{
    machine->last_event = MAX(machine->last_event, event->time);
    Cpu *cpu = weft_cpu_get(machine, event->cpu);
    if (G_LIKELY(cpu)) {
        if (G_UNLIKELY(cpu->open_loss != WEFT_NONE))
            close_loss(machine, cpu, event->time);
        cpu->last_event = event->time;
        cpu->cpu.is_online = true;
        if (G_LIKELY(event->tid == cpu->tid)) {
            if (!cpu->departed)
                cpu->confirmed = event->time;
        } else if (event->kind < WEFT_SCHED_TASK_IN) {
            weft_cpu_correct(machine, cpu, event);
        }
    }
    if (event->pid > 0) {
        Task *task = weft_task_get_unless_ended(machine, event->tid, event->time);
        if (task)
            task->pid = event->pid;
    }
    if (G_UNLIKELY(machine->has_completions) && event->kind != WEFT_SCHED_NONE)
        weft_series_follow_completion(machine, event);
    if (event->kind < G_N_ELEMENTS(handlers) && handlers[event->kind])
        handlers[event->kind](machine, cpu, event);
    if (G_UNLIKELY(event->system))
        weft_handle_system_event(machine, event);
}

void weft_machine_feed(WeftMachine *machine, const WeftSchedEvent *event)
{
    WeftSchedEvent bounded;
    if (G_UNLIKELY(!machine->has_start)) {
        machine->start = CLAMP(MIN(event->time, weft_queue_first_change(machine)), 0, MAX_TIME);
        machine->has_start = true;
    }
    if (G_UNLIKELY(event->time < machine->start || event->time > MAX_TIME)) {
        bounded = *event;
        bounded.time = CLAMP(event->time, machine->start, MAX_TIME);
        event = &bounded;
    }
    if (G_UNLIKELY(event->time >= machine->queue_time))
        weft_queue_run(machine, event->time);
    dispatch(machine, event);
}

void weft_machine_lose(WeftMachine *machine, uint32_t cpu_number, uint64_t count)
{
    Cpu *cpu = weft_cpu_get(machine, cpu_number);
    if (!cpu)
        return;
    GArray *losses = machine->trace->losses;
    if (cpu->open_loss == WEFT_NONE) {
        const WeftLossRecord loss = {
            .time = cpu->last_event,
            .end = MAX_TIME,
            .kind = WEFT_LOSS_EVENTS,
            .cpu = cpu_number,
        };
        cpu->open_loss = losses->len;
        g_array_append_val(losses, loss);
        weft_cpu_forget(machine, cpu);
        weft_machine_forget_timers(machine);
    }
    g_array_index(losses, WeftLossRecord, cpu->open_loss).count += count;
}

void weft_machine_suggest_name(WeftMachine *machine, int32_t tid, WeftName name)
{
    const Task *task = weft_task_last(machine, tid);
    if (!is_valid_tid(tid) || name.size == 0 || (task && task->name_size > 0))
        return;
    Hint *hint = weft_task_hint(machine, tid);
    if (!hint->name) {
        g_autofree char *text = g_strndup(name.text, MIN(name.size, NAME_SIZE - 1));
        hint->name = weft_trace_intern(machine->trace, text);
    }
}

void weft_machine_suggest_process(WeftMachine *machine, int32_t tid, int32_t pid)
{
    if (is_valid_tid(tid) && pid > 0)
        weft_task_hint(machine, tid)->pid = pid;
}

WeftJobs *weft_machine_start_jobs(WeftMachine *machine, uint32_t thread_count)
{
    g_assert(!machine->jobs);
    machine->jobs = weft_jobs_create(thread_count - 1);
    if (thread_count > 1)
        weft_storage_use_jobs(machine->storage, machine->jobs);
    return machine->jobs;
}

WeftStacks *weft_machine_stacks(WeftMachine *machine)
{
    return &machine->trace->stacks;
}

void weft_machine_warn(WeftMachine *machine, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *warning = weft_trace_intern(machine->trace, text);
    if (!g_ptr_array_find(machine->trace->warnings, warning, NULL))
        g_ptr_array_add(machine->trace->warnings, (char *)warning);
}

void weft_machine_add_damage(WeftMachine *machine, bool is_cut, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    weft_machine_warn(machine, "%s", text);
    g_ptr_array_add(machine->trace->damage, (char *)weft_trace_intern(machine->trace, text));
    machine->trace->is_cut |= is_cut;
}

void weft_machine_count_other_samples(WeftMachine *machine, uint64_t count)
{
    machine->trace->counters.other_samples += count;
}

void weft_machine_set_events(WeftMachine *machine, WeftEvents *events)
{
    g_assert(!machine->trace->events);
    machine->trace->events = events;
}

void weft_machine_set_own_patterns(WeftMachine *machine, const char *const *patterns)
{
    machine->own_patterns = patterns;
}

void weft_machine_set_declarations(WeftMachine *machine, const WeftDeclarations *declarations)
{
    machine->declarations = declarations;
}
