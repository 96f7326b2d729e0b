#include "analysis/model/index/search.h"
#include "analysis/replay/builder.h"

/* Enough that each phase of a run is likely to have one, and few enough that each is long. */
#define MOST_WINDOWS 16

uint32_t weft_builder_add_event(GraphBuilder *builder, uint32_t signals)
{
    return g_array_append_val(builder->graph->signals, signals)->len - 1;
}

WeftStep *weft_builder_add(GraphBuilder *builder, WeftStepKind kind, uint32_t thread, int64_t time,
                           uint32_t target)
{
    const WeftStep step = {.range = {time, time},
                           .thread = thread,
                           .target = target,
                           .woken = WEFT_NONE,
                           .kind = (uint8_t)kind};
    g_array_append_val(builder->additions, step);
    return &g_array_index(builder->additions, WeftStep, builder->additions->len - 1);
}

WeftStep weft_step_split(WeftStep *step, int64_t time)
{
    WeftStep first = *step;
    first.range.to = time;
    first.duration = (int64_t)((double)step->duration * (double)weft_range_length(first.range) /
                               (double)MAX(weft_range_length(step->range), 1));
    step->range.from = time;
    step->duration -= first.duration;
    return first;
}

static int compare_places(gconstpointer a, gconstpointer b)
{
    const WeftStep *left = a;
    const WeftStep *right = b;
    return left->thread != right->thread ? WEFT_COMPARE(left->thread, right->thread)
                                         : WEFT_COMPARE(left->range.from, right->range.from);
}

/* An addition within a wait goes before it, so that no signal waits for something later. */
void weft_builder_merge(GraphBuilder *builder)
{
    if (builder->additions->len == 0)
        return;
    g_array_sort(builder->additions, compare_places); /* which is stable */
    const WeftStep *additions = (const WeftStep *)builder->additions->data;
    const guint count = builder->additions->len;
    GArray *merged =
        g_array_sized_new(FALSE, FALSE, sizeof(WeftStep), builder->steps->len + 2 * count);
    guint next = 0;
    for (guint i = 0; i < builder->steps->len; i++) {
        WeftStep step = *builder_step(builder, i);
        for (; next < count && (additions[next].thread < step.thread ||
                                (additions[next].thread == step.thread &&
                                 additions[next].range.from < step.range.to));
             next++) {
            if (additions[next].thread == step.thread &&
                additions[next].range.from > step.range.from &&
                (step.kind == WEFT_STEP_WORK || step.kind == WEFT_STEP_DELAY)) {
                const WeftStep first = weft_step_split(&step, additions[next].range.from);
                g_array_append_val(merged, first);
            }
            g_array_append_val(merged, additions[next]);
        }
        g_array_append_val(merged, step);
    }
    if (next < count)
        g_array_append_vals(merged, additions + next, count - next);
    g_array_unref(builder->steps);
    builder->steps = merged;
    g_array_set_size(builder->additions, 0);
}

static void add_window(const WeftGraphSource *source, WeftRange range, double stretch,
                       WeftGraph *graph)
{
    WeftScope scope = *source->scope;
    scope.range = range;
    GraphBuilder builder = {source, &scope, graph, g_array_new(FALSE, FALSE, sizeof(WeftStep)),
                            g_array_new(FALSE, FALSE, sizeof(WeftStep))};
    weft_builder_lay_steps(&builder);
    weft_builder_link(&builder);
    weft_builder_label(&builder);
    weft_builder_infer(&builder);

    const uint32_t first_chain = graph->chains->len;
    graph->steps = g_renew(WeftStep, graph->steps, graph->step_count + builder.steps->len + 1);
    for (guint i = 0; i < builder.steps->len; i++) {
        WeftStep *step = &graph->steps[graph->step_count];
        *step = *builder_step(&builder, i);
        step->duration = (int64_t)((double)step->duration * stretch);
        if (i == 0 || step[-1].thread != step->thread) {
            const WeftChain chain = {{graph->step_count, 0}, source->is_worker[step->thread]};
            g_array_append_val(graph->chains, chain);
        }
        g_array_index(graph->chains, WeftChain, graph->chains->len - 1).steps.end =
            ++graph->step_count;
    }
    const WeftSlice window = {first_chain, graph->chains->len};
    g_array_append_val(graph->windows, window);
    g_array_unref(builder.steps);
    g_array_unref(builder.additions);
}

WeftGraph *weft_graph_create(const WeftGraphSource *source)
{
    const WeftScope *scope = source->scope;
    WeftGraph *graph = g_new0(WeftGraph, 1);
    graph->trace = scope->trace;
    graph->chains = g_array_new(FALSE, FALSE, sizeof(WeftChain));
    graph->windows = g_array_new(FALSE, FALSE, sizeof(WeftSlice));
    graph->signals = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    graph->is_meeting_place = weft_find_meeting_places(scope);

    uint64_t intervals = 0;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftSlice slice =
            weft_track_slice(&scope->trace->threads[scope->threads[i]].track, scope->range);
        intervals += slice.end - slice.first;
    }
    if (intervals <= source->most_intervals) {
        add_window(source, scope->range, 1, graph);
        return graph;
    }
    const double stretch = (double)intervals / (double)source->most_intervals;
    /* Every window has a few steps for each thread, however short it is. */
    const uint64_t count = CLAMP(source->most_intervals / 4 / scope->thread_count, 1, MOST_WINDOWS);
    const double spacing = (double)weft_range_length(scope->range) / (double)count;
    for (uint32_t i = 0; i < count; i++) {
        const int64_t from = scope->range.from + (int64_t)(spacing * (i + (1 - 1 / stretch) / 2));
        add_window(source, (WeftRange){from, from + (int64_t)(spacing / stretch)}, stretch, graph);
    }
    return graph;
}

void weft_graph_destroy(WeftGraph *graph)
{
    g_free(graph->steps);
    g_free(graph->is_meeting_place);
    g_array_unref(graph->chains);
    g_array_unref(graph->windows);
    g_array_unref(graph->signals);
    g_free(graph);
}

void weft_graph_blend(const WeftGraph *graph, float *by_step)
{
    if (graph->blend_count == 0)
        return;
    g_autofree double *sums = g_new0(double, graph->blend_count);
    g_autofree double *weights = g_new0(double, graph->blend_count);
    for (uint32_t i = 0; i < graph->step_count; i++) {
        const WeftStep *step = &graph->steps[i];
        if (step->kind == WEFT_STEP_WORK && step->blend != WEFT_NONE) {
            sums[step->blend] += (double)step->duration * by_step[i];
            weights[step->blend] += (double)step->duration;
        }
    }
    for (uint32_t i = 0; i < graph->step_count; i++) {
        const WeftStep *step = &graph->steps[i];
        if (step->kind == WEFT_STEP_WORK && step->blend != WEFT_NONE && weights[step->blend] > 0)
            by_step[i] = (float)(sums[step->blend] / weights[step->blend]);
    }
}
