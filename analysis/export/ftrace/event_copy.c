#include "analysis/export/ftrace/event_copy.h"

#include "analysis/export/ftrace/tracepoint.h"
#include "analysis/model/index/row_set.h"
#include "format/cursor.h"

#include <string.h>

/* Bytes of a page that its header and an event's own may take, with some to spare. */
#define PAGE_OVERHEAD 64

/* A loss of events, by the CPU and time of the event that ended it. */
typedef struct {
    int64_t end;
    uint64_t cpu;
    uint32_t index;
} Loss;

typedef struct {
    WeftEventCopy *copy;
    const WeftScrub *scrub;
    const WeftScope *scope;
    const WeftTrace *trace;
    bool only_scope;
    int64_t last_time;
    WeftPageBuilder **builders; /* by CPU */
    GHashTable *ids; /* from a tep_event, a layout or an interned name to a format's id */
    GStringChunk *names;
    WeftRowSet losses;
    GByteArray *bytes;
    WeftEventSink sink;
    int64_t step_end;
} Copier;

uint32_t weft_event_copy_long_size(const WeftTrace *trace)
{
    return trace->events && trace->events->long_size ? trace->events->long_size : 8;
}

static char *make_identifier(const char *name, const char *otherwise)
{
    return g_strcanon(g_strdup(name && *name ? name : otherwise),
                      G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

/* Formats are numbered afresh, since copied and built ones must not clash. */
static guint add_format(Copier *copier, const void *key, const char *system, const char *name,
                        const char *body)
{
    GArray *formats = copier->copy->formats;
    const guint id = formats->len + 1;
    g_autofree char *identifier = make_identifier(name, "unknown");
    const WeftCopiedFormat format = {make_identifier(system, "other"),
                                     g_strdup_printf("name: %s\nID: %u\n%s", identifier, id, body)};
    g_array_append_val(formats, format);
    g_hash_table_insert(copier->ids, (void *)key, GUINT_TO_POINTER(id));
    return id;
}

static guint copy_bytes(Copier *copier, const WeftEvent *event)
{
    g_byte_array_append(g_byte_array_set_size(copier->bytes, 0), event->data, event->size);
    const guint id = GPOINTER_TO_UINT(g_hash_table_lookup(copier->ids, event->format));
    if (id)
        return id;
    const WeftEvents *events = copier->trace->events;
    const char *body = strstr(events->format_text(events, event->format), "format:");
    return add_format(copier, event->format, event->system, event->name, body ? body : "");
}

static WeftName scrub_name(const Copier *copier, int32_t tid, int64_t time, WeftName name)
{
    if (name.size == 0)
        return name;
    const uint32_t thread = tid > 0 ? weft_trace_find_thread(copier->trace, tid, time) : WEFT_NONE;
    /* Even a thread that keeps its name gets its last: an earlier one was its parent's. */
    const char *told = thread != WEFT_NONE ? copier->scrub->names[thread]
                       : tid               ? "other"
                                           : "swapper";
    const uint32_t size = (uint32_t)strlen(told);
    /* Making invalid bytes safe to show has lengthened this name. */
    if (size >= WEFT_COMM_SIZE && strstr(told, "\xef\xbf\xbd"))
        return name;
    return (WeftName){told, size};
}

static guint build_bytes(Copier *copier, const WeftEvent *event)
{
    WeftSchedEvent sched = event->sched;
    WeftName text = event->text;
    if (copier->scrub->request->scrub) {
        text = (WeftName){NULL, 0};
        sched.name = scrub_name(copier, sched.tid, sched.time, sched.name);
        if (sched.kind != WEFT_SCHED_IRQ_ENTER)
            sched.other_name = scrub_name(copier, sched.other_tid, sched.time, sched.other_name);
    }
    const WeftTracepoint *tracepoint = weft_tracepoint_for(&sched);
    weft_tracepoint_encode(tracepoint, &sched, text, copier->bytes);

    const char *name = weft_tracepoint_name(tracepoint);
    const void *key =
        name ? (const void *)tracepoint : g_string_chunk_insert_const(copier->names, event->name);
    const guint id = GPOINTER_TO_UINT(g_hash_table_lookup(copier->ids, key));
    if (id)
        return id;
    g_autofree char *body = weft_tracepoint_format(tracepoint);
    return add_format(copier, key, name ? weft_tracepoint_system(tracepoint) : event->system,
                      name ? name : event->name, body);
}

static bool is_in_scope(const Copier *copier, int32_t tid, int64_t time)
{
    const uint32_t thread = weft_trace_find_thread(copier->trace, tid, time);
    return thread != WEFT_NONE && copier->scope->has_thread[thread];
}

static bool is_wanted(const Copier *copier, const WeftEvent *event)
{
    const WeftSchedEvent *sched = &event->sched;
    /* Perf's switch records are no tracepoints, and a stack's addresses need kernel symbols. */
    if (sched->cpu >= copier->trace->cpu_count || sched->kind >= WEFT_SCHED_TASK_IN ||
        (sched->kind == WEFT_SCHED_NONE && g_str_has_suffix(event->name, "_stack")))
        return false;
    return !copier->only_scope || is_in_scope(copier, sched->tid, sched->time) ||
           is_in_scope(copier, sched->other_tid, sched->time);
}

static void announce_loss(Copier *copier, const WeftSchedEvent *event)
{
    const uint32_t row = weft_row_set_find(&copier->losses, &(Loss){event->time, event->cpu, 0});
    if (row == WEFT_NONE)
        return;
    const uint32_t index = g_array_index(copier->losses.rows, Loss, row).index;
    if (!copier->copy->is_loss_copied[index])
        weft_page_builder_lose(copier->builders[event->cpu],
                               g_array_index(copier->trace->losses, WeftLossRecord, index).count);
    copier->copy->is_loss_copied[index] = true;
}

static void flush_pages(const Copier *copier)
{
    for (uint32_t cpu = 0; cpu < copier->trace->cpu_count; cpu++)
        weft_page_builder_flush(copier->builders[cpu]);
}

static bool copy_event(const WeftEvent *event, void *data)
{
    Copier *copier = data;
    const WeftSchedEvent *sched = &event->sched;
    if (sched->time > copier->last_time)
        return false;
    if (!is_wanted(copier, event))
        return true;
    if (copier->sink.start_step && sched->time >= copier->step_end) {
        flush_pages(copier);
        copier->step_end = copier->sink.start_step(sched->time, copier->sink.data);
    }
    if (copier->losses.rows->len > 0)
        announce_loss(copier, sched);

    const bool is_copied = event->format && !copier->scrub->request->scrub &&
                           event->size >= sizeof(uint16_t) &&
                           event->size < WEFT_COPY_PAGE_SIZE - PAGE_OVERHEAD;
    const guint id = is_copied ? copy_bytes(copier, event) : build_bytes(copier, event);
    if (id > UINT16_MAX)
        return true;
    weft_store(copier->bytes->data, id, sizeof(uint16_t));
    copier->copy->event_count += weft_page_builder_add(copier->builders[sched->cpu], sched->time,
                                                       copier->bytes->data, copier->bytes->len);
    if (sched->kind == WEFT_SCHED_SWITCH) {
        copier->copy->switch_count++;
        copier->copy->has_opening_switch[sched->cpu] |= sched->time <= copier->scope->range.from;
    }
    return true;
}

static void list_losses(Copier *copier)
{
    weft_row_set_init(&copier->losses, sizeof(Loss), offsetof(Loss, index));
    for (guint i = 0; i < copier->trace->losses->len; i++) {
        const WeftLossRecord *loss = &g_array_index(copier->trace->losses, WeftLossRecord, i);
        if (loss->kind == WEFT_LOSS_EVENTS)
            weft_row_set_add(&copier->losses, &(Loss){loss->end, loss->cpu, i});
    }
}

static void clear_format(void *data)
{
    WeftCopiedFormat *format = data;
    g_free(format->system);
    g_free(format->text);
}

void weft_event_copy_run(WeftEventCopy *copy, const WeftScrub *scrub, bool only_scope,
                         WeftEventSink sink)
{
    const WeftScope *scope = scrub->request->scope;
    const WeftTrace *trace = scope->trace;
    *copy = (WeftEventCopy){
        .formats = g_array_new(FALSE, FALSE, sizeof(WeftCopiedFormat)),
        .has_opening_switch = g_new0(bool, trace->cpu_count),
        .is_loss_copied = g_new0(bool, trace->losses->len),
    };
    g_array_set_clear_func(copy->formats, clear_format);
    const WeftEvents *events = trace->events;
    if (!events)
        return;

    g_autofree WeftPageBuilder **builders = g_new(WeftPageBuilder *, trace->cpu_count);
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        builders[cpu] = weft_page_builder_create(
            cpu, WEFT_COPY_PAGE_SIZE, weft_event_copy_long_size(trace), sink.take_page, sink.data);
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    /* A trace may end with an event, and begin with some that set the scene. */
    const int64_t last_time = scope->range.to - (scope->range.to < trace->range.to);
    const bool is_from_start = scope->range.from <= trace->range.from;
    Copier copier = {copy,     scrub, scope, trace,          only_scope,   last_time,
                     builders, ids,   names, .bytes = bytes, .sink = sink, .step_end = INT64_MIN};
    list_losses(&copier);
    events->read(events, is_from_start ? 0 : events->find(events, scope->range.from), copy_event,
                 &copier);

    weft_row_set_deinit(&copier.losses);
    flush_pages(&copier);
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        weft_page_builder_destroy(builders[cpu]);
}

void weft_event_copy_deinit(WeftEventCopy *copy)
{
    g_array_unref(copy->formats);
    g_free(copy->has_opening_switch);
    g_free(copy->is_loss_copied);
}
