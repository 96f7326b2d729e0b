#include "analysis/import/machine/marks.h"

#include <inttypes.h>

/* A flag beside the WeftMarkFlags. */
#define MARK_FROM_MARKER (1 << 7)

static void add_mark(WeftMachine *machine, const WeftMarkRecord *record)
{
    GPtrArray *names = machine->trace->zones.names;
    const char *name = weft_trace_intern(machine->trace, record->name);
    const Mark mark = {
        .time = record->time,
        .value = record->value,
        .tid = record->tid,
        .name = weft_row_set_add(&machine->mark_names, &name),
        .kind = (uint8_t)record->kind,
        .flags = (uint8_t)record->flags,
    };
    if (mark.name == names->len)
        g_ptr_array_add(names, (char *)name);
    g_array_append_val(machine->marks, mark);
}

void weft_handle_mark_record(WeftMachine *machine, const WeftMarkRecord *record)
{
    machine->has_mark_records = true;
    if (record->kind >= WEFT_MARK_BEGIN && record->kind <= WEFT_MARK_GAP)
        add_mark(machine, record);
}

void weft_marks_add_from_marker(WeftMachine *machine, WeftMarkRecord mark)
{
    mark.flags = MARK_FROM_MARKER;
    add_mark(machine, &mark);
}

typedef struct {
    uint32_t thread;
    uint32_t name;
    int64_t since; /* the last frame mark */
    uint64_t gaps; /* how many there had been by then */
} Framing;

typedef struct {
    WeftTrace *trace;
    GArray **open;       /* by thread: the Mark that began each open zone, or NULL */
    uint32_t *too_deep;  /* by thread: the open zones that are left out */
    int64_t *latest;     /* by thread: the time of its last mark */
    WeftRowSet framings; /* Framing */
    WeftRowSet counters; /* WeftCounter */
    uint64_t gaps;
    uint64_t stray_ends;
    uint64_t missing_ends;
    uint64_t deep_zones;
} Builder;

static guint depth_of(const Builder *builder, uint32_t thread)
{
    return builder->open[thread] ? builder->open[thread]->len : 0;
}

static void begin_zone(Builder *builder, uint32_t thread, const Mark *mark)
{
    if (!builder->open[thread])
        builder->open[thread] = g_array_new(FALSE, FALSE, sizeof(Mark));
    if (depth_of(builder, thread) < WEFT_MAX_ZONE_DEPTH) {
        g_array_append_vals(builder->open[thread], mark, 1);
    } else {
        builder->too_deep[thread]++;
        builder->deep_zones++;
    }
}

static void close_innermost(Builder *builder, uint32_t thread, int64_t time, bool is_cut)
{
    GArray *open = builder->open[thread];
    const Mark *begin = &g_array_index(open, Mark, open->len - 1);
    const WeftZone zone = {
        .range = {begin->time, time},
        .thread = thread,
        .name = begin->name,
        .depth = (uint16_t)(open->len - 1),
        .is_cut = is_cut || (begin->flags & WEFT_MARK_CUT),
    };
    g_array_append_val(builder->trace->zones.zones, zone);
    g_array_set_size(open, open->len - 1);
}

/* A probe's end belongs to the innermost probed call, and cuts off what is still open inside that.
 * A mark's end cannot reach out of a probed call. */
static void end_zone(Builder *builder, uint32_t thread, const Mark *mark)
{
    if (builder->too_deep[thread] > 0) {
        builder->too_deep[thread]--;
        return;
    }
    guint depth = depth_of(builder, thread);
    const Mark *open = depth > 0 ? (const Mark *)builder->open[thread]->data : NULL;
    while (depth > 0 && (mark->flags & ~open[depth - 1].flags & WEFT_MARK_PROBED))
        depth--;
    if (depth == 0 || ((mark->flags ^ open[depth - 1].flags) & WEFT_MARK_PROBED)) {
        builder->stray_ends++;
        return;
    }
    for (; depth_of(builder, thread) > depth; builder->missing_ends++)
        close_innermost(builder, thread, mark->time, true);
    close_innermost(builder, thread, mark->time, mark->flags & WEFT_MARK_CUT);
}

/* Returns how many zones it cut, without the probed calls. */
static guint cut_open_zones(Builder *builder, uint32_t thread, int64_t time)
{
    guint count = 0;
    for (guint i = 0; i < depth_of(builder, thread); i++)
        count += !(g_array_index(builder->open[thread], Mark, i).flags & WEFT_MARK_PROBED);
    /* A damaged file may have marks after a thread's end. */
    time = MIN(time, weft_thread_life(&builder->trace->threads[thread]).to);
    time = MAX(time, builder->latest[thread]);
    while (depth_of(builder, thread) > 0)
        close_innermost(builder, thread, time, true);
    builder->too_deep[thread] = 0;
    return count;
}

static void end_frame(Builder *builder, uint32_t thread, const Mark *mark)
{
    Framing *last = weft_row_set_get(&builder->framings, &(Framing){thread, mark->name, -1, 0});
    const WeftZone frame = {{last->since, mark->time}, thread, mark->name, .is_frame = true};
    if (last->since >= 0 && last->gaps == builder->gaps && !(mark->flags & WEFT_MARK_CUT))
        g_array_append_val(builder->trace->zones.zones, frame);
    last->since = mark->time;
    last->gaps = builder->gaps;
}

static void add_point(Builder *builder, uint32_t thread, const Mark *mark)
{
    const WeftCounter fresh = {builder->trace->threads[thread].process,
                               mark->name,
                               thread,
                               mark->value,
                               mark->value,
                               NULL};
    WeftCounter *counter = weft_row_set_get(&builder->counters, &fresh);
    if (!counter->points)
        counter->points = g_array_new(FALSE, FALSE, sizeof(WeftCounterPoint));
    counter->least = MIN(counter->least, mark->value);
    counter->most = MAX(counter->most, mark->value);
    g_array_append_vals(counter->points, &(WeftCounterPoint){mark->time, mark->value}, 1);
}

static void apply(Builder *builder, const Mark *mark)
{
    static void (*const appliers[])(Builder *, uint32_t, const Mark *) = {
        [WEFT_MARK_BEGIN] = begin_zone,
        [WEFT_MARK_END] = end_zone,
        [WEFT_MARK_FRAME] = end_frame,
        [WEFT_MARK_COUNTER] = add_point,
    };
    const WeftTrace *trace = builder->trace;
    if (mark->time < trace->range.from || mark->time > trace->range.to)
        return;
    if (mark->kind == WEFT_MARK_GAP) {
        builder->gaps++;
        for (uint32_t i = 0; i < trace->thread_count; i++)
            cut_open_zones(builder, i, mark->time);
        return;
    }
    const uint32_t thread = weft_trace_find_thread(trace, mark->tid, mark->time);
    if (thread == WEFT_NONE)
        return;
    builder->latest[thread] = mark->time;
    appliers[mark->kind](builder, thread, mark);
}

/* Markers and the hits of probes were events, so they were lost with the others. */
static void add_gaps(WeftMachine *machine)
{
    const GArray *losses = machine->trace->losses;
    bool were_events = false;
    for (guint i = 0; losses->len > 0 && i < machine->marks->len; i++)
        were_events |=
            g_array_index(machine->marks, Mark, i).flags & (WEFT_MARK_PROBED | MARK_FROM_MARKER);
    for (guint i = 0; were_events && i < losses->len; i++) {
        const WeftLossRecord *loss = &g_array_index(losses, WeftLossRecord, i);
        const Mark gaps[] = {{.time = loss->time, .kind = WEFT_MARK_GAP},
                             {.time = loss->end, .kind = WEFT_MARK_GAP}};
        if (loss->kind == WEFT_LOSS_EVENTS)
            g_array_append_vals(machine->marks, gaps, G_N_ELEMENTS(gaps));
    }
}

static void warn(WeftMachine *machine, const Builder *builder)
{
    if (builder->gaps == 0 && (builder->stray_ends > 0 || builder->missing_ends > 0))
        weft_machine_warn(machine,
                          "Zone marks are unbalanced (ends with no zone open: %" PRIu64
                          "; zones that never end: %" PRIu64
                          "). Unless the trace starts inside a zone, check that every path from a "
                          "begin reaches its end.",
                          builder->stray_ends, builder->missing_ends);
    if (builder->deep_zones > 0)
        weft_machine_warn(machine,
                          "%" PRIu64 " zones are nested more than %d deep, and are left out. Check "
                          "that every path from a begin reaches its end.",
                          builder->deep_zones, WEFT_MAX_ZONE_DEPTH);
}

void weft_pass_build_zones(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    if (machine->marks->len == 0)
        return;
    add_gaps(machine);
    g_array_sort(machine->marks, weft_compare_times);
    g_autofree GArray **open = g_new0(GArray *, trace->thread_count);
    g_autofree uint32_t *too_deep = g_new0(uint32_t, trace->thread_count);
    g_autofree int64_t *latest = g_new0(int64_t, trace->thread_count);
    Builder builder = {.trace = trace, .open = open, .too_deep = too_deep, .latest = latest};
    weft_row_set_init(&builder.framings, sizeof(Framing), offsetof(Framing, since));
    weft_row_set_init(&builder.counters, sizeof(WeftCounter), offsetof(WeftCounter, thread));

    for (guint i = 0; i < machine->marks->len; i++)
        apply(&builder, &g_array_index(machine->marks, Mark, i));
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const guint marked = cut_open_zones(&builder, i, trace->range.to);
        builder.missing_ends += trace->threads[i].has_ended ? marked : 0;
        g_clear_pointer(&open[i], g_array_unref);
    }
    g_array_append_vals(trace->zones.counters, builder.counters.rows->data,
                        builder.counters.rows->len);
    weft_row_set_deinit(&builder.counters);
    weft_row_set_deinit(&builder.framings);
    weft_zones_index(&trace->zones);
    warn(machine, &builder);
}
