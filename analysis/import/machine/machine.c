/* Takes the input, and sends each event to the part that knows its kind. */
#include "analysis/import/machine/lifecycle.h"
#include "analysis/import/machine/marks.h"
#include "analysis/import/machine/queue.h"
#include "analysis/import/machine/switches.h"
#include "analysis/import/machine/tasks.h"
#include "analysis/import/machine/verdicts.h"
#include "analysis/import/machine/wakeups.h"

#include <string.h>

WeftMachine *weft_machine_create(void)
{
    WeftMachine *machine = g_new0(WeftMachine, 1);
    machine->trace = weft_trace_create();
    machine->tasks = g_ptr_array_new_with_free_func((GDestroyNotify)weft_task_destroy);
    weft_row_set_init(&machine->hints, sizeof(Hint), sizeof(int32_t));
    weft_row_set_init(&machine->futexes, sizeof(FutexCall), sizeof(FutexCall));
    weft_row_set_init(&machine->devices, sizeof(char *), sizeof(char *));
    machine->doubts = g_array_new(FALSE, FALSE, sizeof(Stretch));
    machine->queued = g_array_new(FALSE, FALSE, sizeof(WeftRecord));
    machine->queue_time = INT64_MAX;
    machine->marks = g_array_new(FALSE, FALSE, sizeof(Mark));
    weft_row_set_init(&machine->mark_names, sizeof(char *), sizeof(char *));
    machine->samples = g_array_new(FALSE, FALSE, sizeof(WeftSampleRecord));
    machine->blocks = g_array_new(FALSE, FALSE, sizeof(WeftBlockRecord));
    machine->wakes = g_array_new(FALSE, FALSE, sizeof(WeftWakeRecord));
    machine->late = g_array_new(FALSE, FALSE, sizeof(WeftRecord));
    machine->verdicts = g_array_new(FALSE, FALSE, sizeof(Verdict));
    machine->stated_locks = g_array_new(FALSE, FALSE, sizeof(WeftLock));
    return machine;
}

void weft_machine_destroy(WeftMachine *machine)
{
    g_clear_pointer(&machine->trace, weft_trace_destroy);
    g_ptr_array_unref(machine->tasks);
    g_free(machine->by_tid);
    for (uint32_t i = 0; i < machine->cpu_count; i++)
        weft_cpu_track_deinit(&machine->cpus[i].cpu.track);
    g_free(machine->cpus);
    weft_row_set_deinit(&machine->hints);
    weft_row_set_deinit(&machine->futexes);
    weft_row_set_deinit(&machine->devices);
    g_array_unref(machine->doubts);
    g_array_unref(machine->queued);
    g_array_unref(machine->marks);
    weft_row_set_deinit(&machine->mark_names);
    g_array_unref(machine->samples);
    g_array_unref(machine->blocks);
    g_array_unref(machine->wakes);
    g_array_unref(machine->late);
    g_array_unref(machine->verdicts);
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
    [WEFT_SCHED_FUTEX_ENTER] = weft_handle_futex,
    [WEFT_SCHED_FUTEX_EXIT] = weft_handle_futex,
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
    if (event->kind < G_N_ELEMENTS(handlers) && handlers[event->kind])
        handlers[event->kind](machine, cpu, event);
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
    }
    g_array_index(losses, WeftLossRecord, cpu->open_loss).count += count;
}

static int64_t bound(int64_t time)
{
    return CLAMP(time, 0, MAX_TIME);
}

static uint32_t bound_stack(const WeftMachine *machine, uint32_t stack)
{
    return stack < machine->trace->stacks.stack_count ? stack : WEFT_STACK_NONE;
}

static void start_session(WeftMachine *machine, const WeftSessionRecord *session)
{
    if (session->start > 0 && !machine->has_start) {
        machine->start = bound(session->start);
        machine->has_start = machine->is_start_stated = true;
    }
    machine->trace->sample_period = CLAMP(session->sample_period, 0, 1000 * MILLISECOND);
    machine->trace->flags = session->flags;
    if (session->cpu_count > 0)
        weft_cpu_get(machine, MIN(session->cpu_count - 1, WEFT_MAX_CPUS));
}

/* Keeps a record that is about a thread's time. Returns false for any other. */
static bool add_timed(WeftMachine *machine, WeftRecord record)
{
    WeftTrace *trace = machine->trace;
    switch (record.type) {
    case WEFT_RECORD_SAMPLE:
        record.sample.time = bound(record.sample.time);
        record.sample.stack = bound_stack(machine, record.sample.stack);
        g_array_append_val(machine->samples, record.sample);
        return true;
    case WEFT_RECORD_BLOCK:
        record.block.time = bound(record.block.time);
        record.block.stack = bound_stack(machine, record.block.stack);
        g_array_append_val(machine->blocks, record.block);
        return true;
    case WEFT_RECORD_WAKE:
        record.wake.time = bound(record.wake.time);
        record.wake.stack = bound_stack(machine, record.wake.stack);
        g_array_append_val(machine->wakes, record.wake);
        return true;
    case WEFT_RECORD_LOCK:
        weft_verdicts_add_lock(machine, &record.lock);
        return true;
    case WEFT_RECORD_VERDICT:
        record.verdict.time = bound(record.verdict.time);
        record.verdict.duration = CLAMP(record.verdict.duration, 0, MAX_TIME - record.verdict.time);
        weft_verdicts_add(machine, &record.verdict);
        return true;
    case WEFT_RECORD_MARK:
        record.mark.time = bound(record.mark.time);
        weft_handle_mark_record(machine, &record.mark);
        return true;
    case WEFT_RECORD_THREAD:
        record.thread.time = bound(record.thread.time);
        record.thread.name = weft_trace_intern(trace, record.thread.name);
        weft_queue_add(machine, &record);
        return true;
    case WEFT_RECORD_TASK:
        record.task.time = bound(record.task.time);
        record.task.name =
            record.task.name && *record.task.name ? weft_trace_intern(trace, record.task.name) : "";
        weft_queue_add(machine, &record);
        return true;
    case WEFT_RECORD_AFFINITY:
        record.affinity.cpus = weft_trace_intern(trace, record.affinity.cpus);
        G_GNUC_FALLTHROUGH;
    case WEFT_RECORD_TARGET:
    case WEFT_RECORD_ALIAS:
        g_array_append_val(machine->late, record);
        return true;
    default:
        return false;
    }
}

static void add_address(WeftTrace *trace, const WeftAddressRecord *record)
{
    WeftAddress address = {.process = WEFT_NONE, .record = *record};
    address.record.symbol = weft_trace_intern(trace, record->symbol);
    if (record->module >= trace->stacks.module_count)
        address.record.module = 0;
    if (record->region > WEFT_REGION_SHARED)
        address.record.region = WEFT_REGION_UNKNOWN;
    g_array_append_val(trace->addresses, address);
}

void weft_machine_add(WeftMachine *machine, const WeftRecord *record)
{
    WeftTrace *trace = machine->trace;
    WeftRecord copy = *record;
    if (add_timed(machine, copy))
        return;
    switch (copy.type) {
    case WEFT_RECORD_SESSION:
        start_session(machine, &copy.session);
        break;
    case WEFT_RECORD_INFO:
        copy.info.key = weft_trace_intern(trace, copy.info.key);
        copy.info.value = weft_trace_intern(trace, copy.info.value);
        g_array_append_val(trace->info, copy.info);
        break;
    case WEFT_RECORD_CPU: {
        Cpu *cpu = weft_cpu_get(machine, copy.cpu.cpu);
        if (cpu) {
            cpu->cpu.is_online = cpu->cpu.has_topology = true;
            cpu->cpu.topology = copy.cpu;
        }
        break;
    }
    case WEFT_RECORD_ADDRESS:
        add_address(trace, &copy.address);
        break;
    case WEFT_RECORD_LOSS:
        copy.loss.time = bound(copy.loss.time);
        copy.loss.end = bound(copy.loss.end);
        g_array_append_val(trace->losses, copy.loss);
        break;
    case WEFT_RECORD_CPU_USAGE:
        copy.cpu_usage.time = bound(copy.cpu_usage.time);
        copy.cpu_usage.interrupt_time = bound(copy.cpu_usage.interrupt_time);
        copy.cpu_usage.stolen_time = bound(copy.cpu_usage.stolen_time);
        g_array_append_val(trace->cpu_usage, copy.cpu_usage);
        break;
    case WEFT_RECORD_QUOTA:
        copy.quota.time = bound(copy.quota.time);
        copy.quota.throttled_time = bound(copy.quota.throttled_time);
        copy.quota.cgroup = weft_trace_intern(trace, copy.quota.cgroup);
        g_array_append_val(trace->quotas, copy.quota);
        break;
    case WEFT_RECORD_WARNING:
        g_ptr_array_add(trace->notes, (char *)weft_trace_intern(trace, copy.warning.text));
        weft_machine_warn(machine, "%s", copy.warning.text ? copy.warning.text : "");
        break;
    case WEFT_RECORD_PROGRESS:
        if (trace->end.time == 0)
            machine->stated_end = MAX(machine->stated_end, bound(copy.progress.time));
        break;
    case WEFT_RECORD_END:
        trace->end = copy.end;
        trace->end.time = machine->stated_end = bound(copy.end.time);
        break;
    default:
        break;
    }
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

void weft_machine_set_events(WeftMachine *machine, WeftEvents *events)
{
    g_assert(!machine->trace->events);
    machine->trace->events = events;
}
