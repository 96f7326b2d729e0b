/* Track events. Those on a thread's own track become its zones, as atrace's marks do. Any other
 * track becomes a series. */
#include "analysis/import/perfetto/reader.h"
#include "analysis/model/index/search.h"

#include <math.h>

/* Tracks, from one upwards, whose names make its label. */
#define MAX_TRACK_DEPTH 8
/* Bytes. */
#define MAX_NAME_SIZE 1024

typedef struct {
    uint64_t uuid;
    uint64_t parent;
    WeftProto name;
    int32_t tid; /* of a thread's own track; -1 for an idle task's */
    int32_t pid; /* of a process's own track */
    bool is_incremental;
    double multiplier;
    uint32_t scope; /* in which an incremental counter reached `total` */
    double total;
    uint64_t depth; /* of the slices that are open */
    char *label;
} Track;

struct Tracks {
    WeftRowSet all; /* Track */
    GArray *events; /* TrackEvent */
};

Tracks *weft_tracks_create(void)
{
    Tracks *tracks = g_new(Tracks, 1);
    weft_row_set_init(&tracks->all, sizeof(Track), sizeof(uint64_t));
    tracks->events = g_array_new(FALSE, FALSE, sizeof(TrackEvent));
    return tracks;
}

void weft_tracks_destroy(Tracks *tracks)
{
    for (guint i = 0; i < tracks->all.rows->len; i++)
        g_free(g_array_index(tracks->all.rows, Track, i).label);
    weft_row_set_deinit(&tracks->all);
    g_array_unref(tracks->events);
    g_free(tracks);
}

static Track *get_track(Tracks *tracks, uint64_t uuid)
{
    return weft_row_set_get(&tracks->all, &(Track){uuid, .multiplier = 1});
}

void weft_tracks_describe(Reader *reader, WeftProto descriptor)
{
    WEFT_PROTO_FIELDS(fields, descriptor, TRACK_ATRACE_NAME);
    WEFT_PROTO_FIELDS(counter, fields[TRACK_COUNTER].bytes, COUNTER_IS_INCREMENTAL);
    Track *track = get_track(reader->tracks, fields[TRACK_UUID].value);
    track->parent = fields[TRACK_PARENT].value;
    track->name = fields[fields[TRACK_NAME].number          ? TRACK_NAME
                         : fields[TRACK_STATIC_NAME].number ? TRACK_STATIC_NAME
                                                            : TRACK_ATRACE_NAME]
                      .bytes;
    track->is_incremental = counter[COUNTER_IS_INCREMENTAL].value;
    track->multiplier = (double)MAX(counter[COUNTER_MULTIPLIER].value, 1);
    if (fields[TRACK_THREAD].number)
        track->tid = weft_identities_add_thread(reader->identities, fields[TRACK_THREAD].bytes);
    if (fields[TRACK_PROCESS].number)
        track->pid = weft_identities_add_process(reader->identities, fields[TRACK_PROCESS].bytes);
}

static int64_t counter_value(Track *track, uint32_t scope, const WeftProtoField *fields)
{
    double value = (double)(int64_t)fields[EVENT_VALUE].value;
    if (fields[EVENT_REAL_VALUE].number)
        memcpy(&value, &fields[EVENT_REAL_VALUE].value, sizeof value);
    if (track->is_incremental)
        value = track->total = value + (track->scope == scope ? track->total : 0);
    track->scope = scope;
    value *= track->multiplier;
    return isnan(value) ? 0 : llround(CLAMP(value, -0x1p62, 0x1p62));
}

static void keep(Reader *reader, const TrackEvent *event)
{
    g_array_append_vals(reader->tracks->events, event, 1);
    weft_span_extend(&reader->span, event->time);
}

/* Chrome's older events have the phases of its JSON format. */
static void add_legacy(Reader *reader, TrackEvent event, WeftProto legacy)
{
    WEFT_PROTO_FIELDS(fields, legacy, LEGACY_DURATION_US);
    const uint64_t phase = fields[LEGACY_PHASE].value;
    const uint64_t duration = MIN(fields[LEGACY_DURATION_US].value, UINT32_MAX) * 1000;
    if (phase == 'B' || phase == 'X') {
        event.type = TYPE_BEGIN;
        keep(reader, &event);
    }
    if (phase == 'E' || phase == 'X') {
        event.type = TYPE_END;
        event.time = weft_event_time((uint64_t)event.time + (phase == 'X' ? duration : 0));
        keep(reader, &event);
    }
}

void weft_tracks_add(Reader *reader, Sequence *sequence, WeftProto message, int64_t time)
{
    WEFT_PROTO_FIELDS(fields, message, EVENT_REAL_VALUE);
    sequence->microseconds += fields[EVENT_DELTA_US].value;
    if (fields[EVENT_DELTA_US].number || fields[EVENT_ABSOLUTE_US].number) {
        const uint64_t microseconds = fields[EVENT_ABSOLUTE_US].number
                                          ? fields[EVENT_ABSOLUTE_US].value
                                          : sequence->microseconds;
        weft_clocks_convert(&reader->clocks, 0, BUILTIN_MONOTONIC, microseconds * 1000, &time);
    }
    if (time < 0)
        return;
    TrackEvent event = {
        .time = time,
        .message = message,
        .track = fields[EVENT_TRACK].number ? fields[EVENT_TRACK].value : sequence->track,
        .scope = sequence->scope,
        .type = fields[EVENT_TYPE].value <= TYPE_COUNTER ? (uint8_t)fields[EVENT_TYPE].value : 0,
    };
    if (!fields[EVENT_TRACK].number && event.track == 0)
        event.tid = sequence->tid;
    if (event.type == TYPE_COUNTER)
        event.value = counter_value(get_track(reader->tracks, event.track), event.scope, fields);
    if (event.type)
        keep(reader, &event);
    else
        add_legacy(reader, event, fields[EVENT_LEGACY].bytes);
}

GArray *weft_tracks_settle(Reader *reader)
{
    GArray *events = reader->tracks->events;
    g_array_sort(events, weft_compare_times);
    for (guint i = 0; i < events->len; i++) {
        TrackEvent *event = &g_array_index(events, TrackEvent, i);
        if (event->tid == 0)
            event->tid = get_track(reader->tracks, event->track)->tid;
    }
    return events;
}

WeftProto weft_track_event_name(const Reader *reader, const TrackEvent *event)
{
    WEFT_PROTO_FIELDS(fields, event->message, EVENT_NAME);
    WEFT_PROTO_FIELDS(legacy, fields[EVENT_LEGACY].bytes, LEGACY_NAME_ID);
    if (fields[EVENT_NAME].number)
        return fields[EVENT_NAME].bytes;
    return weft_interned_string(reader->interned, event->scope, INTERNED_EVENT_NAME,
                                MAX(fields[EVENT_NAME_ID].value, legacy[LEGACY_NAME_ID].value));
}

WeftProto weft_track_event_category(const Reader *reader, const TrackEvent *event)
{
    WEFT_PROTO_FIELDS(fields, event->message, EVENT_CATEGORY);
    WeftProtoField *id = &fields[EVENT_CATEGORY_ID];
    if (!id->number)
        return fields[EVENT_CATEGORY].bytes;
    weft_proto_varint(&id->bytes, &id->value);
    return weft_interned_string(reader->interned, event->scope, INTERNED_CATEGORY, id->value);
}

static char *copy_name(WeftProto bytes)
{
    const size_t size = MIN(weft_proto_left(bytes), MAX_NAME_SIZE);
    return size > 0 ? weft_proto_string(weft_proto(bytes.next, size)) : g_strdup("[unnamed]");
}

static void add_mark(Reader *reader, const TrackEvent *event, WeftMarkKind kind, const char *name)
{
    const WeftMarkRecord mark = {event->time, event->tid, kind, name, event->value, 0};
    weft_identities_list(reader, event->tid, event->time);
    weft_machine_add(reader->input->machine, &(WeftRecord){WEFT_RECORD_MARK, .mark = mark});
}

/* Such as "server (41) / Requests": the names from the outermost track down to this one. */
static const char *label_of(Reader *reader, uint64_t uuid)
{
    Tracks *tracks = reader->tracks;
    if (get_track(tracks, uuid)->label)
        return get_track(tracks, uuid)->label;
    GString *label = g_string_new(NULL);
    uint64_t above = uuid;
    for (int depth = 0; above && depth < MAX_TRACK_DEPTH; depth++) {
        const Track *track = get_track(tracks, above);
        const int32_t owner = track->tid ? track->tid : track->pid;
        g_autofree char *name = owner > 0 ? weft_identities_label(reader->identities, owner)
                                : weft_proto_left(track->name) > 0 ? copy_name(track->name)
                                                                   : NULL;
        if (name)
            g_string_prepend(g_string_prepend(label, label->len ? " / " : ""), name);
        above = owner ? 0 : track->parent;
    }
    if (label->len == 0)
        g_string_assign(label, "Track events");
    return get_track(tracks, uuid)->label = g_string_free(label, FALSE);
}

static void add_step(Reader *reader, const TrackEvent *event, const char *name)
{
    static const WeftStepAction actions[] = {
        [TYPE_BEGIN] = WEFT_STEP_BEGIN,
        [TYPE_END] = WEFT_STEP_END,
        [TYPE_INSTANT] = WEFT_STEP_POINT,
        [TYPE_COUNTER] = WEFT_STEP_POINT,
    };
    const char *label = label_of(reader, event->track);
    Track *track = get_track(reader->tracks, event->track);
    if (event->type == TYPE_END && track->depth == 0)
        return;
    track->depth -= event->type == TYPE_END;
    const WeftSeriesStep step = {
        event->time,
        event->type == TYPE_COUNTER ? WEFT_SERIES_COUNTER : WEFT_SERIES_SLICES,
        actions[event->type],
        .cpu = WEFT_NO_CPU,
        .device = label,
        .key = {event->track, track->depth},
        .name = name,
        .value = event->value,
    };
    track->depth += event->type == TYPE_BEGIN;
    weft_machine_feed_series(reader->input->machine, &step);
}

static void feed_event(Reader *reader, TrackEvent event)
{
    const bool is_counter = event.type == TYPE_COUNTER;
    const Track track = *get_track(reader->tracks, event.track);
    g_autofree char *name =
        copy_name(is_counter ? track.name : weft_track_event_name(reader, &event));
    if (is_counter && event.tid == 0)
        event.tid = get_track(reader->tracks, track.parent)->tid;
    if (event.tid <= 0) {
        add_step(reader, &event, name);
        return;
    }
    if (is_counter)
        add_mark(reader, &event, WEFT_MARK_COUNTER, name);
    if (event.type == TYPE_BEGIN || event.type == TYPE_INSTANT)
        add_mark(reader, &event, WEFT_MARK_BEGIN, name);
    if (event.type == TYPE_END || event.type == TYPE_INSTANT)
        add_mark(reader, &event, WEFT_MARK_END, NULL);
}

void weft_tracks_feed(Reader *reader)
{
    const GArray *events = reader->tracks->events;
    for (guint i = 0; i < events->len; i++) {
        const TrackEvent *event = &g_array_index(events, TrackEvent, i);
        if (event->type && !weft_proto_is(weft_track_event_category(reader, event), WEFT_CATEGORY))
            feed_event(reader, *event);
    }
}
