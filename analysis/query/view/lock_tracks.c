#include "analysis/query/view/lock_tracks.h"

#include "analysis/model/index/search.h"

/* A holders' track while it is laid down. Its last time is where it has got to. */
typedef struct {
    GArray *times;
    GArray *threads;
} Holders;

static void extend(Holders *holders, uint32_t thread, int64_t to)
{
    const guint count = holders->threads->len;
    int64_t *end = &g_array_index(holders->times, int64_t, count);
    if (to <= *end)
        return;
    if (count > 0 && thread >= WEFT_CPU_IDLE &&
        g_array_index(holders->threads, uint32_t, count - 1) == thread) {
        *end = to;
        return;
    }
    g_array_append_val(holders->threads, thread);
    g_array_append_val(holders->times, to);
}

/* Fills the time up to `to`, in which nobody is known to hold the lock. */
static void extend_unheld(Holders *holders, const GArray *contended, guint *next, int64_t to)
{
    for (; *next < contended->len; ++*next) {
        const WeftRange range = g_array_index(contended, WeftRange, *next);
        extend(holders, WEFT_CPU_IDLE, MIN(range.from, to));
        extend(holders, WEFT_CPU_UNKNOWN, MIN(range.to, to));
        if (range.to > to)
            return;
    }
    extend(holders, WEFT_CPU_IDLE, to);
}

static void lay_holders(WeftLockTrack *track, const WeftScope *target)
{
    g_autoptr(GArray) contended = weft_activity_locked_ranges(track->queue);
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(int64_t));
    Holders holders = {times, g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_array_append_val(times, target->range.from);
    guint next = 0;
    for (guint i = 0; i < track->use->holds->len; i++) {
        const WeftHold *hold = &g_array_index(track->use->holds, WeftHold, i);
        extend_unheld(&holders, contended, &next, hold->range.from);
        extend(&holders, hold->wait->waker, hold->range.to);
    }
    extend_unheld(&holders, contended, &next, target->range.to);
    track->holders.count = holders.threads->len;
    track->holders.thread = (uint32_t *)g_array_free(holders.threads, FALSE);
    weft_starts_init(&track->holders.starts, (const int64_t *)times->data, times->len);
    weft_cpu_track_index(&track->holders, target->has_thread, WEFT_STRIDE_FINE);
}

/* Adds the locks that the scope's threads waited for, unless they have tracks already. */
static void add_tracks(WeftLockTracks *tracks, const WeftScope *scope, const WeftScope *target)
{
    GArray *uses = weft_scope_locks(scope, WEFT_LOCKS_HELD);
    g_ptr_array_add(tracks->uses, uses);
    g_autofree bool *is_new = g_new0(bool, scope->trace->lock_count);
    for (guint i = 0; i < uses->len; i++) {
        const uint32_t lock = g_array_index(uses, WeftLockUse, i).lock;
        is_new[lock] = tracks->track_of_lock[lock] == WEFT_NONE;
    }
    g_autofree WeftActivity **queues = uses->len ? weft_activities_of_locks(scope, is_new) : NULL;
    tracks->tracks = g_renew(WeftLockTrack, tracks->tracks, tracks->count + uses->len);
    for (guint i = 0; i < uses->len; i++) {
        const WeftLockUse *use = &g_array_index(uses, WeftLockUse, i);
        if (!is_new[use->lock])
            continue;
        tracks->track_of_lock[use->lock] = tracks->count;
        tracks->tracks[tracks->count] = (WeftLockTrack){.use = use, .queue = queues[use->lock]};
        lay_holders(&tracks->tracks[tracks->count++], target);
    }
}

WeftLockTracks *weft_lock_tracks_create(const WeftScope *target)
{
    const WeftTrace *trace = target->trace;
    WeftLockTracks *tracks = g_new0(WeftLockTracks, 1);
    tracks->uses = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    tracks->track_of_lock = g_new(uint32_t, trace->lock_count);
    for (uint32_t lock = 0; lock < trace->lock_count; lock++)
        tracks->track_of_lock[lock] = WEFT_NONE;
    add_tracks(tracks, target, target);
    tracks->target_count = tracks->count;

    g_autofree uint32_t *others = g_new(uint32_t, trace->thread_count);
    uint32_t count = 0;
    for (uint32_t thread = 0; thread < trace->thread_count; thread++) {
        if (!target->has_thread[thread])
            others[count++] = thread;
    }
    g_autoptr(WeftScope) rest = weft_scope_copy(target);
    weft_scope_set_threads(rest, others, count);
    add_tracks(tracks, rest, target);
    return tracks;
}

void weft_lock_tracks_destroy(WeftLockTracks *tracks)
{
    for (uint32_t i = 0; i < tracks->count; i++) {
        weft_cpu_track_deinit(&tracks->tracks[i].holders);
        weft_activity_destroy(tracks->tracks[i].queue);
    }
    g_ptr_array_unref(tracks->uses);
    g_free(tracks->track_of_lock);
    g_free(tracks->tracks);
    g_free(tracks);
}

const WeftHold *weft_lock_track_hold(const WeftLockTrack *track, WeftRange range)
{
    const WeftHold *holds = (const WeftHold *)track->use->holds->data;
    const uint32_t count = track->use->holds->len;
    const WeftHold *best = NULL;
    int64_t most = 0;
    for (uint32_t i = WEFT_BISECT(k, count, holds[k].range.to <= range.from);
         i < count && holds[i].range.from < range.to; i++) {
        const int64_t length = weft_range_length(weft_range_intersect(holds[i].range, range));
        best = length > most ? &holds[i] : best;
        most = MAX(most, length);
    }
    return best;
}

GArray *weft_lock_track_waiters(const WeftLockTrack *track, const WeftTrace *trace, WeftRange range)
{
    WeftTally tally;
    weft_tally_init(&tally);
    for (guint i = 0; i < track->use->waiter_threads->len; i++) {
        const uint32_t index = g_array_index(track->use->waiter_threads, WeftShare, i).index;
        const WeftThread *thread = &trace->threads[index];
        const WeftSlice waits = weft_thread_waits(thread, range);
        for (uint32_t w = waits.first; w < waits.end; w++) {
            const int64_t length = weft_range_length(weft_range_intersect(
                weft_track_interval(&thread->track, thread->waits[w].interval), range));
            if (thread->waits[w].lock == track->use->lock && length > 0)
                weft_tally_add(&tally, index, length, 1);
        }
    }
    return weft_tally_finish(&tally);
}
