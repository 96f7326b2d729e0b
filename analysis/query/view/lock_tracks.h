/* For each lock that threads waited for: who held it over time, and how many queued for it. */
#pragma once

#include "analysis/query/view/activity.h"
#include "analysis/query/wait_holders.h"

typedef struct {
    const WeftLockUse *use;
    /* The holder, in place of the thread on a CPU. It is idle while nobody waits for the lock, and
     * unknown while threads wait and nobody is known to hold it. */
    WeftCpuTrack holders;
    WeftActivity *queue; /* its `locked` level */
} WeftLockTrack;

typedef struct {
    /* The target's locks, costliest first, and then those that only other threads waited for. */
    WeftLockTrack *tracks;
    uint32_t target_count;
    uint32_t count;
    uint32_t *track_of_lock; /* or WEFT_NONE */
    GPtrArray *uses;         /* the arrays that the tracks point into */
} WeftLockTracks;

WeftLockTracks *weft_lock_tracks_create(const WeftScope *target);
void weft_lock_tracks_destroy(WeftLockTracks *tracks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftLockTracks, weft_lock_tracks_destroy)

/* NULL for WEFT_NONE, and for a lock that has no track. */
static inline const WeftLockTrack *weft_lock_tracks_find(const WeftLockTracks *tracks,
                                                         uint32_t lock)
{
    const uint32_t index = lock == WEFT_NONE ? WEFT_NONE : tracks->track_of_lock[lock];
    return index == WEFT_NONE ? NULL : &tracks->tracks[index];
}

/* The hold that has most of a range, whole; or NULL if none overlaps it. */
const WeftHold *weft_lock_track_hold(const WeftLockTrack *track, WeftRange range);

/* WeftShare rows by thread: its time in the queue within a range, longest first. */
GArray *weft_lock_track_waiters(const WeftLockTrack *track, const WeftTrace *trace,
                                WeftRange range);
