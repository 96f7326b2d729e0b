#include "analysis/diagnose/run/idling.h"

#include "analysis/model/index/search.h"

typedef struct {
    int64_t time;
    double change; /* in the workers that have work */
    double sum;    /* of `rate` up to this time */
    double rate;   /* from this time on */
} Point;

/* While its waker is kept off the CPUs, a thread's idling says nothing about its share of the work.
 */
static double telling_share(const WeftTrace *trace, const WeftStep *step)
{
    if (!step->wait || step->wait->waker_kind != WEFT_WAKER_THREAD)
        return 1;
    WeftShares shares;
    weft_track_shares(&trace->threads[step->wait->waker].track, step->range, &shares);
    return 1 -
           (double)weft_shares_runnable(&shares) / (double)MAX(weft_range_length(step->range), 1);
}

static void add_chain(const WeftGraph *graph, WeftSlice chain, GArray *points)
{
    const Point ends[] = {{.time = graph->steps[chain.first].range.from, .change = 1},
                          {.time = graph->steps[chain.end - 1].range.to, .change = -1}};
    g_array_append_vals(points, ends, G_N_ELEMENTS(ends));
    for (uint32_t i = chain.first; i < chain.end; i++) {
        const WeftStep *step = &graph->steps[i];
        const bool is_unborn = step->kind == WEFT_STEP_DELAY && !step->wait && !step->denial;
        if (is_unborn || (step->kind == WEFT_STEP_AWAIT && !weft_reason_is_lock(step->reason)) ||
            (step->kind == WEFT_STEP_SPIN && step->reason == WEFT_REASON_BARRIER)) {
            const double share = telling_share(graph->trace, step);
            const Point wait[] = {{.time = step->range.from, .change = -share},
                                  {.time = step->range.to, .change = share}};
            g_array_append_vals(points, wait, G_N_ELEMENTS(wait));
        }
    }
}

GArray *weft_idling_create(const WeftStudy *study)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(Point));
    for (guint i = 0; i < study->graph->chains->len; i++) {
        if (weft_graph_chain(study->graph, i)->is_worker)
            add_chain(study->graph, weft_graph_chain(study->graph, i)->steps, points);
    }
    g_array_sort(points, weft_compare_times);
    double engaged = 0;
    for (guint i = 0; i < points->len; i++) {
        Point *point = &g_array_index(points, Point, i);
        engaged += point->change;
        point->sum =
            i ? point[-1].sum + point[-1].rate * (double)(point->time - point[-1].time) : 0;
        point->rate = MAX(study->threads - engaged, 0) / CLAMP(engaged, 1, study->usable_cpus);
    }
    return points;
}

static double sum_until(const GArray *idling, int64_t time)
{
    const Point *points = (const Point *)idling->data;
    const uint32_t passed = WEFT_BISECT(i, idling->len, points[i].time <= time);
    const Point *last = passed ? &points[passed - 1] : NULL;
    return last ? last->sum + last->rate * (double)(time - last->time) : 0;
}

double weft_idling_during(const GArray *idling, const WeftStep *step)
{
    return (sum_until(idling, step->range.to) - sum_until(idling, step->range.from)) *
           (double)step->duration / (double)MAX(weft_range_length(step->range), 1);
}
