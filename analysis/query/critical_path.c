#include "analysis/query/critical_path.h"

/* The last time in the range at which the thread was running or runnable. */
static int64_t last_activity(const WeftTrack *track, WeftRange range)
{
    const WeftSlice slice = weft_track_slice(track, range);
    for (uint32_t i = slice.end; i > slice.first; i--) {
        const WeftState state = track->state[i - 1];
        /* At the same time, a thread that runs goes before one that could. */
        if (state == WEFT_STATE_RUNNING || weft_state_is_runnable(state))
            return MIN(weft_track_time(track, i), range.to) - (state != WEFT_STATE_RUNNING);
    }
    return slice.end > slice.first ? range.from - 1 : INT64_MIN;
}

static uint32_t last_thread(const WeftScope *scope)
{
    uint32_t last = WEFT_NONE;
    int64_t latest = INT64_MIN;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const int64_t time =
            last_activity(&scope->trace->threads[scope->threads[i]].track, scope->range);
        if (time > latest) {
            latest = time;
            last = scope->threads[i];
        }
    }
    return last;
}

/* Whether the path can pass to this thread, looking back from `time`. */
static bool can_take_over(const WeftScope *scope, uint32_t thread, int64_t time)
{
    if (thread == WEFT_NONE || !scope->has_thread[thread])
        return false;
    /* With coarse timestamps two threads may wake each other at the same instant. */
    const WeftTrack *track = &scope->trace->threads[thread].track;
    const uint32_t index = weft_track_find(track, time - 1);
    return index != WEFT_NONE && !weft_state_is_blocked(track->state[index]);
}

typedef struct {
    uint32_t thread;
    int64_t time;
    WeftRange awaited; /* the wait that the path has just left, and its reason */
    WeftReason reason;
} Position;

/* Walks back along one thread, and returns where the path goes on; its thread is WEFT_NONE at the
 * path's start. */
static Position walk_thread(const WeftScope *scope, Position at, WeftShares *shares)
{
    const WeftThread *thread = &scope->trace->threads[at.thread];
    const WeftTrack *track = &thread->track;
    int64_t time = at.time;
    for (uint32_t i = weft_track_find(track, time - 1); i != WEFT_NONE && time > scope->range.from;
         i--) {
        const WeftRange whole = weft_track_interval(track, i);
        if (weft_state_is_blocked(track->state[i]) && whole.to == time && whole.from < time) {
            const WeftWait *wait = weft_thread_wait(thread, i);
            if (wait->waker_kind == WEFT_WAKER_THREAD && can_take_over(scope, wait->waker, time))
                return (Position){wait->waker, time, whole, track->reason[i]};
        }
        const int64_t from = MAX(whole.from, scope->range.from);
        shares->state[track->state[i]] += time - from;
        shares->reason[track->reason[i]] += time - from;
        time = from;
    }
    const bool has_creator =
        time > scope->range.from && can_take_over(scope, thread->creator, time);
    return (Position){has_creator ? thread->creator : WEFT_NONE, time, {0, 0}, WEFT_REASON_NONE};
}

static void trace_back(const WeftScope *scope, uint32_t thread, WeftCriticalPath *path)
{
    Position at = {.thread = thread};
    if (thread != WEFT_NONE)
        at.time = MIN(scope->range.to, weft_thread_life(&scope->trace->threads[thread]).to);
    while (at.thread != WEFT_NONE) {
        const Position next = walk_thread(scope, at, &path->shares);
        const WeftPathStep step = {{next.time, at.time}, at.thread};
        if (next.time < at.time)
            g_array_append_val(path->steps, step);
        path->awaited[at.reason] += weft_range_length(weft_range_intersect(step.range, at.awaited));
        at = next;
    }
    WeftPathStep *steps = (WeftPathStep *)path->steps->data;
    for (guint i = 0; i < path->steps->len / 2; i++) {
        const WeftPathStep step = steps[i];
        steps[i] = steps[path->steps->len - 1 - i];
        steps[path->steps->len - 1 - i] = step;
    }
}

static void add_up(const WeftTrace *trace, WeftCriticalPath *path)
{
    WeftTally threads;
    WeftTally stacks;
    WeftTally functions;
    weft_tally_init(&threads);
    weft_tally_init(&stacks);
    weft_tally_init(&functions);
    int64_t weight = 0;
    for (guint i = 0; i < path->steps->len; i++) {
        const WeftPathStep *step = &g_array_index(path->steps, WeftPathStep, i);
        const WeftThread *thread = &trace->threads[step->thread];
        const WeftSlice samples = weft_thread_samples(thread, step->range);
        weft_tally_add(&threads, step->thread, weft_range_length(step->range), 1);
        for (uint32_t k = samples.first; k < samples.end; k++)
            weft_tally_add(&stacks, thread->samples[k].stack, thread->samples[k].weight, 1);
        weight += weft_thread_weigh(thread, samples);
    }
    path->threads = weft_tally_finish(&threads);
    path->stacks = weft_tally_finish(&stacks);
    for (guint i = 0; i < path->stacks->len; i++) {
        WeftShare *share = &g_array_index(path->stacks, WeftShare, i);
        share->time = (int64_t)((double)path->shares.state[WEFT_STATE_RUNNING] *
                                (double)share->time / (double)weight);
        weft_tally_add(&functions, weft_stack_frame(&trace->stacks, share->index)->function,
                       share->time, share->count);
    }
    path->functions = weft_tally_finish(&functions);
}

WeftCriticalPath *weft_critical_path_create_for(const WeftScope *scope, uint32_t thread)
{
    WeftCriticalPath *path = g_new0(WeftCriticalPath, 1);
    path->steps = g_array_new(FALSE, FALSE, sizeof(WeftPathStep));
    trace_back(scope, thread, path);
    add_up(scope->trace, path);
    return path;
}

WeftCriticalPath *weft_critical_path_create(const WeftScope *scope)
{
    return weft_critical_path_create_for(scope, last_thread(scope));
}

void weft_critical_path_destroy(WeftCriticalPath *path)
{
    g_array_unref(path->steps);
    g_array_unref(path->threads);
    g_array_unref(path->functions);
    g_array_unref(path->stacks);
    g_free(path);
}
