#include "capture/output/window.h"

#include "capture/output/output_file.h"
#include "format/record_codec.h"
#include "format/writer.h"

#define SEGMENTS_AT_FULL_SIZE 16

typedef struct {
    GByteArray *bytes;
    int64_t clock;
} Records;

typedef struct {
    int64_t start;
    Records records;
    GByteArray *pages;
    GArray *cpus; /* uint32_t, for each page */
} Segment;

struct WeftWindow {
    Records lasting;
    GQueue segments; /* oldest first */
    size_t page_size;
};

static void segment_destroy(gpointer data)
{
    Segment *segment = data;
    g_byte_array_unref(segment->records.bytes);
    g_byte_array_unref(segment->pages);
    g_array_unref(segment->cpus);
    g_free(segment);
}

static void start_segment(WeftWindow *window, int64_t start)
{
    Segment *segment = g_new(Segment, 1);
    *segment = (Segment){start,
                         {g_byte_array_new(), 0},
                         g_byte_array_new(),
                         g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_queue_push_tail(&window->segments, segment);
}

static size_t size_of(const Segment *segment)
{
    return (size_t)segment->records.bytes->len + segment->pages->len;
}

WeftWindow *weft_window_create(void)
{
    WeftWindow *window = g_new0(WeftWindow, 1);
    window->lasting.bytes = g_byte_array_new();
    return window;
}

void weft_window_destroy(WeftWindow *window)
{
    g_queue_clear_full(&window->segments, segment_destroy);
    g_byte_array_unref(window->lasting.bytes);
    g_free(window);
}

static bool is_lasting(const WeftRecord *record)
{
    int64_t time;
    return !weft_record_time(record, &time) || record->type == WEFT_RECORD_ADDRESS ||
           record->type == WEFT_RECORD_ALIAS || record->type == WEFT_RECORD_THREAD_NAME ||
           (record->type == WEFT_RECORD_THREAD && !(record->thread.flags & WEFT_THREAD_LISTED));
}

void weft_window_add(WeftWindow *window, const WeftRecord *record)
{
    if (record->type == WEFT_RECORD_SESSION)
        start_segment(window, record->session.start);
    Segment *newest = window->segments.tail->data;
    Records *records = is_lasting(record) ? &window->lasting : &newest->records;
    if (record->type != WEFT_RECORD_PROGRESS && record->type != WEFT_RECORD_END)
        weft_record_encode(record, &records->clock, records->bytes);
}

void weft_window_add_page(WeftWindow *window, uint32_t cpu, const void *page, size_t size)
{
    Segment *newest = window->segments.tail->data;
    window->page_size = size;
    g_byte_array_append(newest->pages, page, (guint)size);
    g_array_append_val(newest->cpus, cpu);
}

bool weft_window_is_segment_full(const WeftWindow *window)
{
    return size_of(window->segments.tail->data) > WEFT_MAX_WINDOW_SIZE / SEGMENTS_AT_FULL_SIZE;
}

bool weft_window_advance(WeftWindow *window, int64_t now, int64_t oldest)
{
    GQueue *segments = &window->segments;
    start_segment(window, now);
    while (segments->length > 1 && ((Segment *)segments->head->next->data)->start <= oldest)
        segment_destroy(g_queue_pop_head(segments));
    size_t size = 0;
    for (const GList *link = segments->head; link; link = link->next)
        size += size_of(link->data);
    const bool fits = size <= WEFT_MAX_WINDOW_SIZE;
    while (size > WEFT_MAX_WINDOW_SIZE) {
        size -= size_of(segments->head->data);
        segment_destroy(g_queue_pop_head(segments));
    }
    return fits;
}

/* Fits a record to a file that starts at `start`. Returns false if it has no place there. */
static bool adapt(WeftRecord *record, int64_t start)
{
    switch (record->type) {
    case WEFT_RECORD_SESSION:
        record->session.start = start;
        return true;
    case WEFT_RECORD_THREAD:
        if (!(record->thread.flags & WEFT_THREAD_LISTED) && record->thread.time < start)
            record->thread.state = WEFT_FOUND_UNKNOWN;
        return true;
    case WEFT_RECORD_MARK:
        /* Each segment restates the open zones, which only the first needs. */
        if (record->mark.kind == WEFT_MARK_BEGIN && (record->mark.flags & WEFT_MARK_CUT))
            return record->mark.time == start;
        record->mark.time = MAX(record->mark.time, start);
        return true;
    case WEFT_RECORD_BLOCK:
        return record->block.time >= start;
    case WEFT_RECORD_WAKE:
        return record->wake.time >= start;
    default:
        return true;
    }
}

static void write_records(WeftWriter *writer, const Records *records, int64_t start)
{
    WeftCursor cursor = weft_cursor(records->bytes->data, records->bytes->len);
    int64_t clock = 0;
    for (WeftRecord record; weft_record_decode(&cursor, &clock, &record);) {
        if (adapt(&record, start))
            weft_writer_add_record(writer, &record);
    }
}

bool weft_window_save(const WeftWindow *window, const char *path, const WeftEndRecord *end,
                      uint64_t *size, GError **error)
{
    WeftOutputFile *file = weft_output_file_create(path, error);
    if (!file)
        return false;
    g_autoptr(WeftWriter) writer = weft_writer_create(file->fd, path);
    const int64_t start = ((const Segment *)window->segments.head->data)->start;
    write_records(writer, &window->lasting, start);
    for (const GList *link = window->segments.head; link; link = link->next) {
        const Segment *segment = link->data;
        write_records(writer, &segment->records, start);
        for (guint i = 0; i < segment->cpus->len; i++)
            weft_writer_add_pages(writer, g_array_index(segment->cpus, uint32_t, i),
                                  segment->pages->data + i * window->page_size, window->page_size);
    }
    /* The command's use of the CPUs is that of its whole run. */
    weft_writer_add_record(
        writer, &(WeftRecord){WEFT_RECORD_END, .end = {end->time, end->exit_status, -1, -1}});
    const bool is_saved = weft_writer_flush(writer, error) && weft_output_file_commit(file, error);
    *size = weft_writer_size(writer);
    weft_output_file_destroy(file);
    return is_saved;
}
