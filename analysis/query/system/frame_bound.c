#include "analysis/query/system/frame_bound.h"

#include "analysis/query/distribution.h"
#include "analysis/query/profile/units.h"

/* A ring or a thread that is busy for this share of a frame has no time to spare: the rest goes to
 * handing work over. */
#define SATURATED 0.9

/* A side also explains a long frame if it accounts for this share of the extra time. */
#define MOST_OF_THE_EXTRA 0.5

/* A frame that misses a vblank grows by one refresh, which is about the work that filled it. */
#define LONGEST_MISS 2

/* A display sends no vblanks while nobody asks for them, so a gap this many periods long is not one
 * refresh. */
#define LONGEST_REFRESH 1.5

static WeftFrameLoad mean_load(const WeftFrameJudge *judge, const GPtrArray *frames)
{
    WeftFrameLoad sum = {0};
    for (guint i = 0; i < frames->len; i++) {
        const WeftZone *frame = frames->pdata[i];
        const WeftFrameLoad load = weft_frame_judge_load(judge, frame->thread, frame->range);
        sum = (WeftFrameLoad){sum.length + load.length, sum.gpu + load.gpu, sum.cpu + load.cpu};
    }
    const int64_t count = MAX(frames->len, 1);
    return (WeftFrameLoad){sum.length / count, sum.gpu / count, sum.cpu / count};
}

WeftFrameJudge *weft_frame_judge_create(const WeftScope *scope, const GPtrArray *typical)
{
    const WeftTrace *trace = scope->trace;
    WeftFrameJudge *judge = g_new(WeftFrameJudge, 1);
    *judge = (WeftFrameJudge){
        trace, g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(uint32_t)), {0}};
    g_autofree bool *is_listed = g_new0(bool, trace->thread_count);
    for (uint32_t i = 0; i < trace->series.count; i++) {
        WeftSeries *ring = &trace->series.all[i];
        bool is_used = false;
        for (uint32_t k = 0; ring->kind == WEFT_SERIES_GPU && k < ring->count; k++) {
            const uint32_t thread = ring->spans[k].thread;
            if (thread == WEFT_NONE || !scope->has_thread[thread])
                continue;
            is_used = true;
            if (!is_listed[thread])
                g_array_append_val(judge->threads, thread);
            is_listed[thread] = true;
        }
        if (is_used)
            g_ptr_array_add(judge->rings, ring);
    }
    if (typical && judge->rings->len > 0)
        judge->typical = mean_load(judge, typical);
    return judge;
}

void weft_frame_judge_destroy(WeftFrameJudge *judge)
{
    g_ptr_array_unref(judge->rings);
    g_array_unref(judge->threads);
    g_free(judge);
}

static int64_t busy_time(const WeftTrace *trace, uint32_t thread, WeftRange range)
{
    WeftShares shares;
    weft_track_shares(&trace->threads[thread].track, range, &shares);
    return shares.state[WEFT_STATE_RUNNING] + weft_shares_runnable(&shares);
}

WeftFrameLoad weft_frame_judge_load(const WeftFrameJudge *judge, uint32_t thread, WeftRange frame)
{
    WeftFrameLoad load = {weft_range_length(frame), 0, 0};
    if (thread != WEFT_NONE)
        load.cpu = busy_time(judge->trace, thread, frame);
    for (guint i = 0; i < judge->threads->len; i++) {
        const int64_t busy =
            busy_time(judge->trace, g_array_index(judge->threads, uint32_t, i), frame);
        load.cpu = MAX(load.cpu, busy);
    }
    for (guint i = 0; i < judge->rings->len; i++) {
        const int64_t busy = weft_series_covered(judge->rings->pdata[i], frame);
        load.gpu = MAX(load.gpu, busy);
    }
    return load;
}

/* Every ring's depth is unknown wherever events were lost. */
static bool is_known(const WeftFrameJudge *judge, WeftRange range)
{
    const WeftSeries *depth =
        weft_series_find(&judge->trace->series, WEFT_SERIES_GPU_DEPTH, WEFT_NONE);
    return depth && weft_series_covered(depth, range) == weft_range_length(range);
}

bool weft_frame_judge_applies(const WeftFrameJudge *judge, const WeftZone *zone)
{
    return zone->is_frame && judge->rings->len > 0 && is_known(judge, zone->range);
}

static bool fills(int64_t time, int64_t length)
{
    return time > 0 && (double)time >= SATURATED * (double)length;
}

/* A side that would fill a typical frame makes this one miss its vblank, and wait for the next. */
static bool explains(int64_t time, int64_t usual, int64_t extra_length, int64_t usual_length)
{
    return time > usual && extra_length > 0 &&
           ((fills(time, usual_length) && extra_length <= LONGEST_MISS * time) ||
            (double)(time - usual) >= MOST_OF_THE_EXTRA * (double)extra_length);
}

WeftBound weft_frame_bound(WeftFrameLoad frame, WeftFrameLoad typical)
{
    /* A thread that spins on a fence is busy too, but a faster CPU would gain nothing. */
    if (fills(frame.gpu, frame.length))
        return WEFT_BOUND_GPU;
    const int64_t extra = frame.length - typical.length;
    const bool is_gpu = explains(frame.gpu, typical.gpu, extra, typical.length);
    const bool is_cpu =
        fills(frame.cpu, frame.length) || explains(frame.cpu, typical.cpu, extra, typical.length);
    if (is_gpu && (!is_cpu || (double)(frame.gpu - typical.gpu) >=
                                  SATURATED * (double)(frame.cpu - typical.cpu)))
        return WEFT_BOUND_GPU;
    return is_cpu ? WEFT_BOUND_CPU : WEFT_BOUND_NEITHER;
}

const char *weft_bound_name(WeftBound bound)
{
    return bound == WEFT_BOUND_GPU ? "gpu" : bound == WEFT_BOUND_CPU ? "cpu" : "neither";
}

char *weft_frame_judge_describe(const WeftFrameJudge *judge, const WeftZone *zone)
{
    static const char *const verdicts[] = {
        [WEFT_BOUND_NEITHER] = "neither GPU-bound nor CPU-bound",
        [WEFT_BOUND_GPU] = "GPU-bound",
        [WEFT_BOUND_CPU] = "CPU-bound",
    };
    if (!weft_frame_judge_applies(judge, zone))
        return NULL;
    const WeftFrameLoad frame = weft_frame_judge_load(judge, zone->thread, zone->range);
    const WeftFrameLoad typical = judge->typical;
    return g_strdup_printf(
        "It was %s: the GPU was busy for %s and a drawing thread for %s, against %s and %s in a "
        "typical one.",
        verdicts[weft_frame_bound(frame, typical)], weft_format_duration(frame.gpu).text,
        weft_format_duration(frame.cpu).text, weft_format_duration(typical.gpu).text,
        weft_format_duration(typical.cpu).text);
}

static WeftRange refresh_at(const WeftSeries *display, uint32_t index)
{
    return (WeftRange){display->spans[index].range.from, display->spans[index + 1].range.from};
}

WeftRefreshes weft_frame_judge_refreshes(const WeftFrameJudge *judge, WeftRange range)
{
    WeftRefreshes result = {0};
    const WeftSeriesSet *set = &judge->trace->series;
    for (uint32_t i = 0; i < set->count; i++) {
        if (set->all[i].kind == WEFT_SERIES_VBLANK &&
            (!result.display || set->all[i].count > result.display->count))
            result.display = &set->all[i];
    }
    const WeftSlice slice =
        result.display ? weft_series_slice(result.display, range) : (WeftSlice){0, 0};
    if (judge->rings->len == 0 || slice.end - slice.first < 2)
        return (WeftRefreshes){0};

    WeftDurations gaps;
    WeftDistribution distribution;
    weft_durations_init(&gaps, slice.end - slice.first);
    for (uint32_t i = slice.first; i + 1 < slice.end; i++)
        weft_durations_add(&gaps, weft_range_length(refresh_at(result.display, i)));
    weft_durations_finish(&gaps, &distribution);
    result.period = distribution.median;
    for (uint32_t i = slice.first; i + 1 < slice.end; i++) {
        const WeftFrameLoad load =
            weft_frame_judge_load(judge, WEFT_NONE, refresh_at(result.display, i));
        if ((double)load.length <= LONGEST_REFRESH * (double)result.period &&
            is_known(judge, refresh_at(result.display, i)))
            result.counts[weft_frame_bound(load, load)]++;
    }
    return result;
}
