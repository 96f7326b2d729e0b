#include "analysis/query/sched/spans.h"

#include "analysis/model/index/search.h"

typedef struct {
    GArray *spans;
    uint32_t limit;
    int64_t shortest; /* one that is shorter has no chance */
    uint64_t count;
} Ranking;

static uint32_t skip_runnable(const WeftTrack *track, uint32_t interval)
{
    while (interval < track->count && weft_state_is_runnable(track->state[interval]))
        interval++;
    return interval;
}

uint32_t weft_track_next_run(const WeftTrack *track, uint32_t interval)
{
    const uint32_t next = skip_runnable(track, interval);
    return next < track->count && track->state[next] == WEFT_STATE_RUNNING ? next : WEFT_NONE;
}

/* Of equal spans, the earlier comes first. */
static int compare_spans(const void *left, const void *right)
{
    const WeftLongSpan *a = left, *b = right;
    const int order = WEFT_COMPARE(weft_range_length(b->range), weft_range_length(a->range));
    return order ? order : WEFT_COMPARE(a->range.from, b->range.from);
}

static void prune(Ranking *ranking)
{
    g_array_sort(ranking->spans, compare_spans);
    if (ranking->spans->len <= ranking->limit)
        return;
    ranking->shortest =
        weft_range_length(g_array_index(ranking->spans, WeftLongSpan, ranking->limit).range);
    g_array_set_size(ranking->spans, ranking->limit);
}

static bool is_known(const WeftTrack *track, uint32_t interval)
{
    return interval < track->count && track->state[interval] != WEFT_STATE_UNKNOWN;
}

static void rank_thread(Ranking *ranking, const WeftScope *scope, uint32_t thread,
                        WeftSpanChoice choice)
{
    const WeftTrack *track = &scope->trace->threads[thread].track;
    const bool was_born = scope->trace->threads[thread].was_born;
    const WeftSlice slice = weft_track_slice(track, scope->range);
    for (uint32_t first = slice.first, end; first < slice.end; first = end) {
        const bool is_delay = weft_state_is_runnable(track->state[first]);
        end = is_delay ? skip_runnable(track, first) : first + 1;
        if (choice == WEFT_SPANS_DELAYS ? !is_delay : !weft_state_is_blocked(track->state[first]))
            continue;
        const WeftRange whole = {weft_track_time(track, first), weft_track_time(track, end)};
        const WeftRange range = weft_range_intersect(whole, scope->range);
        const int64_t length = weft_range_length(range);
        ranking->count += length > 0;
        if (length < ranking->shortest)
            continue;
        const bool has_start = first > 0 ? is_known(track, first - 1) : was_born;
        const WeftLongSpan span = {thread, first, range,
                                   length < weft_range_length(whole) || !has_start ||
                                       !is_known(track, end)};
        g_array_append_val(ranking->spans, span);
        if (ranking->spans->len / 2 > ranking->limit)
            prune(ranking);
    }
}

GArray *weft_scope_longest_spans(const WeftScope *scope, WeftSpanChoice choice, uint32_t limit,
                                 uint64_t *count)
{
    Ranking ranking = {g_array_new(FALSE, FALSE, sizeof(WeftLongSpan)), limit, .shortest = 1};
    for (uint32_t i = 0; i < scope->thread_count; i++)
        rank_thread(&ranking, scope, scope->threads[i], choice);
    prune(&ranking);
    *count = ranking.count;
    return ranking.spans;
}

const char *weft_wait_name(const WeftTrace *trace, uint32_t thread, const WeftWait *wait)
{
    const char *lock = wait->lock != WEFT_NONE ? trace->locks[wait->lock].name : NULL;
    return lock ? lock : weft_wait_object(&trace->threads[thread], wait);
}
