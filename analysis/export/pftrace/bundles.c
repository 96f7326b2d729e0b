/* Writes the schedule as ftrace's events, from which Perfetto builds its own tracks of CPUs and of
 * thread states. Switches and wakeups are in the compact form. */
#include "analysis/export/ftrace/schedule.h"
#include "analysis/export/pftrace/writer.h"

#include <sched.h>

enum {
    BUNDLE_SIZE = 2048, /* events */
    HARDIRQ_FLAG = 0x08,
};

/* The events of one CPU that have not been written yet. */
typedef struct {
    uint32_t cpu;
    GByteArray *events;
    GByteArray *columns[COMPACT_WAKING_FLAGS + 1]; /* by field; that of the names holds fields */
    GHashTable *names;                             /* the index of each, plus 1 */
    int64_t last_switch;
    int64_t last_waking;
    int64_t last_other; /* the time of its last event that is no switch */
    uint32_t count;
} Bundle;

static void bundle_init(Bundle *bundle, uint32_t cpu)
{
    *bundle =
        (Bundle){cpu, g_byte_array_new(), .names = g_hash_table_new(NULL, NULL), .last_other = -1};
    for (size_t i = 0; i < G_N_ELEMENTS(bundle->columns); i++)
        bundle->columns[i] = g_byte_array_new();
}

static void bundle_deinit(Bundle *bundle)
{
    g_byte_array_unref(bundle->events);
    g_hash_table_unref(bundle->names);
    for (size_t i = 0; i < G_N_ELEMENTS(bundle->columns); i++)
        g_byte_array_unref(bundle->columns[i]);
}

static void flush(Writer *writer, Bundle *bundle)
{
    if (bundle->count == 0)
        return;
    GByteArray *packet = writer->packet;
    const guint start = weft_pftrace_begin(writer, -1, PACKET_FTRACE_EVENTS);
    weft_proto_put_number(packet, BUNDLE_CPU, bundle->cpu);
    g_byte_array_append(packet, bundle->events->data, bundle->events->len);
    const guint compact = weft_proto_open(packet, BUNDLE_COMPACT_SCHED);
    for (uint32_t field = 0; field < G_N_ELEMENTS(bundle->columns); field++) {
        const GByteArray *column = bundle->columns[field];
        if (field == COMPACT_NAMES)
            g_byte_array_append(packet, column->data, column->len);
        else if (column->len > 0)
            weft_proto_put_bytes(packet, field, column->data, column->len);
    }
    weft_proto_close(packet, compact);
    weft_pftrace_end(writer, start);
    bundle_deinit(bundle);
    bundle_init(bundle, bundle->cpu);
}

static void put(Bundle *bundle, uint32_t field, int64_t value)
{
    weft_proto_put_varint(bundle->columns[field], (uint64_t)value);
}

static int64_t name_index(Bundle *bundle, const char *name)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(bundle->names, name));
    if (number == 0) {
        number = g_hash_table_size(bundle->names) + 1;
        g_hash_table_insert(bundle->names, (char *)name, GUINT_TO_POINTER(number));
        weft_proto_put_string(bundle->columns[COMPACT_NAMES], COMPACT_NAMES, name);
    }
    return number - 1;
}

/* These bits have meant the same in every kernel. */
static int64_t state_bits(char letter)
{
    return letter == 'S' ? 0x1 : letter == 'D' ? 0x2 : letter == 'X' ? 0x10 : 0;
}

static void add_switch(const Writer *writer, Bundle *bundle, const WeftScheduleStep *step)
{
    const WeftScheduleTask next = weft_schedule_task(writer->trace, step->other, step->time);
    put(bundle, COMPACT_SWITCH_TIME, step->time - bundle->last_switch);
    put(bundle, COMPACT_SWITCH_STATE, state_bits(step->state));
    put(bundle, COMPACT_SWITCH_PID, next.tid);
    put(bundle, COMPACT_SWITCH_PRIO, next.priority);
    put(bundle, COMPACT_SWITCH_NAME, name_index(bundle, next.name));
    bundle->last_switch = step->time;
}

static void add_waking(const Writer *writer, Bundle *bundle, const WeftScheduleStep *step)
{
    const WeftScheduleTask woken = weft_schedule_task(writer->trace, step->other, step->time);
    put(bundle, COMPACT_WAKING_TIME, step->time - bundle->last_waking);
    put(bundle, COMPACT_WAKING_PID, woken.tid);
    put(bundle, COMPACT_WAKING_CPU, step->target_cpu);
    put(bundle, COMPACT_WAKING_PRIO, woken.priority);
    put(bundle, COMPACT_WAKING_NAME, name_index(bundle, woken.name));
    put(bundle, COMPACT_WAKING_FLAGS, step->task == WEFT_CPU_IDLE ? HARDIRQ_FLAG : 0);
    bundle->last_waking = step->time;
}

static guint open_event(const Writer *writer, Bundle *bundle, const WeftScheduleStep *step)
{
    const guint event = weft_proto_open(bundle->events, BUNDLE_EVENT);
    weft_proto_put_number(bundle->events, FTRACE_TIME, (uint64_t)step->time);
    weft_proto_put_number(bundle->events, FTRACE_PID,
                          (uint64_t)weft_schedule_task(writer->trace, step->task, step->time).tid);
    return event;
}

/* A compact wakeup would be put down to whoever had the CPU. */
static void add_misplaced_waking(const Writer *writer, Bundle *bundle, const WeftScheduleStep *step)
{
    const WeftScheduleTask woken = weft_schedule_task(writer->trace, step->other, step->time);
    const guint event = open_event(writer, bundle, step);
    if (step->task == WEFT_CPU_IDLE)
        weft_proto_put_number(bundle->events, FTRACE_FLAGS, HARDIRQ_FLAG);
    const guint inner = weft_proto_open(bundle->events, FTRACE_WAKING);
    weft_proto_put_string(bundle->events, WAKING_NAME, woken.name);
    weft_proto_put_number(bundle->events, WAKING_PID, (uint64_t)woken.tid);
    weft_proto_put_number(bundle->events, WAKING_PRIO, (uint64_t)woken.priority);
    weft_proto_put_number(bundle->events, WAKING_CPU, step->target_cpu);
    weft_proto_close(bundle->events, inner);
    weft_proto_close(bundle->events, event);
}

static void add_birth(const Writer *writer, Bundle *bundle, const WeftScheduleStep *step)
{
    const WeftThread *creator = &writer->trace->threads[step->task];
    const WeftThread *thread = &writer->trace->threads[step->other];
    GByteArray *out = bundle->events;
    const guint event = open_event(writer, bundle, step);
    const guint inner = weft_proto_open(out, FTRACE_NEW_TASK);
    weft_proto_put_number(out, NEW_TASK_PID, (uint64_t)thread->tid);
    weft_proto_put_string(out, NEW_TASK_NAME, thread->name);
    weft_proto_put_number(out, NEW_TASK_FLAGS,
                          creator->process == thread->process ? CLONE_THREAD : 0);
    weft_proto_close(out, inner);
    weft_proto_close(out, event);
}

static void add_step(Writer *writer, Bundle *bundle, const WeftScheduleStep *step)
{
    /* Of a bundle's events at one instant, Perfetto takes the switches first. */
    const bool is_switch = step->kind == WEFT_SCHEDULE_SWITCH;
    if (bundle->count == BUNDLE_SIZE || (is_switch && step->time == bundle->last_other))
        flush(writer, bundle);
    if (is_switch)
        add_switch(writer, bundle, step);
    else if (step->kind == WEFT_SCHEDULE_BIRTH)
        add_birth(writer, bundle, step);
    else if (step->is_misplaced || step->kind == WEFT_SCHEDULE_REPEATED_WAKING)
        add_misplaced_waking(writer, bundle, step);
    else
        add_waking(writer, bundle, step);
    if (!is_switch)
        bundle->last_other = step->time;
    bundle->count++;
}

/* Perfetto keeps the order of one instant's events only within a CPU, so a repeat joins its switch.
 */
static void put_steps(Writer *writer, Bundle *bundles, const GArray *steps, bool are_repeats)
{
    for (guint i = 0; i < steps->len; i++) {
        const WeftScheduleStep *step = &g_array_index(steps, WeftScheduleStep, i);
        if ((step->kind == WEFT_SCHEDULE_REPEATED_WAKING) == are_repeats)
            add_step(writer, &bundles[are_repeats ? step->switch_cpu : step->cpu], step);
    }
    for (uint32_t cpu = 0; cpu < writer->trace->cpu_count; cpu++)
        flush(writer, &bundles[cpu]);
}

void weft_pftrace_put_schedule(Writer *writer)
{
    const WeftTrace *trace = writer->trace;
    if (!(trace->contents & WEFT_HAS_SWITCHES) || trace->cpu_count == 0)
        return;
    g_autofree Bundle *bundles = g_new(Bundle, trace->cpu_count);
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
        bundle_init(&bundles[cpu], cpu);
        /* From a CPU's first compact switch, Perfetto only learns who runs there. */
        if (trace->cpus[cpu].is_online)
            add_step(writer, &bundles[cpu],
                     &(WeftScheduleStep){writer->scope->range.from, WEFT_SCHEDULE_SWITCH, cpu,
                                         .other = WEFT_CPU_IDLE, .state = 'R'});
    }
    g_autoptr(GArray) steps = weft_schedule_create(writer->request);
    put_steps(writer, bundles, steps, false);
    const uint32_t sequence = writer->sequence;
    writer->sequence = WEFT_REPEAT_SEQUENCE;
    put_steps(writer, bundles, steps, true);
    writer->sequence = sequence;
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        bundle_deinit(&bundles[cpu]);
}
