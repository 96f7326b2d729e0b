/* Takes the records of a recording, and keeps each for the part or the pass that needs it. */
#include "analysis/import/machine/marks.h"
#include "analysis/import/machine/passes/stated_intervals.h"
#include "analysis/import/machine/queue.h"
#include "analysis/import/machine/series/series.h"
#include "analysis/import/machine/switches.h"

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
    case WEFT_RECORD_PARK:
        record.park.time = bound(record.park.time);
        record.park.stack = bound_stack(machine, record.park.stack);
        g_array_append_val(machine->parks, record.park);
        return true;
    case WEFT_RECORD_PRIORITY:
        record.priority.time = bound(record.priority.time);
        g_array_append_val(machine->priorities, record.priority);
        return true;
    case WEFT_RECORD_TIMER:
        record.timer.time = bound(record.timer.time);
        g_array_append_val(machine->timers, record.timer);
        return true;
    case WEFT_RECORD_OBJECT:
        record.object.time = bound(record.object.time);
        record.object.duration = CLAMP(record.object.duration, 0, MAX_TIME - record.object.time);
        record.object.name = weft_trace_intern(trace, record.object.name);
        g_array_append_val(machine->objects, record.object);
        return true;
    case WEFT_RECORD_COUNT:
        record.count.time = bound(record.count.time);
        record.count.stack = bound_stack(machine, record.count.stack);
        if (record.count.counter < WEFT_COUNTER_KINDS)
            g_array_append_val(trace->counts, record.count);
        return true;
    case WEFT_RECORD_LOCK:
        weft_stated_lock_add(machine, &record.lock);
        return true;
    case WEFT_RECORD_INTERVAL:
        record.interval.time = bound(record.interval.time);
        record.interval.duration =
            CLAMP(record.interval.duration, 0, MAX_TIME - record.interval.time);
        weft_stated_interval_add(machine, &record.interval);
        return true;
    case WEFT_RECORD_MARK:
        record.mark.time = bound(record.mark.time);
        weft_handle_mark_record(machine, &record.mark);
        return true;
    default:
        return false;
    }
}

/* Keeps a record that is about a thread itself. Returns false for any other. */
static bool add_about_thread(WeftMachine *machine, WeftRecord record)
{
    WeftTrace *trace = machine->trace;
    switch (record.type) {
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
    case WEFT_RECORD_THREAD_NAME:
        record.thread_name.name = weft_trace_intern(trace, record.thread_name.name);
        g_array_append_val(machine->late, record);
        return true;
    case WEFT_RECORD_PROCESS:
        /* The tabs must survive, so each word is cleaned once they are split. */
        record.process.arguments = g_string_chunk_insert_const(
            trace->strings, record.process.arguments ? record.process.arguments : "");
        g_array_append_val(machine->late, record);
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
    if (add_timed(machine, copy) || add_about_thread(machine, copy))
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
    case WEFT_RECORD_SPAN:
        weft_handle_span_record(machine, &copy.span);
        break;
    case WEFT_RECORD_KERNEL_NAME:
        weft_handle_kernel_name(machine, &copy.kernel_name);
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
