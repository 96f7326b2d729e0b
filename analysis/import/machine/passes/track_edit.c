#include "analysis/import/machine/passes/track_edit.h"

/* The thread's new track and waits, with room for all that the ranges can split off. */
typedef struct {
    WeftTrack track;
    WeftWait *waits;
    uint32_t wait_count;
    TrackEdit edit;
} Rebuilt;

static void emit(Rebuilt *rebuilt, int64_t start, uint8_t state, uint8_t reason, uint32_t detail)
{
    WeftTrack *track = &rebuilt->track;
    if (state == WEFT_STATE_UNKNOWN && track->count > 0 && track->state[track->count - 1] == state)
        return;
    weft_starts_put(&track->starts, track->count, start);
    track->state[track->count] = state;
    track->reason[track->count] = reason;
    track->detail[track->count++] = (uint16_t)detail;
}

static void emit_unknown(Rebuilt *rebuilt, int64_t start)
{
    emit(rebuilt, start, WEFT_STATE_UNKNOWN, WEFT_REASON_NONE, WEFT_NO_CPU);
}

/* Copies a part of an interval. After a gap, a thread may be in another wait than it was before,
 * may have gone to sleep if it was runnable, and is known to be blocked at all only if a wakeup
 * follows. */
static void emit_part(Rebuilt *rebuilt, const WeftThread *thread, uint32_t index, WeftRange part)
{
    const WeftTrack *old = &thread->track;
    const bool is_after_gap =
        rebuilt->edit != EDIT_THROTTLED && part.from > weft_track_time(old, index);
    if (is_after_gap && weft_state_is_runnable(old->state[index])) {
        emit_unknown(rebuilt, part.from);
        return;
    }
    if (!weft_state_is_blocked(old->state[index])) {
        emit(rebuilt, part.from, old->state[index], old->reason[index], old->detail[index]);
        return;
    }
    WeftWait wait = *weft_thread_wait(thread, index);
    if (part.to < weft_track_time(old, index + 1)) {
        wait.waker_kind = WEFT_WAKER_NONE;
        wait.waker = WEFT_NONE;
    }
    if (is_after_gap && weft_thread_wait(thread, index)->waker_kind == WEFT_WAKER_NONE) {
        emit_unknown(rebuilt, part.from);
        return;
    }
    if (is_after_gap)
        wait.lock = WEFT_NONE;
    wait.interval = rebuilt->track.count;
    emit(rebuilt, part.from, old->state[index],
         is_after_gap ? WEFT_REASON_UNKNOWN : old->reason[index], rebuilt->wait_count);
    rebuilt->waits[rebuilt->wait_count++] = wait;
}

static bool is_affected(WeftState state, TrackEdit edit)
{
    if (edit == EDIT_THROTTLED)
        return weft_state_is_runnable(state);
    return edit == EDIT_UNKNOWN || state != WEFT_STATE_RUNNING;
}

void weft_edit_thread(WeftThread *thread, const WeftRange *ranges, uint32_t count, TrackEdit edit)
{
    const WeftTrack *old = &thread->track;
    Rebuilt rebuilt = {
        .edit = edit,
        .waits = g_new(WeftWait, (size_t)thread->wait_count + count),
    };
    weft_track_resize(&rebuilt.track, old->count + 2 * count + 1);
    uint32_t next = 0;
    for (uint32_t i = 0; i < old->count; i++) {
        WeftRange rest = weft_track_interval(old, i);
        const bool is_empty = rest.from == rest.to;
        while (next < count && ranges[next].to <= rest.from)
            next++;
        for (uint32_t k = next;
             k < count && ranges[k].from < rest.to && !is_empty && is_affected(old->state[i], edit);
             k++) {
            if (ranges[k].from > rest.from)
                emit_part(&rebuilt, thread, i, (WeftRange){rest.from, ranges[k].from});
            const int64_t from = MAX(rest.from, ranges[k].from);
            if (edit == EDIT_THROTTLED)
                emit(&rebuilt, from, old->state[i], WEFT_REASON_THROTTLED, old->detail[i]);
            else
                emit_unknown(&rebuilt, from);
            rest.from = MIN(ranges[k].to, rest.to);
        }
        if (is_empty || rest.from < rest.to)
            emit_part(&rebuilt, thread, i, rest);
    }
    weft_starts_put(&rebuilt.track.starts, rebuilt.track.count, weft_track_time(old, old->count));

    weft_track_deinit(&thread->track);
    g_free(thread->waits);
    thread->track = rebuilt.track;
    thread->waits = rebuilt.waits;
    thread->wait_count = rebuilt.wait_count;
}

static int compare_spans(gconstpointer a, gconstpointer b)
{
    const ThreadSpan *left = a;
    const ThreadSpan *right = b;
    return left->thread != right->thread ? WEFT_COMPARE(left->thread, right->thread)
                                         : WEFT_COMPARE(left->range.from, right->range.from);
}

void weft_edit_threads(WeftTrace *trace, GArray *spans, TrackEdit edit)
{
    g_array_sort(spans, compare_spans);
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(WeftRange));
    for (guint i = 0; i < spans->len; i++) {
        const ThreadSpan *span = &g_array_index(spans, ThreadSpan, i);
        weft_ranges_append(ranges, span->range);
        if (i + 1 < spans->len && span[1].thread == span->thread)
            continue;
        weft_edit_thread(&trace->threads[span->thread], (const WeftRange *)ranges->data,
                         ranges->len, edit);
        g_array_set_size(ranges, 0);
    }
}

static void emit_cpu(WeftCpuTrack *track, int64_t start, uint32_t thread)
{
    if (track->count > 0 && track->thread[track->count - 1] == thread)
        return;
    weft_starts_put(&track->starts, track->count, start);
    track->thread[track->count++] = thread;
}

void weft_edit_cpu(WeftCpuTrack *track, const WeftRange *ranges, uint32_t count)
{
    const uint32_t room = track->count + 2 * count + 1;
    WeftCpuTrack fresh = {.thread = g_new(uint32_t, room)};
    weft_starts_resize(&fresh.starts, room);
    uint32_t next = 0;
    for (uint32_t i = 0; i < track->count; i++) {
        int64_t from = weft_cpu_track_time(track, i);
        const int64_t to = weft_cpu_track_time(track, i + 1);
        while (next < count && ranges[next].to <= from)
            next++;
        for (uint32_t k = next; k < count && ranges[k].from < to; k++) {
            if (ranges[k].from > from)
                emit_cpu(&fresh, from, track->thread[i]);
            emit_cpu(&fresh, MAX(from, ranges[k].from), WEFT_CPU_UNKNOWN);
            from = ranges[k].to;
        }
        if (from < to || fresh.count == 0)
            emit_cpu(&fresh, from, track->thread[i]);
    }
    weft_starts_put(&fresh.starts, fresh.count, weft_cpu_track_time(track, track->count));
    weft_cpu_track_deinit(track);
    *track = fresh;
}
