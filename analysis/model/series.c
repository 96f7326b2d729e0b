#include "analysis/model/series.h"

#include "analysis/model/index/search.h"

#include <math.h>
#include <string.h>

/* Spans that overlap more deeply share the last row, since finding a row takes linear time. */
#define MAX_ROWS 64U

#define DEPTH_FLAGS (WEFT_SERIES_IS_COUNTER | WEFT_SERIES_IS_DEPTH | WEFT_SERIES_IS_DERIVED)

/* clang-format off */
static const WeftSeriesType types[WEFT_SERIES_KIND_COUNT] = {
    [WEFT_SERIES_IRQ] = {"irq", "interrupts", "interrupt", NULL, WEFT_OWNER_CPU},
    [WEFT_SERIES_SOFTIRQ] = {"softirq", "softirqs", "softirq", NULL, WEFT_OWNER_CPU,
                             WEFT_SERIES_IS_PREEMPTIBLE},
    [WEFT_SERIES_WORK] = {"workqueue", "work items", "work item", NULL, WEFT_OWNER_CPU,
                          WEFT_SERIES_IS_PREEMPTIBLE | WEFT_SERIES_MAY_STAY_OPEN},
    [WEFT_SERIES_IDLE] = {"idle", "idle states", "idle state", NULL, WEFT_OWNER_CPU,
                          WEFT_SERIES_MAY_STAY_OPEN | WEFT_SERIES_IS_PALE},
    [WEFT_SERIES_FREQUENCY] = {"frequency", "frequency", NULL, "kHz", WEFT_OWNER_CPU,
                               WEFT_SERIES_IS_COUNTER},
    [WEFT_SERIES_PRIORITY] = {"priority", "priority", "priority", NULL, WEFT_OWNER_THREAD,
                              WEFT_SERIES_IS_DERIVED | WEFT_SERIES_IS_PALE},
    [WEFT_SERIES_BLOCK] = {"block", "requests", "block request", "B", WEFT_OWNER_DEVICE,
                           .reason = WEFT_REASON_DISK},
    [WEFT_SERIES_BLOCK_DEPTH] = {"block-depth", "queue depth", NULL, NULL, WEFT_OWNER_DEVICE,
                                 DEPTH_FLAGS},
    [WEFT_SERIES_GPU] = {"gpu", "GPU jobs", "GPU job", NULL, WEFT_OWNER_DEVICE,
                         WEFT_SERIES_IS_SERIAL, WEFT_REASON_GPU},
    [WEFT_SERIES_GPU_DEPTH] = {"gpu-depth", "queue depth", NULL, NULL, WEFT_OWNER_DEVICE,
                               DEPTH_FLAGS},
    [WEFT_SERIES_VBLANK] = {"vblank", "vblanks", "vblank", NULL, WEFT_OWNER_DEVICE,
                            WEFT_SERIES_IS_INSTANT},
    [WEFT_SERIES_CLOCK] = {"clock", "clock", NULL, "Hz", WEFT_OWNER_DEVICE, WEFT_SERIES_IS_COUNTER},
    [WEFT_SERIES_SLICES] = {"slices", "slices", "slice", NULL, WEFT_OWNER_DEVICE,
                            WEFT_SERIES_MAY_STAY_OPEN | WEFT_SERIES_IS_PRIVATE},
    [WEFT_SERIES_COUNTER] = {"counter", "counter", NULL, NULL, WEFT_OWNER_DEVICE,
                             WEFT_SERIES_IS_COUNTER | WEFT_SERIES_IS_PRIVATE},
};
/* clang-format on */

const WeftSeriesType *weft_series_type(WeftSeriesKind kind)
{
    return &types[kind];
}

WeftSeriesKind weft_series_kind_from_name(const char *name)
{
    WeftSeriesKind kind = 0;
    while (kind < WEFT_SERIES_KIND_COUNT && g_strcmp0(types[kind].name, name) != 0)
        kind++;
    return kind;
}

static int compare_owner(const WeftSeries *series, WeftOwnerKind kind, uint32_t owner)
{
    const WeftOwnerKind own_kind = types[series->kind].owner;
    return own_kind != kind ? WEFT_COMPARE(own_kind, kind) : WEFT_COMPARE(series->owner, owner);
}

WeftSlice weft_series_of_owner(const WeftSeriesSet *set, WeftOwnerKind kind, uint32_t owner)
{
    const uint32_t first = WEFT_BISECT(i, set->count, compare_owner(&set->all[i], kind, owner) < 0);
    const uint32_t end = WEFT_BISECT(i, set->count, compare_owner(&set->all[i], kind, owner) <= 0);
    return (WeftSlice){first, end};
}

const WeftSeries *weft_series_find(const WeftSeriesSet *set, WeftSeriesKind kind, uint32_t owner)
{
    const WeftSlice owned = weft_series_of_owner(set, types[kind].owner, owner);
    for (uint32_t i = owned.first; i < owned.end; i++) {
        if (set->all[i].kind == kind)
            return &set->all[i];
    }
    return NULL;
}

static int compare_awaited(const WeftSeriesSpan *span, uint32_t waiter, int64_t end)
{
    return span->waiter != waiter ? WEFT_COMPARE(span->waiter, waiter)
                                  : WEFT_COMPARE(span->range.to, end);
}

WeftSpanRef weft_series_find_awaited(const WeftSeriesSet *set, uint32_t thread, WeftRange wait)
{
    const uint32_t next = WEFT_BISECT(i, set->awaited_count,
                                      compare_awaited(set->awaited[i].span, thread, wait.to) <= 0);
    const bool is_found =
        next > 0 && compare_awaited(set->awaited[next - 1].span, thread, wait.from) >= 0;
    return is_found ? set->awaited[next - 1] : (WeftSpanRef){0};
}

static int64_t start_of(const WeftSeries *series, uint32_t index)
{
    return series->spans ? series->spans[index].range.from : series->points[index].time;
}

/* How many spans or points start at or before `time`. */
static uint32_t count_until(const WeftSeries *series, int64_t time)
{
    return WEFT_BISECT(i, series->count, start_of(series, i) <= time);
}

WeftSlice weft_series_slice(const WeftSeries *series, WeftRange range)
{
    if (range.to <= range.from)
        return (WeftSlice){0, 0};
    const uint32_t end = count_until(series, range.to - 1);
    if (series->points)
        return (WeftSlice){MAX(count_until(series, range.from), 1) - 1, end};
    const uint32_t first = WEFT_BISECT(
        i, end, series->reach[i] <= range.from && series->spans[i].range.from < range.from);
    return (WeftSlice){first, end};
}

WeftSeriesSpan weft_series_row(const WeftSeries *series, uint32_t row, WeftRange range)
{
    WeftSeriesSpan span = {.name = "", .thread = WEFT_NONE, .waiter = WEFT_NONE};
    if (series->spans) {
        span = series->spans[row];
    } else {
        const WeftCounterPoint *point = &series->points[row];
        span.range = (WeftRange){point->time, row + 1 < series->count ? point[1].time : range.to};
        span.queued = point->time;
        span.value = point->value;
    }
    if (span.range.to > range.to)
        span.waiter = WEFT_NONE;
    if (series->spans && (span.range.from < range.from || span.range.to > range.to))
        span.flags |= WEFT_SPAN_CUT;
    const bool has_ended = span.range.from < range.from && span.range.to <= range.from;
    span.range = weft_range_intersect(span.range, range);
    span.range.to -= has_ended;
    span.queued = MAX(span.queued, range.from);
    return span;
}

/* The covered time between the start of a span or point and `time`, with no other starting then. */
static int64_t covered_since(const WeftSeries *series, uint32_t index, int64_t time)
{
    if (series->spans)
        return MIN(time, series->reach[index]) - series->spans[index].range.from;
    const WeftCounterPoint *point = &series->points[index];
    return point->value == WEFT_VALUE_UNKNOWN ? 0 : time - point->time;
}

static int64_t covered_before(const WeftSeries *series, int64_t time)
{
    const uint32_t next = count_until(series, time);
    return next > 0 ? series->covered[next - 1] + covered_since(series, next - 1, time) : 0;
}

int64_t weft_series_covered(const WeftSeries *series, WeftRange range)
{
    return covered_before(series, MAX(range.from, range.to)) - covered_before(series, range.from);
}

static int64_t nested_until(const WeftSeries *softirqs, const WeftSeries *irqs, uint32_t index,
                            int64_t time)
{
    const WeftRange part = {softirqs->spans[index].range.from, MIN(time, softirqs->reach[index])};
    return softirqs->nested[index] + weft_series_covered(irqs, part);
}

static int64_t nested_before(const WeftSeries *softirqs, const WeftSeries *irqs, int64_t time)
{
    const uint32_t next = count_until(softirqs, time);
    return next > 0 ? nested_until(softirqs, irqs, next - 1, time) : 0;
}

WeftInterruptTime weft_series_interrupts(const WeftSeriesSet *set, uint32_t cpu, WeftRange range)
{
    const WeftSeries *irqs = weft_series_find(set, WEFT_SERIES_IRQ, cpu);
    const WeftSeries *softirqs = weft_series_find(set, WEFT_SERIES_SOFTIRQ, cpu);
    WeftInterruptTime time = {irqs ? weft_series_covered(irqs, range) : 0,
                              softirqs ? weft_series_covered(softirqs, range) : 0};
    if (time.irq > 0 && time.softirq > 0)
        time.softirq -=
            nested_before(softirqs, irqs, range.to) - nested_before(softirqs, irqs, range.from);
    return time;
}

int64_t weft_series_value_at(const WeftSeries *series, int64_t time)
{
    const uint32_t next = count_until(series, time);
    return next > 0 ? series->points[next - 1].value : WEFT_VALUE_UNKNOWN;
}

static double area_until(const WeftSeries *series, uint32_t index, int64_t time)
{
    return series->area[index] +
           (double)series->points[index].value * (double)covered_since(series, index, time);
}

double weft_series_mean(const WeftSeries *series, WeftRange range)
{
    const int64_t known = weft_series_covered(series, range);
    if (known == 0)
        return NAN;
    const WeftSlice slice = weft_series_slice(series, range);
    /* The difference of two large integrals would blur a value that is exact. */
    if (slice.end - slice.first == 1)
        return (double)series->points[slice.first].value;
    const int64_t from = MAX(range.from, series->points[slice.first].time);
    return (area_until(series, slice.end - 1, range.to) - area_until(series, slice.first, from)) /
           (double)known;
}

/* Of two that start together, the longer is the outer one. */
static int compare_spans(gconstpointer a, gconstpointer b, gpointer unused)
{
    (void)unused;
    const WeftRange *left = &((const WeftSeriesSpan *)a)->range;
    const WeftRange *right = &((const WeftSeriesSpan *)b)->range;
    return left->from != right->from ? WEFT_COMPARE(left->from, right->from)
                                     : WEFT_COMPARE(right->to, left->to);
}

static void index_spans(WeftSeries *series)
{
    g_qsort_with_data(series->spans, (gint)series->count, sizeof(WeftSeriesSpan), compare_spans,
                      NULL);
    series->reach = g_new(int64_t, series->count);
    int64_t row_ends[MAX_ROWS] = {0};
    for (uint32_t i = 0; i < series->count; i++) {
        WeftSeriesSpan *span = &series->spans[i];
        series->reach[i] = i > 0 ? MAX(series->reach[i - 1], span->range.to) : span->range.to;
        span->row = 0;
        while (span->row < MIN(series->row_count, MAX_ROWS - 1) &&
               row_ends[span->row] > span->range.from)
            span->row++;
        row_ends[span->row] = span->range.to;
        series->has_queue |= span->queued < span->range.from;
        series->row_count = MAX(series->row_count, span->row + 1);
    }
}

static void index_points(WeftSeries *series)
{
    series->area = g_new0(double, series->count);
    series->row_count = 1;
    series->least = INT64_MAX;
    series->most = INT64_MIN;
    for (uint32_t i = 0; i < series->count; i++) {
        const WeftCounterPoint *point = &series->points[i];
        if (i > 0)
            series->area[i] = area_until(series, i - 1, point->time);
        if (point->value != WEFT_VALUE_UNKNOWN) {
            series->least = MIN(series->least, point->value);
            series->most = MAX(series->most, point->value);
        }
    }
}

void weft_series_index(WeftSeries *series)
{
    if (series->spans)
        index_spans(series);
    else
        index_points(series);
    series->covered = g_new0(int64_t, series->count);
    for (uint32_t i = 1; i < series->count; i++)
        series->covered[i] =
            series->covered[i - 1] + covered_since(series, i - 1, start_of(series, i));
}

static int compare_series(const void *a, const void *b)
{
    const WeftSeries *left = a;
    const WeftSeries *right = b;
    int order = compare_owner(left, types[right->kind].owner, right->owner);
    /* Devices of one sort stay together, each with its depth after it. */
    if (order == 0)
        order = WEFT_COMPARE(left->kind - !!(types[left->kind].flags & WEFT_SERIES_IS_DEPTH),
                             right->kind - !!(types[right->kind].flags & WEFT_SERIES_IS_DEPTH));
    if (order == 0)
        order = strverscmp(left->device, right->device);
    return order != 0 ? order : WEFT_COMPARE(left->kind, right->kind);
}

static int compare_references(gconstpointer a, gconstpointer b)
{
    const WeftSeriesSpan *right = ((const WeftSpanRef *)b)->span;
    return compare_awaited(((const WeftSpanRef *)a)->span, right->waiter, right->range.to);
}

static void index_nesting(const WeftSeriesSet *set, WeftSeries *softirqs)
{
    const WeftSeries *irqs = weft_series_find(set, WEFT_SERIES_IRQ, softirqs->owner);
    softirqs->nested = g_new0(int64_t, softirqs->count);
    for (uint32_t i = 1; irqs && i < softirqs->count; i++)
        softirqs->nested[i] = nested_until(softirqs, irqs, i - 1, softirqs->spans[i].range.from);
}

void weft_series_set_index(WeftSeriesSet *set)
{
    if (set->count == 0)
        return;
    qsort(set->all, set->count, sizeof *set->all, compare_series);
    GArray *awaited = g_array_new(FALSE, FALSE, sizeof(WeftSpanRef));
    for (WeftSeries *series = set->all; series < set->all + set->count; series++) {
        set->kinds |= 1U << series->kind;
        if (series->kind == WEFT_SERIES_SOFTIRQ)
            index_nesting(set, series);
        for (uint32_t i = 0; series->spans && i < series->count; i++) {
            const WeftSpanRef reference = {series, &series->spans[i]};
            if (reference.span->waiter != WEFT_NONE)
                g_array_append_val(awaited, reference);
        }
    }
    g_array_sort(awaited, compare_references);
    set->awaited_count = awaited->len;
    set->awaited = (WeftSpanRef *)g_array_free(awaited, FALSE);
}

void weft_series_set_deinit(WeftSeriesSet *set)
{
    for (uint32_t i = 0; i < set->count; i++) {
        g_free(set->all[i].spans);
        g_free(set->all[i].points);
        g_free(set->all[i].reach);
        g_free(set->all[i].covered);
        g_free(set->all[i].area);
        g_free(set->all[i].nested);
    }
    g_free(set->all);
    g_free(set->awaited);
}
