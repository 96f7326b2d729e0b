#include "capture/record/marker.h"

#include "capture/record/table.h"

/* With more open zones than this on a thread, their ends are missing, and none is kept track of. */
#define MAX_OPEN_ZONES 65536

typedef struct {
    int64_t start;
    uint64_t sp;      /* of a probed call; 0 for a marked zone */
    const char *name; /* a reference-counted string */
} Zone;

typedef struct {
    GArray *calls;      /* Zone: probed and open, outermost first */
    GArray *zones;      /* the same, of marked ones */
    GHashTable *frames; /* from a name to the int64_t time of its last mark; only with a limit */
} Thread;

struct WeftMarker {
    const WeftRecordOptions *options;
    const WeftFollower *follower;
    WeftProbes *probes;
    WeftMarkRing *ring;
    GHashTable *threads; /* by the kernel's id */
    GArray *hits;        /* of the target, from after the last drain's time */
    int64_t drained;
    int64_t last_mark;
    bool is_over_limit;
    bool has_told_of_loss;
    bool has_told_of_strangers;
};

static void clear_zone(gpointer zone)
{
    g_ref_string_release((char *)((Zone *)zone)->name);
}

static GArray *create_zones(void)
{
    GArray *zones = g_array_new(FALSE, FALSE, sizeof(Zone));
    g_array_set_clear_func(zones, clear_zone);
    return zones;
}

static void thread_destroy(gpointer data)
{
    Thread *thread = data;
    g_array_unref(thread->calls);
    g_array_unref(thread->zones);
    g_hash_table_unref(thread->frames);
    g_free(thread);
}

static Thread *thread_of(WeftMarker *marker, int32_t tid)
{
    Thread *thread = weft_table_find(marker->threads, tid);
    if (!thread) {
        thread = g_new(Thread, 1);
        *thread = (Thread){create_zones(), create_zones(),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
        weft_table_put(marker->threads, tid, thread);
    }
    return thread;
}

WeftMarker *weft_marker_create(const WeftRecordOptions *options, const WeftFollower *follower,
                               WeftProbes *probes, WeftMarkRing *ring)
{
    WeftMarker *marker = g_new(WeftMarker, 1);
    *marker = (WeftMarker){
        .options = options,
        .follower = follower,
        .probes = probes,
        .ring = ring,
        .threads = weft_table_create(thread_destroy),
        .hits = g_array_new(FALSE, FALSE, sizeof(WeftProbeHit)),
        .drained = follower->start,
    };
    return marker;
}

void weft_marker_destroy(WeftMarker *marker)
{
    g_hash_table_unref(marker->threads);
    g_array_unref(marker->hits);
    g_free(marker);
}

static void write_mark(const WeftMarker *marker, WeftMarkRecord mark)
{
    weft_output_add(marker->follower->output, &(WeftRecord){WEFT_RECORD_MARK, .mark = mark});
}

static bool has_limit(const WeftMarker *marker, const char *name)
{
    const WeftFlightOptions *flight = &marker->options->flight;
    return flight->limit > 0 && (!flight->limited_name || g_str_equal(flight->limited_name, name));
}

static void push_zone(GArray *open, int64_t start, uint64_t sp, const char *name)
{
    if (open->len == MAX_OPEN_ZONES)
        g_array_set_size(open, 0);
    g_array_append_vals(open, &(Zone){start, sp, g_ref_string_new_intern(name)}, 1);
}

static const Zone *innermost(const GArray *open)
{
    return open->len > 0 ? &g_array_index(open, Zone, open->len - 1) : NULL;
}

static void pop_zone(WeftMarker *marker, GArray *open, int64_t end)
{
    const Zone *zone = innermost(open);
    marker->is_over_limit |=
        has_limit(marker, zone->name) && end - zone->start > marker->options->flight.limit;
    g_array_set_size(open, open->len - 1);
}

static void note_frame(WeftMarker *marker, Thread *thread, const char *name, int64_t time)
{
    if (!has_limit(marker, name))
        return;
    const int64_t *last = g_hash_table_lookup(thread->frames, name);
    marker->is_over_limit |= last && time - *last > marker->options->flight.limit;
    g_hash_table_insert(thread->frames, g_strdup(name), g_memdup2(&time, sizeof time));
}

static void end_call(WeftMarker *marker, GArray *calls, const WeftProbeHit *hit, bool is_cut)
{
    pop_zone(marker, calls, is_cut ? 0 : hit->time);
    write_mark(marker, (WeftMarkRecord){hit->time, hit->tid, WEFT_MARK_END,
                                        .flags = WEFT_MARK_PROBED | (is_cut ? WEFT_MARK_CUT : 0)});
}

/* Whether this function has an open call at the hit's stack pointer. Several functions have, if
 * each jumped to the next. */
static bool is_open_at(const GArray *calls, const WeftProbeHit *hit)
{
    for (guint i = calls->len; i > 0 && g_array_index(calls, Zone, i - 1).sp == hit->sp; i--) {
        if (g_str_equal(g_array_index(calls, Zone, i - 1).name, hit->name))
            return true;
    }
    return false;
}

static void handle_hit(WeftMarker *marker, const WeftProbeHit *hit)
{
    Thread *thread = thread_of(marker, hit->tid);
    GArray *calls = thread->calls;
    /* The stack has shrunk past the calls that an exception or a longjmp left. */
    while (innermost(calls) && innermost(calls)->sp < hit->sp)
        end_call(marker, calls, hit, true);
    WeftMarkRecord mark = {hit->time, hit->tid, WEFT_MARK_FRAME, hit->name, 0, WEFT_MARK_PROBED};
    if (hit->kinds & WEFT_HIT_FRAME) {
        note_frame(marker, thread, hit->name, hit->time);
        write_mark(marker, mark);
    }
    if (hit->kinds & WEFT_HIT_ENTRY) {
        while (is_open_at(calls, hit))
            end_call(marker, calls, hit, true);
        push_zone(calls, hit->time, hit->sp, hit->name);
        mark.kind = WEFT_MARK_BEGIN;
        write_mark(marker, mark);
    }
    while ((hit->kinds & WEFT_HIT_EXIT) && is_open_at(calls, hit))
        end_call(marker, calls, hit, false);
}

static int compare_hits(gconstpointer a, gconstpointer b)
{
    const int64_t left = ((const WeftProbeHit *)a)->time;
    const int64_t right = ((const WeftProbeHit *)b)->time;
    return (left > right) - (left < right);
}

static bool is_followed(const WeftMarker *marker, int32_t tid)
{
    const WeftFollower *follower = marker->follower;
    return follower->follows_everything ||
           weft_tasks_process_of(&follower->tasks, weft_ids_local(follower->ids, tid));
}

static void drain_hits(WeftMarker *marker, int64_t until)
{
    GArray *fresh = weft_probes_hits(marker->probes);
    for (guint i = 0; i < fresh->len; i++) {
        if (is_followed(marker, g_array_index(fresh, WeftProbeHit, i).tid))
            g_array_append_vals(marker->hits, &g_array_index(fresh, WeftProbeHit, i), 1);
    }
    g_array_set_size(fresh, 0);
    g_array_sort(marker->hits, compare_hits);
    guint done = 0;
    while (done < marker->hits->len &&
           g_array_index(marker->hits, WeftProbeHit, done).time <= until)
        handle_hit(marker, &g_array_index(marker->hits, WeftProbeHit, done++));
    g_array_remove_range(marker->hits, 0, done);
    weft_probes_check_rates(marker->probes, until - marker->drained, marker->follower->output);
}

static void handle_slot(WeftMarker *marker, const struct weft_ring_slot *slot)
{
    static const WeftMarkKind kinds[] = {
        [WEFT_RING_BEGIN] = WEFT_MARK_BEGIN,
        [WEFT_RING_END] = WEFT_MARK_END,
        [WEFT_RING_FRAME] = WEFT_MARK_FRAME,
        [WEFT_RING_COUNTER] = WEFT_MARK_COUNTER,
    };
    const int32_t tid = weft_ids_kernel(marker->follower->ids, slot->tid);
    if (slot->kind == 0 || slot->kind >= G_N_ELEMENTS(kinds) || tid <= 0 || slot->time < 0)
        return;
    Thread *thread = thread_of(marker, tid);
    if (slot->kind == WEFT_RING_BEGIN)
        push_zone(thread->zones, slot->time, 0, slot->name);
    else if (slot->kind == WEFT_RING_END && thread->zones->len > 0)
        pop_zone(marker, thread->zones, slot->time);
    else if (slot->kind == WEFT_RING_FRAME)
        note_frame(marker, thread, slot->name, slot->time);
    marker->last_mark = MAX(marker->last_mark, slot->time);
    write_mark(marker,
               (WeftMarkRecord){slot->time, tid, kinds[slot->kind], slot->name, slot->value, 0});
}

static void drain_ring(WeftMarker *marker, int64_t now)
{
    WeftOutput *output = marker->follower->output;
    for (struct weft_ring_slot slot; weft_mark_ring_take(marker->ring, now, &slot);)
        handle_slot(marker, &slot);
    if (weft_mark_ring_has_lost(marker->ring)) {
        write_mark(marker, (WeftMarkRecord){.time = marker->last_mark, .kind = WEFT_MARK_GAP});
        g_hash_table_remove_all(marker->threads);
        if (!marker->has_told_of_loss)
            weft_output_warn(output, "Marks came faster than they could be recorded, so some zones "
                                     "and frames are missing. Mark fewer, longer zones.");
        marker->has_told_of_loss = true;
    }
    if (!marker->has_told_of_strangers && weft_mark_ring_has_strangers(marker->ring)) {
        marker->has_told_of_strangers = true;
        weft_output_warn(output, "The marks of a process in another PID namespace are missing. Run "
                                 "`weft record` inside that namespace, or use --probe.");
    }
}

static gboolean has_ended(gpointer tid, G_GNUC_UNUSED gpointer thread, gpointer data)
{
    const WeftFollower *follower = ((const WeftMarker *)data)->follower;
    return !weft_tasks_process_of(&follower->tasks,
                                  weft_ids_local(follower->ids, GPOINTER_TO_INT(tid)));
}

bool weft_marker_drain(WeftMarker *marker, int64_t until)
{
    marker->is_over_limit = false;
    drain_hits(marker, until);
    if (marker->hits->len == 0)
        g_hash_table_foreach_remove(marker->threads, has_ended, marker);
    if (marker->ring)
        drain_ring(marker, until);
    marker->drained = until;
    return marker->is_over_limit;
}

bool weft_marker_has_marks(const WeftMarker *marker)
{
    return marker->last_mark > 0;
}

void weft_marker_restate(const WeftMarker *marker, int64_t time)
{
    GHashTableIter threads;
    gpointer tid;
    gpointer data;
    g_hash_table_iter_init(&threads, marker->threads);
    while (g_hash_table_iter_next(&threads, &tid, &data)) {
        const Thread *thread = data;
        const Zone *calls = (const Zone *)thread->calls->data;
        const Zone *zones = (const Zone *)thread->zones->data;
        for (guint call = 0, zone = 0; call < thread->calls->len || zone < thread->zones->len;) {
            const bool is_call =
                zone == thread->zones->len ||
                (call < thread->calls->len && calls[call].start <= zones[zone].start);
            write_mark(marker,
                       (WeftMarkRecord){time, GPOINTER_TO_INT(tid), WEFT_MARK_BEGIN,
                                        is_call ? calls[call++].name : zones[zone++].name, 0,
                                        WEFT_MARK_CUT | (is_call ? WEFT_MARK_PROBED : 0)});
        }
    }
}
