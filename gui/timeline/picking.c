#include "gui/timeline/picking.h"

#include "analysis/query/sched/usage.h"
#include "gui/state/worker.h"

#include <string.h>

struct WeftPicker {
    WeftSession *session;
    const WeftSessionState *state;
    const WeftLanes *lanes;
    WeftWorker *worker;
    GArray *before; /* the threads that may stay through this drag */
    bool adds;
    GArray *picked; /* those that it selected last */

    /* What the rows stand for. */
    bool *has_thread;
    WeftSlice cpus;
};

typedef struct {
    WeftJob job;
    bool *has_thread;
    WeftSlice cpus;
    char *label; /* of the CPUs, or NULL */
} PickJob;

static bool are_equal(const GArray *threads, const uint32_t *others, uint32_t count)
{
    return threads->len == count &&
           (count == 0 || memcmp(threads->data, others, count * sizeof *others) == 0);
}

static bool is_selection_picked(const WeftPicker *self)
{
    return are_equal(self->state->threads, (const uint32_t *)self->picked->data, self->picked->len);
}

static void select_flagged(WeftPicker *self, const bool *has_thread, const char *cpus)
{
    const WeftScope *target = self->state->document->target;
    g_array_set_size(self->picked, 0);
    for (uint32_t t = 0; t < self->state->trace->thread_count; t++) {
        if (has_thread[t])
            g_array_append_val(self->picked, t);
    }
    if (!cpus && are_equal(self->picked, target->threads, target->thread_count))
        g_array_set_size(self->picked, 0);
    weft_session_set_threads_of(self->session, (const uint32_t *)self->picked->data,
                                self->picked->len, cpus);
}

static void run(WeftJob *base)
{
    PickJob *job = (PickJob *)base;
    for (uint32_t cpu = job->cpus.first; cpu < job->cpus.end; cpu++)
        weft_cpu_flag_threads(base->scope->trace, cpu, base->scope->range, job->has_thread);
}

static void show(void *owner, WeftJob *job)
{
    WeftPicker *self = owner;
    const WeftRange selection = self->state->selection;
    if (selection.from == job->scope->range.from && selection.to == job->scope->range.to)
        select_flagged(self, ((PickJob *)job)->has_thread, ((PickJob *)job)->label);
}

static void clear(WeftJob *job)
{
    g_free(((PickJob *)job)->has_thread);
    g_free(((PickJob *)job)->label);
}

static void apply(WeftPicker *self)
{
    const uint32_t count = self->state->trace->thread_count;
    const WeftSlice cpus = self->cpus;
    weft_worker_cancel(self->worker);
    if (cpus.first >= cpus.end) {
        select_flagged(self, self->has_thread, NULL);
        return;
    }
    PickJob *job = (PickJob *)weft_worker_prepare(self->worker, self->state->document,
                                                  weft_session_create_scope(self->session));
    job->has_thread = g_memdup2(self->has_thread, count + 1);
    job->cpus = cpus;
    if (!memchr(self->has_thread, true, count))
        job->label = cpus.end - cpus.first == 1
                         ? g_strdup_printf("CPU %u", cpus.first)
                         : g_strdup_printf("CPUs %u to %u", cpus.first, cpus.end - 1);
    weft_worker_start(self->worker, &job->job);
}

static void add_cpu(WeftPicker *self, uint32_t cpu)
{
    self->cpus = (WeftSlice){MIN(self->cpus.first, cpu), MAX(self->cpus.end, cpu + 1)};
}

static void add_section(WeftPicker *self, WeftSection section)
{
    const WeftTrace *trace = self->state->trace;
    for (uint32_t cpu = 0; section == WEFT_SECTION_CPUS && cpu < trace->cpu_count; cpu++)
        add_cpu(self, cpu);
    for (uint32_t t = 0; t < trace->thread_count; t++) {
        const bool is_target = self->state->document->target->has_thread[t];
        self->has_thread[t] |= section == WEFT_SECTION_PINNED ? self->lanes->threads[t].is_pinned
                               : section == WEFT_SECTION_TARGET
                                   ? is_target
                                   : section == WEFT_SECTION_OTHERS && !is_target;
    }
}

/* An unfolded group leaves the choice to its own lanes, unless the drag stays on its header. */
static void add_lane(WeftPicker *self, const WeftLane *lane, bool is_alone)
{
    const WeftTrace *trace = self->state->trace;
    if (weft_lane_is_group(lane) && lane->is_open && !is_alone)
        return;
    if (lane->kind == WEFT_LANE_THREAD) {
        self->has_thread[lane->index] = true;
    } else if (lane->kind == WEFT_LANE_CPU) {
        add_cpu(self, lane->index);
    } else if (lane->kind == WEFT_LANE_SECTION) {
        add_section(self, lane->index);
    } else if (lane->kind == WEFT_LANE_PROCESS) {
        const WeftProcess *process = &trace->processes[lane->index];
        for (uint32_t i = 0; i < process->thread_count; i++)
            self->has_thread[process->threads[i]] = true;
    } else if (lane->kind == WEFT_LANE_SERIES) {
        const WeftSeries *series = &trace->series.all[lane->index];
        if (weft_series_type(series->kind)->owner == WEFT_OWNER_THREAD)
            self->has_thread[series->owner] = true;
        else if (weft_series_type(series->kind)->owner == WEFT_OWNER_CPU)
            add_cpu(self, series->owner);
    }
}

static bool crosses_only_earlier(const WeftPicker *self)
{
    uint32_t others = 0;
    for (uint32_t t = 0; t < self->state->trace->thread_count; t++)
        others += self->has_thread[t];
    for (guint i = 0; i < self->before->len; i++)
        others -= self->has_thread[g_array_index(self->before, uint32_t, i)];
    return others == 0 && self->cpus.first >= self->cpus.end;
}

void weft_picker_cross(WeftPicker *self, WeftSlice rows)
{
    memset(self->has_thread, false, self->state->trace->thread_count);
    self->cpus = (WeftSlice){UINT32_MAX, 0};
    for (uint32_t row = rows.first; row < rows.end; row++)
        add_lane(self, weft_lanes_row(self->lanes, row), rows.end - rows.first == 1);
    if (!self->adds && self->before->len > 0 && crosses_only_earlier(self)) {
        weft_worker_cancel(self->worker);
        g_array_set_size(self->picked, 0);
        weft_session_set_threads(self->session, (const uint32_t *)self->before->data,
                                 self->before->len);
        return;
    }
    for (guint i = 0; self->adds && i < self->before->len; i++)
        self->has_thread[g_array_index(self->before, uint32_t, i)] = true;
    apply(self);
}

void weft_picker_begin(WeftPicker *self, bool adds)
{
    const GArray *selected = self->state->threads;
    self->adds = adds;
    g_array_set_size(self->before, 0);
    if (adds || !is_selection_picked(self))
        g_array_append_vals(self->before, selected->data, selected->len);
}

void weft_picker_repeat(WeftPicker *self)
{
    if (self->picked->len > 0 && is_selection_picked(self))
        apply(self);
}

WeftPicker *weft_picker_create(WeftSession *session, const WeftLanes *lanes)
{
    static const WeftJobKind kind = {sizeof(PickJob), run, show, clear};
    WeftPicker *self = g_new0(WeftPicker, 1);
    self->session = session;
    self->state = weft_session_state(session);
    self->lanes = lanes;
    self->worker = weft_worker_create(&kind, self);
    self->before = g_array_new(false, false, sizeof(uint32_t));
    self->picked = g_array_new(false, false, sizeof(uint32_t));
    self->has_thread = g_new0(bool, self->state->trace->thread_count + 1);
    return self;
}

void weft_picker_destroy(WeftPicker *self)
{
    weft_worker_destroy(self->worker);
    g_array_unref(self->before);
    g_array_unref(self->picked);
    g_free(self->has_thread);
    g_free(self);
}
