#include "analysis/query/view/marks.h"

#include "analysis/model/index/edges.h"
#include "analysis/query/critical_path.h"
#include "analysis/query/view/hotspots.h"

#include <string.h>

WeftMarks *weft_marks_create(const WeftTrace *trace, WeftMarksStates states)
{
    WeftMarks *marks = g_new(WeftMarks, 1);
    *marks = (WeftMarks){states, trace->thread_count, g_new0(GArray *, trace->thread_count)};
    return marks;
}

void weft_marks_destroy(WeftMarks *marks)
{
    for (uint32_t t = 0; t < marks->thread_count; t++)
        g_clear_pointer(&marks->ranges[t], g_array_unref);
    g_free(marks->ranges);
    g_free(marks);
}

void weft_marks_add_range(WeftMarks *marks, uint32_t thread, WeftRange range)
{
    if (!marks->ranges[thread])
        marks->ranges[thread] = g_array_new(false, false, sizeof(WeftRange));
    GArray *ranges = marks->ranges[thread];
    WeftRange *last = ranges->len > 0 ? &g_array_index(ranges, WeftRange, ranges->len - 1) : NULL;
    if (last && range.from <= last->to)
        *last = (WeftRange){last->from, MAX(last->to, range.to)};
    else
        g_array_append_val(ranges, range);
}

WeftMarks *weft_marks_of_lock(const WeftTrace *trace, uint32_t lock)
{
    WeftMarks *marks = weft_marks_create(trace, WEFT_MARKS_BLOCKED);
    for (uint32_t t = 0; t < trace->thread_count; t++) {
        const WeftThread *thread = &trace->threads[t];
        for (uint32_t w = 0; w < thread->wait_count; w++) {
            const WeftWait *wait = &thread->waits[w];
            if (wait->lock == lock)
                weft_marks_add_range(marks, t, weft_track_interval(&thread->track, wait->interval));
        }
    }
    return marks;
}

WeftRange weft_sample_range(const WeftTrace *trace, const WeftThread *thread,
                            const WeftSample *sample)
{
    const int64_t period = weft_trace_usual_weight(trace);
    const WeftRange around = {sample->time - period / 2, sample->time + period / 2 + 1};
    if (sample->interval == WEFT_NONE)
        return around;
    return weft_range_intersect(around, weft_track_interval(&thread->track, sample->interval));
}

static void mark_thread(WeftMarks *marks, const WeftTrace *trace, uint32_t index,
                        const bool *has_stack)
{
    const WeftThread *thread = &trace->threads[index];
    const uint32_t samples = marks->states & WEFT_MARKS_RUNNING ? thread->sample_count : 0;
    const uint32_t waits = marks->states & WEFT_MARKS_BLOCKED ? thread->wait_count : 0;
    for (uint32_t s = 0, w = 0; s < samples || w < waits;) {
        if (w == waits ||
            (s < samples && thread->samples[s].time <
                                weft_track_time(&thread->track, thread->waits[w].interval))) {
            const WeftSample *sample = &thread->samples[s++];
            if (has_stack[sample->stack])
                weft_marks_add_range(marks, index, weft_sample_range(trace, thread, sample));
        } else {
            const WeftWait *wait = &thread->waits[w++];
            if (has_stack[wait->stack])
                weft_marks_add_range(marks, index,
                                     weft_track_interval(&thread->track, wait->interval));
        }
    }
}

WeftMarks *weft_marks_of_function(const WeftTrace *trace, uint32_t function, WeftMarksStates states)
{
    const WeftStacks *stacks = &trace->stacks;
    g_autofree bool *has_stack = g_new0(bool, stacks->stack_count);
    for (uint32_t s = WEFT_STACK_CUT + 1; s < stacks->stack_count; s++)
        has_stack[s] = has_stack[stacks->stacks[s].caller] ||
                       weft_stack_frame(stacks, s)->function == function;

    WeftMarks *marks = weft_marks_create(trace, states);
    for (uint32_t t = 0; t < trace->thread_count; t++)
        mark_thread(marks, trace, t, has_stack);
    return marks;
}

WeftMarks *weft_marks_of_critical_path(const WeftScope *scope)
{
    g_autoptr(WeftCriticalPath) path = weft_critical_path_create(scope);
    WeftMarks *marks = weft_marks_create(scope->trace, WEFT_MARKS_ANY);
    for (guint i = 0; i < path->steps->len; i++) {
        const WeftPathStep *step = &g_array_index(path->steps, WeftPathStep, i);
        weft_marks_add_range(marks, step->thread, step->range);
    }
    return marks;
}

void weft_marks_columns(const WeftMarks *marks, uint32_t thread, const int64_t *edges,
                        uint32_t count, bool *columns)
{
    memset(columns, 0, count * sizeof *columns);
    if (!marks->ranges[thread])
        return;
    const WeftRange *ranges = &g_array_index(marks->ranges[thread], WeftRange, 0);
    const WeftTimes ends = {&ranges->to, sizeof(WeftRange), marks->ranges[thread]->len};
    g_autofree uint32_t *places = g_new0(uint32_t, count + 1);
    weft_edges_place(ends, edges, count + 1, places);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t next =
            places[i] + (places[i] < ends.count && ranges[places[i]].to == edges[i]);
        columns[i] = next < ends.count && ranges[next].from < MAX(edges[i + 1], edges[i] + 1);
    }
}

void weft_marks_cover(const WeftMarks *marks, WeftRange range, uint32_t count, bool *parts)
{
    const double scale = count / (double)MAX(weft_range_length(range), 1);
    g_autofree int32_t *changes = g_new0(int32_t, count + 1);
    for (uint32_t t = 0; t < marks->thread_count; t++) {
        for (guint i = 0; marks->ranges[t] && i < marks->ranges[t]->len; i++) {
            const WeftRange mark = g_array_index(marks->ranges[t], WeftRange, i);
            const double first = (double)(mark.from - range.from) * scale;
            const double last = (double)(mark.to - range.from) * scale;
            changes[(uint32_t)CLAMP(first, 0, count - 1)]++;
            changes[(uint32_t)CLAMP(last, 0, count - 1) + 1]--;
        }
    }
    int32_t open = 0;
    for (uint32_t i = 0; i < count; i++) {
        open += changes[i];
        parts[i] = open > 0;
    }
}
