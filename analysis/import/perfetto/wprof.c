/* wprof draws the schedule with track events: a slice for each run of a thread, and instants for
 * wakeups and samples. It writes ftrace's events as well only when asked to. */
#include "analysis/import/perfetto/reader.h"

/* Track events in which the first run must begin. */
#define RECOGNITION_LIMIT 1000

/* The two ends of a wakeup are joined by the id of a flow. */
typedef struct {
    uint64_t flow;
    const TrackEvent *waker;
    const TrackEvent *woken;
    bool is_new;
} Wakeup;

typedef struct {
    Reader *reader;
    GArray *schedule;
    WeftRowSet wakeups;
    GHashTable *exiting; /* tids */
} Taker;

/* The annotation's value is in `fields`. Returns false if the event has no such annotation. */
static bool find_annotation(const Reader *reader, const TrackEvent *event, const char *name,
                            WeftProtoField fields[ANNOTATION_STRING_ID + 1])
{
    WeftProto message = event->message;
    for (WeftProtoField field; weft_proto_next(&message, &field);) {
        if (field.number != EVENT_ANNOTATION)
            continue;
        weft_proto_gather(field.bytes, fields, ANNOTATION_STRING_ID + 1);
        if (weft_proto_is(fields[ANNOTATION_NAME].number
                              ? fields[ANNOTATION_NAME].bytes
                              : weft_interned_string(reader->interned, event->scope,
                                                     INTERNED_ANNOTATION_NAME,
                                                     fields[ANNOTATION_NAME_ID].value),
                          name))
            return true;
    }
    return false;
}

static uint32_t cpu_of(const Reader *reader, const TrackEvent *event)
{
    WeftProtoField fields[ANNOTATION_STRING_ID + 1];
    if (!find_annotation(reader, event, "cpu", fields))
        return WEFT_NO_CPU;
    const uint64_t cpu = fields[ANNOTATION_SIGNED].value | fields[ANNOTATION_UNSIGNED].value;
    return cpu < WEFT_MAX_CPUS ? (uint32_t)cpu : WEFT_NO_CPU;
}

static WeftLeave leave_of(const Taker *taker, const TrackEvent *event)
{
    WeftProtoField fields[ANNOTATION_STRING_ID + 1];
    if (!find_annotation(taker->reader, event, "offcpu_reason", fields))
        return WEFT_LEAVE_UNKNOWN;
    const WeftProto reason =
        fields[ANNOTATION_STRING].number
            ? fields[ANNOTATION_STRING].bytes
            : weft_interned_string(taker->reader->interned, event->scope,
                                   INTERNED_ANNOTATION_STRING, fields[ANNOTATION_STRING_ID].value);
    if (weft_proto_is(reason, "preempted"))
        return WEFT_LEAVE_PREEMPTED;
    return g_hash_table_remove(taker->exiting, GINT_TO_POINTER(event->tid)) ? WEFT_LEAVE_DEAD
                                                                            : WEFT_LEAVE_SLEEPING;
}

static uint64_t callstack_of(const TrackEvent *event)
{
    WEFT_PROTO_FIELDS(fields, event->message, EVENT_CALLSTACK);
    return fields[EVENT_CALLSTACK].value;
}

static uint32_t stack_of(Reader *reader, const TrackEvent *event)
{
    return weft_callstacks_find(reader, event->scope, callstack_of(event), false);
}

static WeftSchedEvent sched_event(const Reader *reader, const TrackEvent *event, WeftSchedKind kind)
{
    return (WeftSchedEvent){.time = event->time,
                            .kind = kind,
                            .cpu = cpu_of(reader, event),
                            .target_cpu = WEFT_NO_CPU,
                            .tid = MAX(event->tid, 0)};
}

static void take_run(Taker *taker, const TrackEvent *event)
{
    const bool is_end = event->type == TYPE_END;
    WeftSchedEvent change =
        sched_event(taker->reader, event, is_end ? WEFT_SCHED_TASK_OUT : WEFT_SCHED_TASK_IN);
    change.leave = is_end ? leave_of(taker, event) : WEFT_LEAVE_UNKNOWN;
    if (taker->schedule)
        g_array_append_val(taker->schedule, change);

    const uint32_t stack = is_end ? stack_of(taker->reader, event) : WEFT_STACK_NONE;
    const uint32_t bare = weft_callstacks_at_switch(taker->reader, stack);
    if (stack)
        weft_machine_add(taker->reader->input->machine,
                         &(WeftRecord){WEFT_RECORD_BLOCK,
                                       .block = {event->time, event->tid, bare ? bare : stack}});
}

static void take_wakeup_end(Taker *taker, const TrackEvent *event, bool is_waker, bool is_new)
{
    WEFT_PROTO_FIELDS(fields, event->message, EVENT_FLOW);
    const WeftProtoField *flow = &fields[EVENT_FLOW];
    const Wakeup key = {.flow = weft_proto_left(flow->bytes) >= sizeof(uint64_t)
                                    ? weft_load_u64(flow->bytes.next)
                                    : flow->value};
    Wakeup *wakeup = weft_row_set_get(&taker->wakeups, &key);
    *(is_waker ? &wakeup->waker : &wakeup->woken) = event;
    wakeup->is_new = is_new;
}

static void add_wakeup(Taker *taker, const Wakeup *wakeup)
{
    Reader *reader = taker->reader;
    if (!wakeup->woken)
        return;
    const WeftSchedKind kind = wakeup->is_new ? WEFT_SCHED_WAKEUP_NEW : WEFT_SCHED_WAKING;
    WeftSchedEvent event = {wakeup->woken->time, kind, .cpu = WEFT_NO_CPU, .tid = -1};
    if (wakeup->waker)
        event = sched_event(reader, wakeup->waker, kind);
    event.other_tid = wakeup->woken->tid;
    event.target_cpu = cpu_of(reader, wakeup->woken);
    if (taker->schedule)
        g_array_append_val(taker->schedule, event);
    const uint32_t stack = wakeup->waker ? stack_of(reader, wakeup->waker) : WEFT_STACK_NONE;
    if (stack)
        weft_machine_add(reader->input->machine,
                         &(WeftRecord){WEFT_RECORD_WAKE,
                                       .wake = {event.time, event.tid, event.other_tid, stack}});
}

static void take(Taker *taker, const TrackEvent *event)
{
    Reader *reader = taker->reader;
    const WeftProto category = weft_track_event_category(reader, event);
    const bool is_new =
        weft_proto_is(category, "WAKER_NEW") || weft_proto_is(category, "WAKEE_NEW");
    const bool is_waker = weft_proto_is(category, "WAKER") || weft_proto_is(category, "WAKER_NEW");
    if (weft_proto_is(category, "ONCPU"))
        take_run(taker, event);
    else if (is_new || is_waker || weft_proto_is(category, "WAKEE"))
        take_wakeup_end(taker, event, is_waker, is_new);
    else if (weft_proto_is(category, "EXIT"))
        g_hash_table_add(taker->exiting, GINT_TO_POINTER(event->tid));
    else if (weft_proto_is(category, "TIMER") && callstack_of(event))
        weft_samples_add_tick(
            reader,
            &(WeftSampleRecord){event->time, cpu_of(reader, event), .tid = MAX(event->tid, 0)},
            event->scope, callstack_of(event));
}

static bool is_wprof(const Reader *reader, const GArray *events)
{
    for (guint i = 0; i < MIN(events->len, RECOGNITION_LIMIT); i++) {
        const TrackEvent *event = &g_array_index(events, TrackEvent, i);
        if (weft_proto_is(weft_track_event_category(reader, event), "ONCPU") &&
            cpu_of(reader, event) != WEFT_NO_CPU)
            return true;
    }
    return false;
}

void weft_wprof_take(Reader *reader, GArray *events, GArray *schedule)
{
    if (!is_wprof(reader, events))
        return;
    g_autoptr(GHashTable) exiting = g_hash_table_new(NULL, NULL);
    Taker taker = {reader, schedule, .exiting = exiting};
    weft_row_set_init(&taker.wakeups, sizeof(Wakeup), sizeof(uint64_t));
    /* All that is on a thread's track is the kernel's doing, and so no zone of the program's. */
    for (guint i = 0; i < events->len; i++) {
        TrackEvent *event = &g_array_index(events, TrackEvent, i);
        if (event->tid != 0) {
            take(&taker, event);
            event->type = 0;
        }
    }
    for (guint i = 0; i < taker.wakeups.rows->len; i++)
        add_wakeup(&taker, &g_array_index(taker.wakeups.rows, Wakeup, i));
    weft_row_set_deinit(&taker.wakeups);
}
