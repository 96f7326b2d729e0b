#include "capture/sources/drain/pages.h"

#include "format/page_builder.h"

#include <linux/futex.h>
#include <unistd.h>

typedef struct {
    int64_t time;
    int32_t tid;
} End;

/* What one thread has found in this round. Only the recording thread may call a watcher or touch
 * the capture's activity, so the others keep their findings for it. */
typedef struct {
    const WeftPageSource *source;
    const WeftPageRound *round;
    uint8_t *page; /* NULL until the thread takes part */
    WeftSchedActivity *activity;
    WeftSchedActivity own_activity;
    GByteArray *watched; /* each WeftPageEvent followed by its data; NULL on the recording thread */
    GArray *ends;
    size_t most_moved; /* bytes, from one CPU */
} Reader;

static uint64_t read_field(WeftEventField field, const WeftPageEvent *event)
{
    return weft_event_read(field, event->data, event->size);
}

static const WeftEventWatcher *find_watcher(const WeftPageSource *source,
                                            const WeftPageEvent *event)
{
    static const WeftEventWatcher nobody;
    const uint16_t id = weft_event_id(event->data);
    const WeftEventWatcher *watchers = (const WeftEventWatcher *)source->watchers->data;
    return id < source->watchers->len ? &watchers[id] : &nobody;
}

static void note_switch(const Reader *reader, guint index, const WeftPageEvent *event)
{
    const WeftEventLayout *layout = &reader->source->layout;
    const int32_t tid = (int32_t)read_field(layout->previous_tid, event);
    const int32_t next_tid = (int32_t)read_field(layout->next_tid, event);
    const uint64_t state = read_field(layout->previous_state, event);
    if (state & WEFT_SWITCH_BLOCKED)
        weft_sched_activity_note_block(reader->activity, tid, event->time);
    else if (state & WEFT_SWITCH_ENDED)
        g_array_append_vals(reader->ends, &(End){event->time, tid}, 1);
    if (next_tid == 0)
        return;
    weft_sched_activity_note_run(reader->activity, next_tid, event->time);
    if (!reader->round->is_sampled[index])
        g_array_append_vals(reader->activity->unsampled_runs,
                            &(WeftUnsampledRun){event->time, next_tid, index}, 1);
}

/* Also clears the arguments that the call does not use: they are the program's data, which does not
 * belong in the file and packs badly. */
static void note_futex_call(const Reader *reader, const WeftPageEvent *event)
{
    const WeftEventField *arguments = reader->source->layout.futex_arguments;
    const WeftFutexWait call = {
        .time = event->time,
        .tid = (int32_t)read_field(reader->source->layout.futex_tid, event),
        .address = read_field(arguments[0], event),
    };
    const uint32_t operation = (uint32_t)read_field(arguments[1], event);
    weft_sched_activity_note_futex(reader->activity, &call, operation);

    uint8_t *bytes = reader->page + (event->data - reader->page);
    const unsigned used = weft_futex_call_arguments(operation);
    for (size_t i = 0; i < WEFT_FUTEX_ARGUMENTS; i++) {
        if (!(used >> i & 1))
            weft_event_clear(arguments[i], bytes, event->size);
    }
}

/* Returns whether the event is to stay out of the file. */
static bool pass_on(const Reader *reader, const WeftPageEvent *event)
{
    const WeftEventWatcher *watcher = find_watcher(reader->source, event);
    if (watcher->watch && reader->watched) {
        g_byte_array_append(reader->watched, (const uint8_t *)event, sizeof *event);
        g_byte_array_append(reader->watched, event->data, event->size);
    } else if (watcher->watch) {
        watcher->watch(event, watcher->data);
    }
    return watcher->is_private;
}

/* Returns the same. */
static bool note_event(const Reader *reader, guint index, const WeftPageEvent *event)
{
    const WeftEventLayout *layout = &reader->source->layout;
    const uint16_t id = weft_event_id(event->data);
    if (id == layout->switch_id) {
        note_switch(reader, index, event);
    } else if (id == layout->waking_id) {
        reader->activity->wakes++;
    } else if (id == layout->futex_id) {
        note_futex_call(reader, event);
    } else if (id == layout->futex2_id) {
        const WeftFutexWait call = {
            .time = event->time,
            .tid = (int32_t)read_field(layout->futex_tid, event),
            .address = read_field(layout->futex2_address, event),
        };
        weft_sched_activity_note_futex(reader->activity, &call, FUTEX_WAIT_BITSET);
    } else {
        return pass_on(reader, event);
    }
    return false;
}

static void write_page(uint32_t cpu, const void *page, size_t size, void *output)
{
    weft_output_add_page(output, cpu, page, size);
}

static void write_public_events(const Reader *reader, uint32_t cpu, WeftPage page)
{
    g_autoptr(WeftPageBuilder) builder = weft_page_builder_create(
        cpu, (uint32_t)reader->source->page_size, sizeof(long), write_page, reader->round->output);
    if (page.has_missed)
        weft_page_builder_lose(builder, page.missed_count);
    for (WeftPageEvent event; weft_page_next(&page, &event);) {
        if (!find_watcher(reader->source, &event)->is_private)
            weft_page_builder_add(builder, event.time, event.data, event.size);
    }
    weft_page_builder_flush(builder);
}

/* Takes the CPU's next page, full or not. */
static bool read_page(const Reader *reader, guint index)
{
    const size_t size = reader->source->page_size;
    const ssize_t filled = read(g_array_index(reader->source->fds, int, index), reader->page, size);
    if (filled > 0)
        memset(reader->page + filled, 0, size - (size_t)filled);
    return filled > 0;
}

static void start_reader(Reader *reader, bool is_helper)
{
    reader->page = g_malloc(reader->source->page_size);
    reader->ends = g_array_new(FALSE, FALSE, sizeof(End));
    reader->activity = is_helper ? &reader->own_activity : reader->round->activity;
    if (is_helper) {
        weft_sched_activity_init(&reader->own_activity);
        reader->watched = g_byte_array_new();
    }
}

static void drain_cpu(void *readers, guint index, unsigned thread)
{
    Reader *reader = (Reader *)readers + thread;
    if (!reader->page)
        start_reader(reader, thread > 0);
    WeftOutput *output = reader->round->output;
    const size_t page_size = reader->source->page_size;
    const uint32_t cpu = g_array_index(reader->source->cpus, uint32_t, index);
    size_t moved = 0;
    for (WeftPageEvent event = {0}; event.time <= reader->round->until && read_page(reader, index);
         moved += page_size) {
        WeftPage page;
        weft_page_open(&page, reader->page, page_size, sizeof(long));
        if (page.has_missed) {
            weft_output_count_lost(output, MAX(page.missed_count, 1));
            reader->activity->loss_end = MAX(reader->activity->loss_end, (int64_t)page.time);
        }
        bool has_private = false;
        for (WeftPage rest = page; weft_page_next(&rest, &event);)
            has_private |= note_event(reader, index, &event);
        if (has_private)
            write_public_events(reader, cpu, page);
        else
            write_page(cpu, reader->page, page_size, output);
    }
    if (reader->round->is_flushed)
        weft_output_pack_pages(output, cpu);
    reader->most_moved = MAX(reader->most_moved, moved);
}

static void take_findings(Reader *helper)
{
    weft_sched_activity_merge(helper->round->activity, &helper->own_activity);
    weft_sched_activity_deinit(&helper->own_activity);
    WeftPageEvent event;
    for (size_t offset = 0; offset < helper->watched->len; offset += sizeof event + event.size) {
        memcpy(&event, helper->watched->data + offset, sizeof event);
        event.data = helper->watched->data + offset + sizeof event;
        const WeftEventWatcher *watcher = find_watcher(helper->source, &event);
        watcher->watch(&event, watcher->data);
    }
    g_byte_array_unref(helper->watched);
}

/* A thread that calls exec takes over the id of one that has ended. */
static void note_ends(const GArray *ends, WeftSchedActivity *activity)
{
    for (guint i = 0; i < ends->len; i++) {
        const End *end = &g_array_index(ends, End, i);
        if (weft_sched_activity_of(activity, end->tid).last_run <= end->time)
            weft_sched_activity_note_end(activity, end->tid);
    }
}

double weft_pages_drain(const WeftPageSource *source, const WeftPageRound *round)
{
    const unsigned count = weft_drain_threads_count(round->threads);
    g_autofree Reader *readers = g_new(Reader, count);
    for (unsigned i = 0; i < count; i++)
        readers[i] = (Reader){.source = source, .round = round};
    weft_drain_threads_run(round->threads, &(WeftDrainTask){drain_cpu, readers, source->cpus->len});

    for (unsigned i = 0; i < count; i++) {
        if (readers[i].watched)
            take_findings(&readers[i]);
    }
    size_t most = 0;
    for (unsigned i = 0; i < count; i++) {
        if (!readers[i].page)
            continue;
        note_ends(readers[i].ends, round->activity);
        most = MAX(most, readers[i].most_moved);
        g_array_unref(readers[i].ends);
        g_free(readers[i].page);
    }
    return MIN((double)most / (double)source->buffer_size, 1.0);
}
