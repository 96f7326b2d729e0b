#include "analysis/query/sched/preemptions.h"

#include "analysis/query/sched/usage.h"

#include "analysis/model/index/row_set.h"
#include "analysis/model/index/search.h"

#include <string.h>

uint32_t weft_find_preemptor(const WeftTrace *trace, uint32_t thread, uint32_t interval)
{
    const WeftTrack *track = &trace->threads[thread].track;
    if (interval == 0 || track->state[interval] != WEFT_STATE_PREEMPTED ||
        track->state[interval - 1] != WEFT_STATE_RUNNING)
        return WEFT_NONE;
    const uint32_t by =
        weft_cpu_occupant(trace, track->detail[interval - 1], weft_track_time(track, interval));
    return by < trace->thread_count && by != thread ? by : WEFT_NONE;
}

/* Field by field, since a key is compared with its padding. */
static void copy_priority(WeftPriority *key, const WeftThread *thread, int64_t time)
{
    const WeftPriority priority = weft_priorities_at(&thread->priorities, time);
    key->level = priority.level;
    key->own_level = priority.own_level;
    key->policy = priority.policy;
}

static void add_thread(const WeftScope *scope, uint32_t thread, WeftRowSet *rows)
{
    const WeftTrace *trace = scope->trace;
    const WeftTrack *track = &trace->threads[thread].track;
    const WeftSlice slice = weft_track_slice(track, scope->range);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const uint32_t by = weft_find_preemptor(trace, thread, i);
        if (by == WEFT_NONE || weft_track_time(track, i) < scope->range.from)
            continue;
        WeftPreemptions key;
        memset(&key, 0, sizeof key);
        key.thread = thread;
        key.by = by;
        copy_priority(&key.priority, &trace->threads[thread], weft_track_time(track, i));
        copy_priority(&key.by_priority, &trace->threads[by], weft_track_time(track, i));
        uint32_t end = i + 1;
        while (end < track->count && track->state[end] == WEFT_STATE_PREEMPTED)
            end++;
        WeftPreemptions *row = weft_row_set_get(rows, &key);
        row->count++;
        row->time += MIN(weft_track_time(track, end), scope->range.to) - weft_track_time(track, i);
    }
}

static int compare_rows(gconstpointer a, gconstpointer b)
{
    return WEFT_COMPARE(((const WeftPreemptions *)b)->time, ((const WeftPreemptions *)a)->time);
}

GArray *weft_scope_preemptions(const WeftScope *scope)
{
    WeftRowSet rows;
    weft_row_set_init(&rows, sizeof(WeftPreemptions), offsetof(WeftPreemptions, count));
    for (uint32_t i = 0; i < scope->thread_count; i++)
        add_thread(scope, scope->threads[i], &rows);
    GArray *sorted = weft_row_set_steal(&rows);
    g_array_sort(sorted, compare_rows);
    return sorted;
}
