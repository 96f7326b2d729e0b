/* A thread's identity, its time in each state, its priorities, and the cursor over its intervals.
 */
#include "library/trace.h"

#include "analysis/query/sched/spans.h"

#include <string.h>

struct LibweftCursor {
    const LibweftThread *thread;
    WeftRange range;
    WeftSlice rest;
    LibweftInterval interval;
    LibweftWaker waker;
};

static const WeftThread *model_of(const LibweftThread *thread)
{
    return &thread->trace->model->threads[thread->index];
}

/* Clamped to the trace first, so that LIBWEFT_END cannot overflow. */
static WeftRange convert_range(const LibweftThread *thread, int64_t from_ns, int64_t to_ns)
{
    const WeftRange whole = thread->trace->model->range;
    const int64_t from = CLAMP(from_ns, 0, weft_range_length(whole));
    const int64_t to = CLAMP(to_ns, from, weft_range_length(whole));
    return (WeftRange){whole.from + from, whole.from + to};
}

static LibweftState convert_state(WeftState state)
{
    if (state == WEFT_STATE_RUNNING)
        return LIBWEFT_STATE_RUNNING;
    if (weft_state_is_runnable(state))
        return LIBWEFT_STATE_RUNNABLE;
    return weft_state_is_blocked(state) ? LIBWEFT_STATE_BLOCKED : LIBWEFT_STATE_UNKNOWN;
}

static bool is_blocking(WeftReason reason)
{
    return reason != WEFT_REASON_NONE && reason != WEFT_REASON_THROTTLED;
}

int32_t libweft_thread_tid(const LibweftThread *thread)
{
    return model_of(thread)->tid;
}

int32_t libweft_thread_pid(const LibweftThread *thread)
{
    const int32_t pid = thread->trace->model->processes[model_of(thread)->process].pid;
    return pid > 0 ? pid : -1;
}

const char *libweft_thread_name(const LibweftThread *thread)
{
    return model_of(thread)->name;
}

bool libweft_thread_is_target(const LibweftThread *thread)
{
    return thread->trace->model->is_target[thread->index];
}

int64_t libweft_thread_start_ns(const LibweftThread *thread)
{
    return weft_public_instant(thread->trace, weft_thread_life(model_of(thread)).from);
}

int64_t libweft_thread_end_ns(const LibweftThread *thread)
{
    return weft_public_instant(thread->trace, weft_thread_life(model_of(thread)).to);
}

int64_t libweft_thread_state_ns(const LibweftThread *thread, LibweftState state, int64_t from_ns,
                                int64_t to_ns)
{
    WeftShares shares;
    weft_track_shares(&model_of(thread)->track, convert_range(thread, from_ns, to_ns), &shares);
    int64_t time = 0;
    for (WeftState part = 0; part < WEFT_STATE_COUNT; part++)
        time += convert_state(part) == state ? shares.state[part] : 0;
    return time;
}

int64_t libweft_thread_blocked_ns(const LibweftThread *thread, const char *reason, int64_t from_ns,
                                  int64_t to_ns)
{
    WeftShares shares;
    weft_track_shares(&model_of(thread)->track, convert_range(thread, from_ns, to_ns), &shares);
    for (WeftReason known = 0; known < WEFT_REASON_COUNT; known++) {
        if (is_blocking(known) && strcmp(weft_reason_name(known), reason) == 0)
            return shares.reason[known];
    }
    return -1;
}

const char *libweft_reason(size_t index)
{
    for (WeftReason reason = 0; reason < WEFT_REASON_COUNT; reason++) {
        if (is_blocking(reason) && index-- == 0)
            return weft_reason_name(reason);
    }
    return NULL;
}

static WeftPriority usual_priority(const LibweftThread *thread, int64_t from_ns, int64_t to_ns)
{
    const WeftThread *model = model_of(thread);
    return weft_priorities_usual(
        &model->priorities,
        weft_range_intersect(convert_range(thread, from_ns, to_ns), weft_thread_life(model)));
}

const char *libweft_thread_policy(const LibweftThread *thread, int64_t from_ns, int64_t to_ns)
{
    return weft_public_policy(usual_priority(thread, from_ns, to_ns));
}

int32_t libweft_thread_priority(const LibweftThread *thread, int64_t from_ns, int64_t to_ns)
{
    return weft_level_number(usual_priority(thread, from_ns, to_ns).own_level);
}

const LibweftPriority *libweft_thread_priority_span(const LibweftThread *thread, size_t index)
{
    const WeftSlice rows = thread->priorities;
    return index < rows.end - rows.first
               ? weft_public_row(thread->trace->priorities, rows.first + index)
               : NULL;
}

LibweftCursor *libweft_cursor_create(const LibweftThread *thread, int64_t from_ns, int64_t to_ns)
{
    LibweftCursor *cursor = g_new0(LibweftCursor, 1);
    cursor->thread = thread;
    cursor->range = convert_range(thread, from_ns, to_ns);
    if (weft_range_length(cursor->range) > 0)
        cursor->rest = weft_track_slice(&model_of(thread)->track, cursor->range);
    return cursor;
}

static void describe_wait(LibweftCursor *cursor, uint32_t index)
{
    const LibweftTrace *trace = cursor->thread->trace;
    const WeftThread *model = model_of(cursor->thread);
    const WeftWait *wait = weft_thread_wait(model, index);
    LibweftInterval *interval = &cursor->interval;
    interval->reason = weft_reason_name(model->track.reason[index]);
    interval->lock = wait->lock != WEFT_NONE ? trace->lock_labels->pdata[wait->lock] : NULL;
    interval->object = weft_wait_name(trace->model, cursor->thread->index, wait);
    interval->descriptor = weft_wait_object(model, wait);
    interval->stack = weft_public_stack(trace, wait->stack);
    interval->is_estimated = wait->flags & WEFT_WAIT_ESTIMATED;
    if (wait->waker_kind != WEFT_WAKER_NONE) {
        cursor->waker = weft_public_waker(trace, wait->waker_kind, wait->waker);
        interval->waker = &cursor->waker;
    }
}

const LibweftInterval *libweft_cursor_next(LibweftCursor *cursor)
{
    if (cursor->rest.first >= cursor->rest.end)
        return NULL;
    const uint32_t index = cursor->rest.first++;
    const WeftTrack *track = &model_of(cursor->thread)->track;
    const WeftRange range = weft_range_intersect(weft_track_interval(track, index), cursor->range);
    const LibweftState state = convert_state(track->state[index]);
    cursor->interval = (LibweftInterval){
        .from_ns = weft_public_instant(cursor->thread->trace, range.from),
        .to_ns = weft_public_instant(cursor->thread->trace, range.to),
        .state = state,
        .cpu = state == LIBWEFT_STATE_RUNNING ? (int32_t)track->detail[index] : -1,
    };
    if (state == LIBWEFT_STATE_BLOCKED)
        describe_wait(cursor, index);
    return &cursor->interval;
}

void libweft_cursor_destroy(LibweftCursor *cursor)
{
    g_free(cursor);
}
