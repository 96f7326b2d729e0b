#include "gui/state/document.h"

static void build_indexes(WeftDocument *document)
{
    const WeftTrace *trace = document->trace;
    document->hotspots = weft_hotspots_create(document->target);
    document->activity = weft_activity_create(document->target);
    document->cpu_tracks = g_new(WeftCpuTrack, trace->cpu_count);
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
        WeftCpuTrack *track = &document->cpu_tracks[cpu];
        *track = trace->cpus[cpu].track;
        if (document->original) {
            track->sums = NULL;
            weft_cpu_track_index(track, document->target->has_thread);
        }
    }
}

WeftDocument *weft_document_create(WeftTrace *trace, const char *path)
{
    WeftDocument *document = g_atomic_rc_box_new0(WeftDocument);
    document->trace = document->own_trace = trace;
    document->path = g_strdup(path);
    document->target = weft_scope_create(trace);
    build_indexes(document);
    return document;
}

WeftDocument *weft_document_retarget(WeftDocument *document, uint32_t process)
{
    WeftDocument *copy = g_atomic_rc_box_new0(WeftDocument);
    copy->original = weft_document_ref(document->original ? document->original : document);
    copy->trace = document->trace;
    copy->path = g_strdup(document->path);
    copy->target = weft_scope_create(copy->trace);
    weft_scope_set_process(copy->target, process);
    build_indexes(copy);
    return copy;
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
    weft_activity_destroy(document->activity);
    weft_hotspots_destroy(document->hotspots);
    weft_scope_destroy(document->target);
    g_free(document->path);
    g_clear_pointer(&document->own_trace, weft_trace_destroy);
    g_clear_pointer(&document->original, weft_document_unref);
}

void weft_document_unref(WeftDocument *document)
{
    g_atomic_rc_box_release_full(document, clear);
}
