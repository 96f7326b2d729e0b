#include "gui/state/document.h"

static void refine_totals(WeftTrace *trace)
{
    weft_trace_index_threads(trace, WEFT_STRIDE_FINE);
    weft_trace_index_cpus(trace, WEFT_STRIDE_FINE);
}

static void build_indexes(WeftDocument *document, const WeftHotspots *model)
{
    const WeftTrace *trace = document->trace;
    document->hotspots = weft_hotspots_create(document->target, model);
    document->activity = weft_activity_create(document->target);
    document->locks = weft_lock_tracks_create(document->target);
    document->cpu_tracks = g_new(WeftCpuTrack, trace->cpu_count);
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
        WeftCpuTrack *track = &document->cpu_tracks[cpu];
        *track = trace->cpus[cpu].track;
        if (document->original) {
            track->sums = NULL;
            weft_cpu_track_index(track, document->target->has_thread, WEFT_STRIDE_FINE);
        }
    }
}

WeftDocument *weft_document_create(WeftTrace *trace, const char *path, WeftRange range)
{
    WeftDocument *document = g_atomic_rc_box_new0(WeftDocument);
    refine_totals(trace);
    document->trace = document->own_trace = trace;
    document->path = g_strdup(path);
    document->store = weft_note_store_create(path, trace);
    document->target = weft_scope_create(trace);
    document->target->range = range;
    build_indexes(document, NULL);
    return document;
}

static void clear_compared(void *data)
{
    WeftCompared *compared = data;
    weft_comparison_destroy(compared->comparison);
    weft_runs_destroy(compared->runs);
    g_free(compared->folder);
}

void weft_document_create_compared(WeftRuns *runs, GPtrArray *documents)
{
    WeftCompared *compared = g_atomic_rc_box_new(WeftCompared);
    *compared = (WeftCompared){runs, weft_comparison_create(runs), NULL};
    /* The last run goes first, since its hottest functions choose the colours for all. */
    const WeftHotspots *model = NULL;
    for (guint i = runs->runs->len; i-- > 0;) {
        WeftDocument *document = g_atomic_rc_box_new0(WeftDocument);
        document->compared = g_atomic_rc_box_acquire(compared);
        refine_totals(weft_runs_get(runs, i)->trace);
        document->trace = weft_runs_get(runs, i)->trace;
        document->path = g_strdup(weft_runs_get(runs, i)->path);
        document->store = weft_note_store_create(document->path, document->trace);
        document->target = weft_scope_create(document->trace);
        build_indexes(document, model);
        model = model ? model : document->hotspots;
        g_ptr_array_insert(documents, 0, document);
    }
    g_atomic_rc_box_release_full(compared, clear_compared);
}

WeftDocument *weft_document_retarget(WeftDocument *document, uint32_t process)
{
    WeftDocument *copy = g_atomic_rc_box_new0(WeftDocument);
    copy->original = weft_document_ref(document->original ? document->original : document);
    copy->trace = document->trace;
    copy->path = g_strdup(document->path);
    copy->store = document->store;
    copy->target = weft_scope_copy(document->target);
    copy->process = process;
    weft_scope_set_process(copy->target, process);
    build_indexes(copy, NULL);
    return copy;
}

WeftDocument *weft_document_create_replay(WeftDocument *recorded, WeftWhatIf *what_if)
{
    WeftDocument *document = g_atomic_rc_box_new0(WeftDocument);
    document->recorded = weft_document_ref(recorded);
    document->what_if = what_if;
    document->trace = what_if->timeline;
    document->target = weft_scope_copy(recorded->target);
    document->target->trace = what_if->timeline;
    document->target->range.to = what_if->timeline->range.to;
    build_indexes(document, recorded->hotspots);
    return document;
}

WeftDocument *weft_document_ref(WeftDocument *document)
{
    return g_atomic_rc_box_acquire(document);
}

static void clear(void *data)
{
    WeftDocument *document = data;
    for (uint32_t cpu = 0; document->original && cpu < document->trace->cpu_count; cpu++)
        g_free(document->cpu_tracks[cpu].sums);
    g_free(document->cpu_tracks);
    weft_lock_tracks_destroy(document->locks);
    weft_activity_destroy(document->activity);
    weft_hotspots_destroy(document->hotspots);
    weft_scope_destroy(document->target);
    g_free(document->path);
    g_free(document->load_options);
    if (!document->original)
        g_clear_pointer(&document->store, weft_note_store_destroy);
    g_clear_pointer(&document->own_trace, weft_trace_destroy);
    if (document->compared)
        g_atomic_rc_box_release_full(document->compared, clear_compared);
    g_clear_pointer(&document->what_if, weft_what_if_destroy);
    g_clear_pointer(&document->recorded, weft_document_unref);
    g_clear_pointer(&document->original, weft_document_unref);
}

void weft_document_unref(WeftDocument *document)
{
    g_atomic_rc_box_release_full(document, clear);
}
