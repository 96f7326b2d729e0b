#include "analysis/query/view/hotspots.h"

#include "analysis/model/index/edges.h"

/* The counts are kept before every sample whose index is a multiple of this. */
#define STRIDE 64

/* A run narrower than this many columns is not seen apart from its neighbours, so their samples
 * may colour it. */
#define DISTINCT_RUN_COLUMNS 4

static uint32_t *attribute_stacks(const WeftStacks *stacks)
{
    uint32_t *blamed = g_new0(uint32_t, stacks->stack_count);
    for (uint32_t s = WEFT_STACK_CUT + 1; s < stacks->stack_count; s++)
        blamed[s] = weft_stack_function(stacks, s)->is_runtime
                        ? blamed[stacks->stacks[s].caller]
                        : weft_stack_frame(stacks, s)->function;
    for (uint32_t s = WEFT_STACK_CUT + 1; s < stacks->stack_count; s++) {
        if (blamed[s] == 0)
            blamed[s] = weft_stack_frame(stacks, s)->function;
    }
    return blamed;
}

/* The function with the most samples, of those with this name if there is one; or 0. */
static uint32_t find_hottest(const WeftStacks *stacks, const int64_t *samples, const char *name)
{
    uint32_t hottest = 0;
    for (uint32_t f = 1; f < stacks->function_count; f++) {
        if (samples[f] > samples[hottest] &&
            (!name || g_str_equal(name, stacks->functions[f].name)))
            hottest = f;
    }
    return hottest;
}

static void rank_functions(WeftHotspots *hotspots, const WeftScope *scope,
                           const WeftHotspots *model)
{
    const WeftStacks *stacks = &scope->trace->stacks;
    g_autofree int64_t *samples = g_new0(int64_t, stacks->function_count);
    for (uint32_t t = 0; t < scope->thread_count; t++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[t]];
        const WeftSlice slice = weft_thread_samples(thread, scope->range);
        for (uint32_t i = slice.first; i < slice.end; i++)
            samples[hotspots->function_of_stack[thread->samples[i].stack]] +=
                thread->samples[i].weight;
        hotspots->sample_count += slice.end - slice.first;
        hotspots->weight += weft_thread_weigh(thread, slice);
    }

    int64_t rest = hotspots->weight;
    samples[0] = 0;
    while (hotspots->count < WEFT_HOTSPOT_COUNT) {
        const bool is_taken = model && hotspots->count < model->count;
        const uint32_t hottest = find_hottest(
            stacks, samples,
            is_taken ? model->trace->stacks.functions[model->functions[hotspots->count]].name
                     : NULL);
        if (hottest == 0 && !is_taken)
            break;
        hotspots->samples.by_rank[hotspots->count] = samples[hottest];
        hotspots->functions[hotspots->count++] = hottest;
        rest -= samples[hottest];
        samples[hottest] = 0;
    }
    hotspots->samples.by_rank[WEFT_HOTSPOT_OTHER] = rest;
}

static uint8_t rank_of_function(const WeftHotspots *hotspots, uint32_t function)
{
    for (uint32_t rank = 0; rank < hotspots->count; rank++) {
        if (function != 0 && hotspots->functions[rank] == function)
            return (uint8_t)rank;
    }
    return WEFT_HOTSPOT_OTHER;
}

static WeftHotThread index_thread(const WeftHotspots *hotspots, const WeftThread *thread)
{
    const WeftHotThread index = {thread->samples, g_new(uint8_t, thread->sample_count),
                                 g_new(WeftHotspotCounts, thread->sample_count / STRIDE + 1)};
    WeftHotspotCounts sum = {0};
    index.sums[0] = sum;
    for (uint32_t i = 0; i < thread->sample_count; i++) {
        index.ranks[i] = hotspots->rank_of_stack[thread->samples[i].stack];
        sum.by_rank[index.ranks[i]] += thread->samples[i].weight;
        if ((i + 1) % STRIDE == 0)
            index.sums[(i + 1) / STRIDE] = sum;
    }
    return index;
}

WeftHotspots *weft_hotspots_create(const WeftScope *scope, const WeftHotspots *model)
{
    const WeftTrace *trace = scope->trace;
    WeftHotspots *hotspots = g_new0(WeftHotspots, 1);
    hotspots->trace = trace;
    hotspots->function_of_stack = attribute_stacks(&trace->stacks);
    rank_functions(hotspots, scope, model);

    hotspots->rank_of_stack = g_new(uint8_t, trace->stacks.stack_count);
    for (uint32_t s = 0; s < trace->stacks.stack_count; s++)
        hotspots->rank_of_stack[s] = rank_of_function(hotspots, hotspots->function_of_stack[s]);
    hotspots->threads = g_new(WeftHotThread, trace->thread_count);
    for (uint32_t t = 0; t < trace->thread_count; t++)
        hotspots->threads[t] = index_thread(hotspots, &trace->threads[t]);
    return hotspots;
}

void weft_hotspots_destroy(WeftHotspots *hotspots)
{
    for (uint32_t t = 0; t < hotspots->trace->thread_count; t++) {
        g_free(hotspots->threads[t].ranks);
        g_free(hotspots->threads[t].sums);
    }
    g_free(hotspots->threads);
    g_free(hotspots->rank_of_stack);
    g_free(hotspots->function_of_stack);
    g_free(hotspots);
}

static WeftHotspotCounts count_ranks(const WeftHotThread *thread, WeftSlice slice)
{
    WeftHotspotCounts counts = {0};
    const uint32_t first_block = slice.first / STRIDE + 1;
    const uint32_t end_block = slice.end / STRIDE;
    if (first_block < end_block) {
        for (uint32_t rank = 0; rank <= WEFT_HOTSPOT_OTHER; rank++)
            counts.by_rank[rank] =
                thread->sums[end_block].by_rank[rank] - thread->sums[first_block].by_rank[rank];
        for (uint32_t i = slice.first; i < first_block * STRIDE; i++)
            counts.by_rank[thread->ranks[i]] += thread->samples[i].weight;
        slice.first = end_block * STRIDE;
    }
    for (uint32_t i = slice.first; i < slice.end; i++)
        counts.by_rank[thread->ranks[i]] += thread->samples[i].weight;
    return counts;
}

WeftHotspotCounts weft_hotspots_count(const WeftHotspots *hotspots, uint32_t thread,
                                      WeftRange range)
{
    return count_ranks(&hotspots->threads[thread],
                       weft_thread_samples(&hotspots->trace->threads[thread], range));
}

static WeftHotColumn elect(const WeftHotThread *thread, WeftSlice slice)
{
    const WeftHotspotCounts counts = count_ranks(thread, slice);
    WeftHotColumn column = {.sample = slice.first};
    for (uint8_t rank = 1; rank <= WEFT_HOTSPOT_OTHER; rank++)
        column.rank = counts.by_rank[rank] > counts.by_rank[column.rank] ? rank : column.rank;

    /* Whole blocks without the rank are skipped, so the search stays short. */
    const WeftHotspotCounts *sums = thread->sums;
    while (thread->ranks[column.sample] != column.rank) {
        column.sample++;
        for (uint32_t block = column.sample / STRIDE;
             column.sample % STRIDE == 0 && block < slice.end / STRIDE &&
             sums[block + 1].by_rank[column.rank] == sums[block].by_rank[column.rank];
             block++)
            column.sample += STRIDE;
    }
    return column;
}

/* How far a sample is from a column that it speaks for, or INT64_MAX. */
static int64_t distance(const WeftThread *thread, uint32_t index, WeftRange column, int64_t period)
{
    if (index >= thread->sample_count)
        return INT64_MAX;
    const WeftSample *sample = &thread->samples[index];
    const int64_t gap = MAX(column.from - sample->time, sample->time - column.to);
    if (gap > period)
        return INT64_MAX;
    if (sample->interval == WEFT_NONE)
        return gap;
    const WeftRange run = weft_track_interval(&thread->track, sample->interval);
    if (run.from < column.to && run.to >= column.from)
        return gap;
    const bool is_distinct =
        weft_range_length(run) >= DISTINCT_RUN_COLUMNS * weft_range_length(column);
    return is_distinct ? INT64_MAX : gap;
}

void weft_hotspots_columns(const WeftHotspots *hotspots, uint32_t thread_index,
                           const int64_t *edges, uint32_t count, WeftHotColumn *columns)
{
    const WeftThread *thread = &hotspots->trace->threads[thread_index];
    for (uint32_t i = 0; i < count; i++)
        columns[i] = (WeftHotColumn){WEFT_NONE, WEFT_HOTSPOT_UNSAMPLED};
    if (thread->sample_count == 0)
        return;

    const WeftHotThread *index = &hotspots->threads[thread_index];
    const int64_t period = weft_trace_usual_weight(hotspots->trace);
    const WeftTimes times = {&thread->samples->time, sizeof(WeftSample), thread->sample_count};
    g_autofree uint32_t *places = g_new0(uint32_t, count + 1);
    weft_edges_place(times, edges, count + 1, places);
    for (uint32_t i = 0; i < count; i++) {
        const WeftSlice slice = {places[i], places[i + 1]};
        if (slice.end > slice.first) {
            columns[i] = elect(index, slice);
            continue;
        }
        const WeftRange column = {edges[i], edges[i + 1]};
        const int64_t before = distance(thread, slice.first - 1, column, period);
        const int64_t after = distance(thread, slice.first, column, period);
        if (MIN(before, after) < INT64_MAX) {
            const uint32_t sample = before <= after ? slice.first - 1 : slice.first;
            columns[i] = (WeftHotColumn){sample, index->ranks[sample]};
        }
    }
}
