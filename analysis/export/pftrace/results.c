/* Writes what Weft has worked out about locks and findings, and the user's notes, as tracks. */
#include "analysis/export/formats.h"
#include "analysis/export/pftrace/writer.h"
#include "analysis/export/report/sections/findings.h"
#include "analysis/model/index/search.h"
#include "analysis/query/locks.h"

/* The costliest locks that get tracks, so that these do not bury the threads. */
#define MAX_LOCKS 100

static void put_holds(Writer *writer, uint64_t parent, const WeftLockUse *use)
{
    const WeftTrace *trace = writer->trace;
    TrackRef track = {0, true};
    int64_t end = 0;
    for (guint i = 0; i < use->holds->len; i++) {
        const WeftHold *hold = &g_array_index(use->holds, WeftHold, i);
        const uint32_t holder = weft_wait_holder(trace, hold->wait);
        if (holder == WEFT_NONE || hold->range.to <= end)
            continue;
        if (!track.uuid)
            track.uuid = weft_pftrace_add_track(writer, parent, use->title, NULL);
        const guint start = weft_pftrace_begin_event(writer, track, MAX(hold->range.from, end),
                                                     TYPE_BEGIN, trace->threads[holder].name);
        weft_pftrace_annotate(writer, "holder_tid", NULL, trace->threads[holder].tid);
        weft_pftrace_annotate_stack(writer, "released_in",
                                    weft_stack_user_part(&trace->stacks, hold->wait->waker_stack));
        weft_pftrace_end(writer, start);
        weft_pftrace_put_event(writer, track, end = hold->range.to, TYPE_END, NULL);
    }
}

/* `changes` has a point for each start and end of a wait, with 1 or -1. */
static void put_waiters(Writer *writer, uint64_t parent, const WeftLockUse *use, GArray *changes)
{
    g_autofree char *name = g_strconcat("Waiting for ", use->title, NULL);
    const TrackRef track = {weft_pftrace_add_track(writer, parent, name, "threads"), true};
    g_array_sort(changes, weft_compare_times);
    const WeftCounterPoint *points = (const WeftCounterPoint *)changes->data;
    int64_t count = 0;
    for (guint i = 0; i < changes->len; i++) {
        count += points[i].value;
        if (i + 1 == changes->len || points[i + 1].time > points[i].time)
            weft_pftrace_put_value(writer, track, points[i].time, count);
    }
}

static void gather_waits(const WeftScope *scope, GArray *const *changes_by_lock)
{
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[i]];
        const WeftSlice waits = weft_thread_waits(thread, scope->range);
        for (uint32_t w = waits.first; w < waits.end; w++) {
            const WeftWait *wait = &thread->waits[w];
            const WeftRange span = weft_track_interval(&thread->track, wait->interval);
            const WeftCounterPoint ends[] = {{span.from, 1}, {span.to, -1}};
            if (wait->lock != WEFT_NONE && changes_by_lock[wait->lock])
                g_array_append_vals(changes_by_lock[wait->lock], ends, G_N_ELEMENTS(ends));
        }
    }
}

void weft_pftrace_put_locks(Writer *writer)
{
    g_autoptr(GArray) locks = weft_scope_locks(writer->scope, WEFT_LOCKS_HELD);
    const WeftLockUse *uses = (const WeftLockUse *)locks->data;
    const guint count = MIN(locks->len, MAX_LOCKS);
    if (count == 0)
        return;
    g_autofree GArray **changes = g_new0(GArray *, writer->trace->lock_count);
    for (guint i = 0; i < count; i++)
        changes[uses[i].lock] = g_array_new(FALSE, FALSE, sizeof(WeftCounterPoint));
    gather_waits(writer->scope, changes);
    const uint64_t parent = weft_pftrace_add_track(writer, 0, "Locks", NULL);
    for (guint i = 0; i < count; i++) {
        put_holds(writer, parent, &uses[i]);
        put_waiters(writer, parent, &uses[i], changes[uses[i].lock]);
        g_array_unref(changes[uses[i].lock]);
    }
}

/* Each is a slice over the stretch that shows it best. */
void weft_pftrace_put_findings(Writer *writer)
{
    const WeftTrace *trace = writer->trace;
    g_autoptr(GArray) findings = weft_scope_findings(writer->scope);
    const uint64_t parent = findings->len ? weft_pftrace_add_track(writer, 0, "Findings", NULL) : 0;
    for (guint i = 0; i < findings->len; i++) {
        const WeftFinding *finding = &g_array_index(findings, WeftFinding, i);
        const WeftRange range =
            weft_range_length(finding->range) > 0 ? finding->range : writer->scope->range;
        g_autofree char *title = g_strdup_printf("%u. %s", i + 1, weft_cause_label(finding->cause));
        g_autofree char *cost = weft_findings_describe_cost(trace, finding);
        const TrackRef track = {weft_pftrace_add_track(writer, parent, title, NULL), true};
        const guint start =
            weft_pftrace_begin_event(writer, track, range.from, TYPE_BEGIN, finding->summary);
        weft_pftrace_annotate_text(writer, "cause", weft_cause_name(finding->cause));
        if (finding->function)
            weft_pftrace_annotate_text(writer, "function",
                                       trace->stacks.functions[finding->function].name);
        weft_pftrace_annotate_text(writer, "object", finding->object);
        weft_pftrace_annotate_text(writer, "cost", cost);
        weft_pftrace_annotate_text(writer, "advice", finding->advice);
        weft_pftrace_annotate_stack(writer, "stack", finding->stack);
        weft_pftrace_end(writer, start);
        weft_pftrace_put_event(writer, track, range.to, TYPE_END, NULL);
    }
}

/* The slices of a track must nest, so each row of notes is one. */
void weft_pftrace_put_notes(Writer *writer)
{
    g_autoptr(GArray) notes = weft_export_notes(writer->request);
    g_autofree uint32_t *rows = weft_notes_stack(notes);
    g_autofree uint64_t *tracks = g_new0(uint64_t, notes->len + 1);
    for (guint i = 0; i < notes->len; i++) {
        const WeftNote *note = &g_array_index(notes, WeftNote, i);
        const WeftRange range = weft_note_range(note, writer->trace);
        if (!tracks[rows[i]])
            tracks[rows[i]] = weft_pftrace_add_track(writer, 0, "Notes", NULL);
        const TrackRef track = {tracks[rows[i]], true};
        const guint start =
            weft_pftrace_begin_event(writer, track, range.from,
                                     range.to > range.from ? TYPE_BEGIN : TYPE_INSTANT, note->name);
        if (note->tid != WEFT_NO_NOTE_TID)
            weft_pftrace_annotate(writer, "tid", NULL, note->tid);
        weft_pftrace_end(writer, start);
        if (range.to > range.from)
            weft_pftrace_put_event(writer, track, range.to, TYPE_END, NULL);
    }
}
