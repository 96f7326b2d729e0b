/* Turns the hits of probes and the marks of weft.h into records, and sees which zones are slow. */
#include "capture/sources/marks/mark_ring.h"
#include "capture/sources/marks/probes.h"
#include "capture/sources/source.h"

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

typedef struct {
    WeftCapture *capture;
    WeftProbes *probes;
    WeftMarkRing *ring;  /* or NULL */
    GHashTable *threads; /* by the kernel's id */
    GArray *hits;        /* of the target, from after the last drain's time */
    int64_t drained;
    int64_t last_mark;
    bool is_over_limit;
    bool has_told_of_loss;
    bool has_told_of_foreign_pids;
} Reader;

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

static Thread *thread_of(Reader *reader, int32_t tid)
{
    Thread *thread = weft_id_table_find(reader->threads, tid);
    if (!thread) {
        thread = g_new(Thread, 1);
        *thread = (Thread){create_zones(), create_zones(),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
        weft_id_table_put(reader->threads, tid, thread);
    }
    return thread;
}

static bool create(void *state, GError **error)
{
    Reader *reader = state;
    WeftCapture *capture = reader->capture;
    const WeftRecordOptions *options = capture->options;
    reader->threads = weft_id_table_create(thread_destroy);
    reader->hits = g_array_new(FALSE, FALSE, sizeof(WeftProbeHit));
    reader->probes = weft_probes_create(options, capture->output, error);
    reader->ring =
        reader->probes && options->command.argv ? weft_mark_ring_create(capture->user) : NULL;
    capture->command_setting = reader->ring ? weft_mark_ring_setting(reader->ring) : NULL;
    /* One slow frame needs all the samples that it can get. */
    capture->needs_full_rate |= options->probes || options->frames;
    return reader->probes != NULL;
}

static bool prepare(void *state, GError **error)
{
    const Reader *reader = state;
    return weft_probes_start(reader->probes, reader->capture->tracer,
                             reader->capture->instance_name, error);
}

static void write_mark(const Reader *reader, WeftMarkRecord mark)
{
    weft_output_add(reader->capture->output, &(WeftRecord){WEFT_RECORD_MARK, .mark = mark});
}

static bool has_limit(const Reader *reader, const char *name)
{
    const WeftFlightOptions *flight = &reader->capture->options->flight;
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

static void pop_zone(Reader *reader, GArray *open, int64_t end)
{
    const Zone *zone = innermost(open);
    reader->is_over_limit |=
        has_limit(reader, zone->name) && end - zone->start > reader->capture->options->flight.limit;
    g_array_set_size(open, open->len - 1);
}

static void note_frame(Reader *reader, Thread *thread, const char *name, int64_t time)
{
    if (!has_limit(reader, name))
        return;
    const int64_t *last = g_hash_table_lookup(thread->frames, name);
    reader->is_over_limit |= last && time - *last > reader->capture->options->flight.limit;
    g_hash_table_insert(thread->frames, g_strdup(name), g_memdup2(&time, sizeof time));
}

static void end_call(Reader *reader, GArray *calls, const WeftProbeHit *hit, bool is_cut)
{
    pop_zone(reader, calls, is_cut ? 0 : hit->time);
    write_mark(reader, (WeftMarkRecord){hit->time, hit->tid, WEFT_MARK_END,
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

static void handle_hit(Reader *reader, const WeftProbeHit *hit)
{
    Thread *thread = thread_of(reader, hit->tid);
    GArray *calls = thread->calls;
    /* The stack has shrunk past the calls that an exception or a longjmp left. */
    while (innermost(calls) && innermost(calls)->sp < hit->sp)
        end_call(reader, calls, hit, true);
    WeftMarkRecord mark = {hit->time, hit->tid, WEFT_MARK_FRAME, hit->name, 0, WEFT_MARK_PROBED};
    if (hit->kinds & WEFT_HIT_FRAME) {
        note_frame(reader, thread, hit->name, hit->time);
        write_mark(reader, mark);
    }
    if (hit->kinds & WEFT_HIT_ENTRY) {
        while (is_open_at(calls, hit))
            end_call(reader, calls, hit, true);
        push_zone(calls, hit->time, hit->sp, hit->name);
        mark.kind = WEFT_MARK_BEGIN;
        write_mark(reader, mark);
    }
    while ((hit->kinds & WEFT_HIT_EXIT) && is_open_at(calls, hit))
        end_call(reader, calls, hit, false);
}

static int compare_hits(gconstpointer a, gconstpointer b)
{
    const int64_t left = ((const WeftProbeHit *)a)->time;
    const int64_t right = ((const WeftProbeHit *)b)->time;
    return (left > right) - (left < right);
}

static bool is_followed(const Reader *reader, int32_t tid)
{
    const WeftCapture *capture = reader->capture;
    return capture->options->samples_everything ||
           weft_tasks_process_of(&capture->tasks, weft_pid_map_local(capture->pid_map, tid));
}

static void drain_hits(Reader *reader, int64_t until)
{
    GArray *fresh = weft_probes_hits(reader->probes);
    for (guint i = 0; i < fresh->len; i++) {
        if (is_followed(reader, g_array_index(fresh, WeftProbeHit, i).tid))
            g_array_append_vals(reader->hits, &g_array_index(fresh, WeftProbeHit, i), 1);
    }
    g_array_set_size(fresh, 0);
    g_array_sort(reader->hits, compare_hits);
    guint done = 0;
    while (done < reader->hits->len &&
           g_array_index(reader->hits, WeftProbeHit, done).time <= until)
        handle_hit(reader, &g_array_index(reader->hits, WeftProbeHit, done++));
    g_array_remove_range(reader->hits, 0, done);
    weft_probes_check_rates(reader->probes,
                            until - MAX(reader->drained, reader->capture->session.start),
                            reader->capture->output);
}

static void handle_slot(Reader *reader, const struct weft_ring_slot *slot)
{
    static const WeftMarkKind kinds[] = {
        [WEFT_RING_BEGIN] = WEFT_MARK_BEGIN,
        [WEFT_RING_END] = WEFT_MARK_END,
        [WEFT_RING_FRAME] = WEFT_MARK_FRAME,
        [WEFT_RING_COUNTER] = WEFT_MARK_COUNTER,
    };
    const int32_t tid = weft_pid_map_kernel(reader->capture->pid_map, slot->tid);
    if (slot->kind == 0 || slot->kind >= G_N_ELEMENTS(kinds) || tid <= 0 || slot->time < 0)
        return;
    Thread *thread = thread_of(reader, tid);
    if (slot->kind == WEFT_RING_BEGIN)
        push_zone(thread->zones, slot->time, 0, slot->name);
    else if (slot->kind == WEFT_RING_END && thread->zones->len > 0)
        pop_zone(reader, thread->zones, slot->time);
    else if (slot->kind == WEFT_RING_FRAME)
        note_frame(reader, thread, slot->name, slot->time);
    reader->last_mark = MAX(reader->last_mark, slot->time);
    write_mark(reader,
               (WeftMarkRecord){slot->time, tid, kinds[slot->kind], slot->name, slot->value, 0});
}

static void drain_ring(Reader *reader, int64_t now)
{
    WeftOutput *output = reader->capture->output;
    for (struct weft_ring_slot slot; weft_mark_ring_take(reader->ring, now, &slot);)
        handle_slot(reader, &slot);
    if (weft_mark_ring_has_lost(reader->ring)) {
        write_mark(reader, (WeftMarkRecord){.time = reader->last_mark, .kind = WEFT_MARK_GAP});
        g_hash_table_remove_all(reader->threads);
        if (!reader->has_told_of_loss)
            weft_output_warn(output, "Marks came faster than they could be recorded, so some zones "
                                     "and frames are missing. Mark fewer, longer zones.");
        reader->has_told_of_loss = true;
    }
    if (!reader->has_told_of_foreign_pids && weft_mark_ring_has_foreign_pids(reader->ring)) {
        reader->has_told_of_foreign_pids = true;
        weft_output_warn(output, "The marks of a process in another PID namespace are missing. Run "
                                 "`weft record` inside that namespace, or use --probe.");
    }
}

static gboolean has_ended(gpointer tid, G_GNUC_UNUSED gpointer thread, gpointer data)
{
    const WeftCapture *capture = ((const Reader *)data)->capture;
    return !weft_tasks_process_of(&capture->tasks,
                                  weft_pid_map_local(capture->pid_map, GPOINTER_TO_INT(tid)));
}

static void drain(void *state, WeftRound *round)
{
    Reader *reader = state;
    const int64_t until = round->time;
    reader->is_over_limit = false;
    drain_hits(reader, until);
    if (reader->hits->len == 0)
        g_hash_table_foreach_remove(reader->threads, has_ended, reader);
    if (reader->ring)
        drain_ring(reader, until);
    reader->drained = until;
    reader->capture->needs_full_rate |= reader->last_mark > 0;
    round->is_over_limit |= reader->is_over_limit;
}

/* Writes a cut beginning for each zone that is open. */
static void restate(void *state, int64_t time)
{
    const Reader *reader = state;
    GHashTableIter threads;
    gpointer tid;
    gpointer data;
    g_hash_table_iter_init(&threads, reader->threads);
    while (g_hash_table_iter_next(&threads, &tid, &data)) {
        const Thread *thread = data;
        const Zone *calls = (const Zone *)thread->calls->data;
        const Zone *zones = (const Zone *)thread->zones->data;
        for (guint call = 0, zone = 0; call < thread->calls->len || zone < thread->zones->len;) {
            const bool is_call =
                zone == thread->zones->len ||
                (call < thread->calls->len && calls[call].start <= zones[zone].start);
            write_mark(reader,
                       (WeftMarkRecord){time, GPOINTER_TO_INT(tid), WEFT_MARK_BEGIN,
                                        is_call ? calls[call++].name : zones[zone++].name, 0,
                                        WEFT_MARK_CUT | (is_call ? WEFT_MARK_PROBED : 0)});
        }
    }
}

static void finish(void *state)
{
    Reader *reader = state;
    if (reader->capture->end != 0)
        drain(reader, &(WeftRound){.time = reader->capture->end});
    g_clear_pointer(&reader->threads, g_hash_table_unref);
    g_clear_pointer(&reader->hits, g_array_unref);
    g_clear_pointer(&reader->ring, weft_mark_ring_destroy);
    g_clear_pointer(&reader->probes, weft_probes_destroy);
}

const WeftSource weft_marks_source = {
    .state_size = sizeof(Reader),
    .create = create,
    .prepare = prepare,
    .drain = drain,
    .restate = restate,
    .finish = finish,
};
