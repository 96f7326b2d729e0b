/* Pairs the steps of each span by their key, and joins a request to the wakeup that it causes. */
#include "analysis/import/machine/series/series.h"

#include "analysis/import/machine/switches.h"
#include "analysis/import/machine/tasks.h"

/* A driver wakes the waiter of a request within microseconds of completing it, and within this
 * even when it first has to copy or check a large one. */
#define MAX_COMPLETION_TIME MILLISECOND

/* The members before `span` are its key. */
typedef struct {
    uint64_t key[2];
    uint64_t kind;
    WeftSeriesSpan span; /* with tids in place of threads; it starts at -1 until it has begun */
    uint32_t draft;
    int32_t starter;
} Open;

static guint hash_open(gconstpointer data)
{
    const Open *open = data;
    const uint64_t mixed = (open->key[0] * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) + open->key[1]) *
                           G_GUINT64_CONSTANT(0xff51afd7ed558ccd);
    return (guint)(mixed >> 32) + (guint)open->kind;
}

static gboolean is_same_open(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, offsetof(Open, span)) == 0;
}

static guint hash_kernel_name(gconstpointer data)
{
    return g_int64_hash(&((const WeftKernelNameRecord *)data)->number);
}

static gboolean is_same_kernel_name(gconstpointer a, gconstpointer b)
{
    const WeftKernelNameRecord *left = a;
    const WeftKernelNameRecord *right = b;
    return left->kind == right->kind && left->number == right->number;
}

SeriesState *weft_series_state_create(void)
{
    SeriesState *state = g_new0(SeriesState, 1);
    weft_row_set_init(&state->drafts, sizeof(Draft), offsetof(Draft, family));
    state->open = g_hash_table_new_full(hash_open, is_same_open, g_free, NULL);
    state->kernel_names =
        g_hash_table_new_full(hash_kernel_name, is_same_kernel_name, g_free, NULL);
    state->names = g_hash_table_new(g_str_hash, g_str_equal);
    state->completions = g_array_new(FALSE, TRUE, sizeof(Completion));
    state->stated = g_array_new(FALSE, FALSE, sizeof(WeftSpanRecord));
    return state;
}

static Draft *draft_at(const SeriesState *state, uint32_t index)
{
    return &g_array_index(state->drafts.rows, Draft, index);
}

void weft_series_state_destroy(SeriesState *state)
{
    for (guint i = 0; i < state->drafts.rows->len; i++)
        g_clear_pointer(&draft_at(state, i)->rows, g_array_unref);
    weft_row_set_deinit(&state->drafts);
    g_hash_table_unref(state->open);
    g_hash_table_unref(state->kernel_names);
    g_hash_table_unref(state->names);
    g_array_unref(state->completions);
    g_array_unref(state->stated);
    g_free(state);
}

void weft_handle_kernel_name(WeftMachine *machine, const WeftKernelNameRecord *record)
{
    g_hash_table_insert(machine->series->kernel_names, g_memdup2(record, sizeof *record),
                        (char *)weft_trace_intern(machine->trace, record->name));
}

const char *weft_series_kernel_name(const WeftMachine *machine, WeftKernelNameKind kind,
                                    uint64_t number)
{
    return g_hash_table_lookup(machine->series->kernel_names,
                               &(WeftKernelNameRecord){kind, number, NULL});
}

/* A few names come millions of times, and cleaning one costs more than all else about its span. */
static const char *intern(WeftMachine *machine, const char *text)
{
    GHashTable *names = machine->series->names;
    const char *clean = g_hash_table_lookup(names, text ? text : "");
    if (!clean) {
        clean = weft_trace_intern(machine->trace, text);
        g_hash_table_add(names, (char *)clean);
    }
    return clean;
}

Draft *weft_series_draft(WeftMachine *machine, WeftSeriesKind kind, uint32_t owner,
                         const char *device)
{
    const WeftSeriesType *type = weft_series_type(kind);
    const bool has_device = type->owner == WEFT_OWNER_DEVICE;
    const Draft fresh = {
        .device = has_device ? intern(machine, device) : "",
        .kind = kind,
        .owner = has_device ? WEFT_NONE : owner,
    };
    Draft *draft = weft_row_set_get(&machine->series->drafts, &fresh);
    if (!draft->rows)
        draft->rows = g_array_new(FALSE, FALSE,
                                  type->flags & WEFT_SERIES_IS_COUNTER ? sizeof(WeftCounterPoint)
                                                                       : sizeof(WeftSeriesSpan));
    return draft;
}

static void add_row(Draft *draft, const WeftSeriesSpan *span)
{
    const WeftCounterPoint point = {span->range.from, span->value};
    if (weft_series_type(draft->kind)->flags & WEFT_SERIES_IS_COUNTER)
        g_array_append_val(draft->rows, point);
    else
        g_array_append_vals(draft->rows, span, 1);
}

/* An impossible number in a field is no reason to refuse the trace. */
static bool has_cpu(WeftMachine *machine, uint32_t cpu)
{
    return cpu < WEFT_MAX_CPUS && weft_cpu_get(machine, cpu);
}

static void add_stated(WeftMachine *machine, const WeftSpanRecord *record, uint32_t owner)
{
    const int64_t from = CLAMP(record->time, 0, MAX_TIME);
    const WeftSeriesSpan span = {
        .range = {from, from + CLAMP(record->duration, 0, MAX_TIME - from)},
        .queued = from - CLAMP(record->queue_time, 0, from),
        .value = record->flags & WEFT_SPAN_UNKNOWN ? WEFT_VALUE_UNKNOWN : record->value,
        .name = intern(machine, record->name),
        .thread = (uint32_t)record->tid,
        .waiter = (uint32_t)record->waiter_tid,
        .flags = (uint8_t)record->flags,
    };
    Draft *draft =
        weft_series_draft(machine, weft_series_kind_from_name(record->kind), owner, record->device);
    draft->is_stated = true;
    add_row(draft, &span);
}

void weft_handle_span_record(WeftMachine *machine, const WeftSpanRecord *record)
{
    const WeftSeriesKind kind = weft_series_kind_from_name(record->kind);
    if (kind == WEFT_SERIES_KIND_COUNT || (weft_series_type(kind)->flags & WEFT_SERIES_IS_DERIVED))
        return;
    const WeftSeriesType *type = weft_series_type(kind);
    machine->series->is_stated[kind] = true;
    if (type->owner == WEFT_OWNER_THREAD) {
        WeftSpanRecord kept = *record;
        kept.kind = type->name;
        kept.device = NULL;
        kept.name = intern(machine, record->name);
        g_array_append_val(machine->series->stated, kept);
    } else if (type->owner == WEFT_OWNER_DEVICE || has_cpu(machine, record->cpu)) {
        add_stated(machine, record, record->cpu);
    }
}

/* NULL if the step has no owner, or is of another family than its series. */
static Draft *find_draft(WeftMachine *machine, const WeftSeriesStep *step)
{
    const WeftOwnerKind owner_kind = weft_series_type(step->kind)->owner;
    uint32_t owner = step->cpu;
    if (owner_kind == WEFT_OWNER_THREAD) {
        const Task *task = weft_task_get_unless_ended(machine, step->tid, step->time);
        if (!task)
            return NULL;
        owner = task->index;
    } else if (owner_kind == WEFT_OWNER_CPU && !has_cpu(machine, step->cpu)) {
        return NULL;
    }
    Draft *draft = weft_series_draft(machine, step->kind, owner, step->device);
    if (draft->family == 0)
        draft->family = step->family;
    return draft->family == step->family ? draft : NULL;
}

static WeftSeriesSpan span_of(WeftMachine *machine, const WeftSeriesStep *step)
{
    return (WeftSeriesSpan){
        .range = {step->time, step->time},
        .queued = step->time,
        .value = step->value,
        .name = intern(machine, step->name),
        .thread = (uint32_t)MAX(step->tid, 0),
    };
}

static void open_span(WeftMachine *machine, const WeftSeriesStep *step, Open *open)
{
    SeriesState *state = machine->series;
    const Draft *draft = find_draft(machine, step);
    if (!draft)
        return;
    if (!open) {
        open = g_new(Open, 1);
        *open = (Open){{step->key[0], step->key[1]}, step->kind, .draft = WEFT_NONE};
        g_hash_table_add(state->open, open);
    }
    const WeftSeriesSpan earlier = open->span;
    const bool was_queued = open->draft != WEFT_NONE && earlier.queued != earlier.range.from;
    /* Of two events for the same step, one may name the device more fully. */
    if (!was_queued || !g_str_has_suffix(draft_at(state, open->draft)->device, draft->device))
        open->draft = (uint32_t)(draft - draft_at(state, 0));
    open->span = span_of(machine, step);
    if (step->action == WEFT_STEP_QUEUE) {
        open->span.range.from = -1;
    } else if (was_queued) {
        open->span.queued = MIN(earlier.queued, step->time);
        open->span.thread = earlier.thread;
        open->span.waiter = earlier.waiter;
    }
    open->starter = (uint32_t)step->tid != open->span.thread ? step->tid : 0;
}

static void note_completion(WeftMachine *machine, const Open *open, const WeftSchedEvent *event)
{
    GArray *completions = machine->series->completions;
    /* In a task's context, its next wakeup may have any other cause. */
    if (event->cpu >= machine->cpu_count || event->context == WEFT_CONTEXT_TASK)
        return;
    if (completions->len <= event->cpu)
        g_array_set_size(completions, event->cpu + 1);
    g_array_index(completions, Completion, event->cpu) = (Completion){
        .draft = open->draft + 1,
        .span = draft_at(machine->series, open->draft)->rows->len - 1,
        .starter = open->starter,
        .tid = event->tid,
        .context = event->context,
    };
    machine->has_completions = true;
}

void weft_series_follow_completion(WeftMachine *machine, const WeftSchedEvent *event)
{
    const SeriesState *state = machine->series;
    if (event->cpu >= state->completions->len)
        return;
    Completion *last = &g_array_index(state->completions, Completion, event->cpu);
    if (last->draft == 0)
        return;
    WeftSeriesSpan *span =
        &g_array_index(draft_at(state, last->draft - 1)->rows, WeftSeriesSpan, last->span);
    const bool is_wakeup = event->kind == WEFT_SCHED_WAKING || event->kind == WEFT_SCHED_WAKEUP;
    if (!is_wakeup || event->tid != last->tid || event->context != last->context ||
        event->time - span->range.to > MAX_COMPLETION_TIME) {
        last->draft = 0;
        return;
    }
    /* The driver's own thread is woken too, to hand over the next one. */
    const Task *woken = weft_task_find(machine, event->other_tid);
    if (woken && weft_state_is_blocked(woken->state) && event->other_tid != last->starter &&
        (span->waiter == 0 || (uint32_t)event->other_tid == span->thread))
        span->waiter = (uint32_t)event->other_tid;
}

static void end_span(WeftMachine *machine, Open *open, int64_t time, const WeftSchedEvent *event)
{
    if (open->span.range.from >= 0) {
        open->span.range.to = MAX(time, open->span.range.from);
        add_row(draft_at(machine->series, open->draft), &open->span);
        if (event && weft_series_type((WeftSeriesKind)open->kind)->reason != WEFT_REASON_NONE)
            note_completion(machine, open, event);
    }
    g_hash_table_remove(machine->series->open, open);
}

static gboolean is_of_kind(gpointer open, G_GNUC_UNUSED gpointer value, gpointer kind)
{
    return ((const Open *)open)->kind == GPOINTER_TO_UINT(kind);
}

static bool is_needed(SeriesState *state, const WeftSeriesStep *step)
{
    if (state->is_stated[step->kind])
        return false;
    if (state->has_ends[step->kind] || step->action == WEFT_STEP_POINT)
        return true;
    uint64_t *unended = &state->unended[step->kind];
    if (step->action != WEFT_STEP_END)
        return weft_series_type(step->kind)->owner != WEFT_OWNER_CPU || ++*unended <= MAX_UNENDED;
    if (weft_series_lacks_ends(state, step->kind))
        g_hash_table_foreach_remove(state->open, is_of_kind, GUINT_TO_POINTER(step->kind));
    state->has_ends[step->kind] = true;
    return true;
}

void weft_series_take_step(WeftMachine *machine, const WeftSeriesStep *step,
                           const WeftSchedEvent *event)
{
    SeriesState *state = machine->series;
    if (!is_needed(state, step))
        return;
    if (step->action == WEFT_STEP_POINT) {
        Draft *draft = find_draft(machine, step);
        const WeftSeriesSpan span = span_of(machine, step);
        if (draft)
            add_row(draft, &span);
        return;
    }
    Open *open = g_hash_table_lookup(
        state->open, &(Open){.key = {step->key[0], step->key[1]}, .kind = step->kind});
    if (step->action == WEFT_STEP_END) {
        /* The next wakeup is for this request, even if it began unseen. An end with no data may be
         * a part of the last one: the empty request behind a flush, or a job's other fence. */
        if (event && event->cpu < state->completions->len && step->value != 0)
            g_array_index(state->completions, Completion, event->cpu).draft = 0;
        if (open)
            end_span(machine, open, step->time, event);
    } else if (step->action != WEFT_STEP_AWAIT) {
        open_span(machine, step, open);
    } else if (open) {
        open->span.waiter = (uint32_t)MAX(step->tid, 0);
    }
}

void weft_machine_feed_series(WeftMachine *machine, const WeftSeriesStep *step)
{
    WeftSeriesStep bounded = *step;
    bounded.time = CLAMP(step->time, 0, MAX_TIME);
    weft_series_take_step(machine, &bounded, NULL);
}

void weft_series_close(WeftMachine *machine)
{
    SeriesState *state = machine->series;
    GHashTableIter rest;
    g_hash_table_iter_init(&rest, state->open);
    for (Open *open; g_hash_table_iter_next(&rest, (void **)&open, NULL);) {
        const WeftSeriesType *type = weft_series_type((WeftSeriesKind)open->kind);
        if (!(type->flags & WEFT_SERIES_MAY_STAY_OPEN) || !state->has_ends[open->kind] ||
            open->span.range.from < 0)
            continue;
        open->span.range.to = MAX(open->span.range.from, machine->trace->range.to);
        open->span.flags |= WEFT_SPAN_CUT;
        add_row(draft_at(state, open->draft), &open->span);
    }
    for (guint i = 0; i < state->stated->len; i++) {
        const WeftSpanRecord *record = &g_array_index(state->stated, WeftSpanRecord, i);
        const uint32_t thread = weft_trace_find_thread(machine->trace, record->tid, record->time);
        if (thread != WEFT_NONE)
            add_stated(machine, record, thread);
    }
}
