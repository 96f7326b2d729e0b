/* The table `events`. Raw events can only be visited, so the wanted ones are read ahead in batches.
 */
#include "analysis/sql/tables/columns.h"

#include "analysis/model/text.h"
#include "analysis/query/view/event_fields.h"

#include <string.h>

/* Batches grow from the first size, which suits a LIMIT, to one that makes seeking a small cost. */
enum {
    FIRST_BATCH = 256,
    LARGEST_BATCH = 65536,
    /* Events that are passed over between two looks at the cancellable. */
    EVENTS_PER_CHECK = 65536,
    CHUNK_BYTES = 65536,
    RECENT_TIDS = 64,
};

typedef struct {
    int32_t kernel_tid;
    uint32_t thread;
    WeftRange life;
} RecentTid;

typedef struct {
    GArray *events; /* WeftEvent */
    GStringChunk *bytes;
    guint next; /* in `events` */
    guint capacity;
    uint64_t unread;               /* the number of the first event after the batch */
    RecentTid recent[RECENT_TIDS]; /* spares most events the search for their thread */
} Batch;

static uint32_t count_parts(WeftSqlSource *source)
{
    return source->trace->events != NULL;
}

static WeftSlice slice_events(WeftSqlSource *source, G_GNUC_UNUSED uint32_t part, WeftRange range)
{
    const WeftEvents *events = source->trace->events;
    const uint64_t first = events->find(events, range.from);
    const uint64_t end = events->is_unordered ? events->count : events->find(events, range.to);
    return (WeftSlice){(uint32_t)MIN(first, INT32_MAX), (uint32_t)MIN(end, INT32_MAX)};
}

static uint32_t find_thread(const WeftSqlRow *row, int32_t kernel_tid)
{
    if (kernel_tid <= 0)
        return WEFT_NONE;
    const int64_t time = row->range.from;
    RecentTid *recent = &((Batch *)row->cache)->recent[kernel_tid % RECENT_TIDS];
    if (recent->kernel_tid != kernel_tid || time <= recent->life.from || time >= recent->life.to) {
        *recent = (RecentTid){.kernel_tid = kernel_tid,
                              .thread = weft_trace_find_thread(row->trace, kernel_tid, time)};
        if (recent->thread != WEFT_NONE)
            recent->life = weft_thread_life(&row->trace->threads[recent->thread]);
    }
    return recent->thread;
}

static void show_event(WeftSqlRow *row, const WeftEvent *event)
{
    row->item = event;
    row->index = (uint32_t)event->number;
    row->range = (WeftRange){event->sched.time, event->sched.time};
    row->cpu = event->sched.cpu;
    row->thread = find_thread(row, event->sched.tid);
}

static void keep_event(Batch *batch, const WeftEvent *event)
{
    WeftEvent copy = *event;
    copy.system = g_string_chunk_insert(batch->bytes, event->system);
    copy.name = g_string_chunk_insert(batch->bytes, event->name);
    if (event->format)
        copy.data = (const uint8_t *)g_string_chunk_insert_len(
            batch->bytes, (const char *)event->data, event->size);
    else if (event->text.size > 0)
        copy.text.text =
            g_string_chunk_insert_len(batch->bytes, event->text.text, event->text.size);
    copy.sched.name = copy.sched.other_name = (WeftName){0};
    g_array_append_val(batch->events, copy);
}

static bool visit_event(const WeftEvent *event, void *data)
{
    WeftSqlRow *row = data;
    Batch *batch = row->cache;
    show_event(row, event);
    if (weft_sql_row_is_wanted(row))
        keep_event(batch, event);
    if (batch->events->len == batch->capacity) {
        batch->unread = event->number + 1;
        return false;
    }
    return event->number + 1 < row->end && (event->number % EVENTS_PER_CHECK ||
                                            !g_cancellable_is_cancelled(row->source->cancellable));
}

static void read_batch(WeftSqlRow *row, Batch *batch)
{
    const uint64_t first = batch->unread;
    g_array_set_size(batch->events, 0);
    g_string_chunk_clear(batch->bytes);
    batch->next = 0;
    batch->capacity = CLAMP(batch->capacity * 4, FIRST_BATCH, LARGEST_BATCH);
    batch->unread = row->end;
    row->trace->events->read(row->trace->events, first, visit_event, row);
}

static bool read_event(WeftSqlRow *row)
{
    if (!row->cache) {
        const Batch batch = {g_array_new(FALSE, FALSE, sizeof(WeftEvent)),
                             g_string_chunk_new(CHUNK_BYTES), .unread = row->index};
        row->cache = g_memdup2(&batch, sizeof batch);
    }
    Batch *batch = row->cache;
    if (batch->next == batch->events->len && batch->unread < row->end)
        read_batch(row, batch);
    if (batch->next == batch->events->len) {
        row->index = row->end;
        return false;
    }
    show_event(row, &g_array_index(batch->events, WeftEvent, batch->next++));
    return true;
}

static void destroy_batch(void *data)
{
    Batch *batch = data;
    g_array_unref(batch->events);
    g_string_chunk_free(batch->bytes);
    g_free(batch);
}

/* `text` may be the row's scratch. */
static WeftSqlValue clean_text(const WeftSqlRow *row, const char *text)
{
    if (weft_sql_text_is_plain(text))
        return weft_sql_text(text);
    g_autofree char *clean = weft_text_clean(text, -1);
    return weft_sql_text(g_string_assign(row->scratch, clean)->str);
}

static WeftSqlValue get_name(const WeftSqlRow *row)
{
    return clean_text(row, ((const WeftEvent *)row->item)->name);
}

static WeftSqlValue get_system(const WeftSqlRow *row)
{
    const char *system = ((const WeftEvent *)row->item)->system;
    return *system ? clean_text(row, system) : weft_sql_null();
}

/* The idle task has no row in `threads`, and nor has a thread that the scheduler never showed. */
static WeftSqlValue tid_of(const WeftSqlRow *row, uint32_t thread, int32_t kernel_tid)
{
    return thread != WEFT_NONE ? weft_sql_integer(row->trace->threads[thread].tid)
                               : weft_sql_integer_if(kernel_tid >= 0, kernel_tid);
}

static WeftSqlValue get_tid(const WeftSqlRow *row)
{
    return tid_of(row, row->thread, ((const WeftEvent *)row->item)->sched.tid);
}

static WeftSqlValue get_other_tid(const WeftSqlRow *row)
{
    const WeftSchedEvent *sched = &((const WeftEvent *)row->item)->sched;
    if (sched->other_tid <= 0 && sched->kind != WEFT_SCHED_SWITCH)
        return weft_sql_null();
    return tid_of(row, find_thread(row, sched->other_tid), sched->other_tid);
}

static WeftSqlValue get_text(const WeftSqlRow *row)
{
    weft_event_print_fields(row->item, row->trace->events->kernel_names,
                            g_string_truncate(row->scratch, 0));
    return clean_text(row, row->scratch->str);
}

/* Text has numbers with leading zeros, such as target_cpu=003, which JSON does not allow. */
static void add_scalar(const char *text, bool is_string, GString *json)
{
    gint64 number = 0;
    const bool is_number =
        !is_string && g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &number, NULL);
    weft_sql_value_print_json(is_number ? weft_sql_integer(number) : weft_sql_text(text), json);
}

static void add_array(const char *text, GString *json)
{
    g_autofree char *inside = g_strndup(text + 1, strlen(text) - 2);
    g_auto(GStrv) elements = g_strsplit(inside, ",", -1);
    g_string_append_c(json, '[');
    for (char **element = elements; *element; element++)
        add_scalar(*element, false, g_string_append(json, element > elements ? "," : ""));
    g_string_append_c(json, ']');
}

static void add_field(const WeftEventField *field, void *data)
{
    GString *json = data;
    add_scalar(field->name, true, g_string_append(json, json->len > 1 ? "," : ""));
    g_string_append_c(json, ':');
    if (field->is_array)
        add_array(field->value, json);
    else
        add_scalar(field->value, field->is_string, json);
}

static WeftSqlValue get_fields(const WeftSqlRow *row)
{
    weft_event_visit_fields(row->item, add_field, g_string_assign(row->scratch, "{"));
    return weft_sql_text(g_string_append_c(row->scratch, '}')->str);
}

static const WeftSqlColumn event_columns[] = {
    WEFT_SQL_COLUMN("id", INTEGER, weft_sql_index, "its place in the trace", WEFT_SQL_INDEX),
    WEFT_SQL_INSTANT("when it happened"),
    WEFT_SQL_COLUMN("cpu", INTEGER, weft_sql_cpu, "the CPU that it happened on"),
    WEFT_SQL_COLUMN("tid", INTEGER, get_tid, "the thread that was running; 0 for the idle task"),
    WEFT_SQL_THREAD(WEFT_SQL_PLAIN),
    WEFT_SQL_COLUMN("system", TEXT, get_system, "the tracepoint's group, such as sched"),
    WEFT_SQL_COLUMN("name", TEXT, get_name, "the tracepoint, such as sched_switch"),
    WEFT_SQL_COLUMN("other_tid", INTEGER, get_other_tid,
                    "the thread that a scheduler event switches to, wakes or moves"),
    WEFT_SQL_COLUMN("fields", TEXT, get_fields,
                    "a JSON object; read one field with fields ->> 'next_pid'"),
    WEFT_SQL_COLUMN("text", TEXT, get_text, "the fields as the viewer shows them"),
    {0},
};

const WeftSqlTable weft_sql_events = {
    "events",
    "each raw event, with those that `weft record -e` added",
    event_columns,
    count_parts,
    slice_events,
    read_event,
    destroy_batch,
    .typical_rows = 2e6,
    .is_timed = true,
    .is_by_thread = true,
    .is_sequential = true,
};
