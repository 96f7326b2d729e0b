/* Groups the pieces of each CPU into windows of time, and makes a window's ring-buffer pages. */
#include "analysis/import/perfetto/bundles.h"
#include "format/page_builder.h"

enum {
    PAGE_SIZE = 4096,
    /* Events. A window of this size ends where no piece reaches across; and one of the second size
     * ends even where some do, which are then read for the next window again. */
    WINDOW_SIZE = 1024,
    CROWDED_SIZE = 16 * WINDOW_SIZE,
    USUAL_RECORD_SIZE = 64,
    USUAL_PACKED_SIZE = 12,
    KIND_BITS = 2,
};

typedef struct {
    WeftRange range;
    Occupant opening;
    size_t event_count; /* of its pieces */
    uint32_t piece_count;
    const Piece *pieces[];
} Window;

typedef struct {
    uint64_t key; /* the time, and then the kind of piece */
    uint64_t offset : 36;
    uint64_t size : 12;
    uint64_t field : 16; /* of FtraceEvent; 0 for a loss, or if it is too high to matter */
} Entry;

typedef struct {
    const Bundles *bundles;
    Entry *entries;
    size_t count;
    uint8_t *records;
    size_t used;
    size_t capacity;
} Maker;

static inline void *next_record(Maker *maker)
{
    if (G_UNLIKELY(maker->used + MAX_RECORD_SIZE > maker->capacity))
        maker->records = g_realloc(maker->records, maker->capacity *= 2);
    return maker->records + maker->used;
}

static inline void add_entry(Maker *maker, int64_t time, PieceKind kind, uint32_t field,
                             uint32_t size)
{
    maker->entries[maker->count++] =
        (Entry){(uint64_t)time << KIND_BITS | kind, maker->used & 0xfffffffff, size & 0xfff,
                field > UINT16_MAX ? 0 : (uint16_t)field};
    maker->used += (size + 7) & ~7U;
}

static void read_events(Maker *maker, const Piece *piece)
{
    const Bundles *bundles = maker->bundles;
    const size_t end = maker->count + piece->count;
    WeftProto rest = piece->fields;
    for (WeftProtoField field; maker->count < end && weft_proto_next(&rest, &field);) {
        if (field.number != BUNDLE_EVENT)
            continue;
        __builtin_prefetch(rest.next + LOOKAHEAD);
        const FtraceEvent event = weft_ftrace_event_split(field.bytes);
        const Layout *layout = weft_layouts_find(bundles->layouts, &event);
        if (layout)
            add_entry(maker, weft_event_time(event.time), PIECE_EVENTS, event.field,
                      weft_layout_encode(layout, &event, &bundles->interned, piece->scope,
                                         next_record(maker)));
    }
}

static void read_columns(Maker *maker, Piece rest)
{
    const bool is_switch = rest.kind == PIECE_SWITCHES;
    const uint32_t field = is_switch ? FTRACE_SWITCH : FTRACE_WAKING;
    const uint16_t type = weft_layout_type(
        weft_layouts_find(maker->bundles->layouts, &(FtraceEvent){.field = field}));
    for (uint32_t i = 0; i < rest.count; i++) {
        rest.base_time += weft_column_next(&rest.columns[COLUMN_TIME]);
        const RecordTask task = weft_piece_next_task(maker->bundles, &rest);
        const uint64_t detail = weft_column_next(&rest.columns[COLUMN_DETAIL]);
        const RecordHead head = {type, (uint8_t)weft_column_next(&rest.columns[COLUMN_FLAGS]), 0,
                                 -1};
        if (is_switch)
            *(SwitchRecord *)next_record(maker) = (SwitchRecord){head, .state = detail, task};
        else
            *(WakingRecord *)next_record(maker) = (WakingRecord){head, task, (int32_t)detail};
        add_entry(maker, weft_event_time(rest.base_time), rest.kind, field,
                  is_switch ? sizeof(SwitchRecord) : sizeof(WakingRecord));
    }
}

static size_t end_of_run(const Entry *entries, size_t first, size_t count)
{
    size_t end = MIN(first + 1, count);
    while (end < count && entries[end - 1].key <= entries[end].key)
        end++;
    return end;
}

/* A stable merge of the runs that are there already, which are usually three. qsort() takes longer
 * than all the rest of making a page. Returns whichever of the two arrays holds the result. */
static const Entry *sort_entries(Entry *from, Entry *to, size_t count)
{
    while (end_of_run(from, 0, count) < count) {
        for (size_t out = 0; out < count;) {
            const size_t middle = end_of_run(from, out, count);
            const size_t end = end_of_run(from, middle, count);
            size_t left = out, right = middle;
            while (left < middle && right < end) {
                const bool is_right = from[right].key < from[left].key;
                to[out++] = from[is_right ? right : left];
                right += is_right;
                left += !is_right;
            }
            memcpy(&to[out], &from[left < middle ? left : right], (end - out) * sizeof *to);
            out = end;
        }
        Entry *spare = from;
        from = to;
        to = spare;
    }
    return from;
}

/* The state as the tracepoint of today's kernels gives it. Kernels before 4.14 gave the scheduler's
 * own bits, and so do tracers that are written in BPF. */
static inline uint64_t reported_state(uint64_t state, uint32_t traits)
{
    enum {
        RUNNABLE = 0,
        UNINTERRUPTIBLE = 0x2,
        DEAD = 0x10,
        UNCHANGED_BITS = 0x3f,
        PARKED = 0x40,
        IDLE = 0x80,
        PREEMPTED = 0x100,
        WAKING = 0x200,
        NO_LOAD = 0x400,
    };
    if ((state & NO_LOAD) && (state & UNINTERRUPTIBLE))
        return IDLE;
    if (G_LIKELY(state & UNCHANGED_BITS || state == RUNNABLE))
        return state & UNCHANGED_BITS;
    if (traits & STATES_ARE_EARLY)
        return state == PARKED ? DEAD : state == WAKING ? PARKED : PREEMPTED;
    if (state == IDLE)
        return traits & STATES_HAVE_MASKS ? DEAD : IDLE;
    return state == PARKED ? PARKED : PREEMPTED;
}

/* A compact event does not name the task that had the CPU, so that is followed here. Writers other
 * than traced name any task in their other events too, so only their switches are believed. */
static inline void complete(const Bundles *bundles, const Entry *entry, void *record,
                            RecordTask *current)
{
    RecordHead *head = record;
    const PieceKind kind = entry->key % (1 << KIND_BITS);
    if (kind == PIECE_LOSS)
        *current = (RecordTask)NO_TASK;
    else if (kind == PIECE_WAKINGS && bundles->lacks_wakers)
        head->pid = -1;
    else if (kind != PIECE_EVENTS || (!bundles->is_from_traced && bundles->switch_count > 0))
        head->pid = current->pid;
    else if (current->pid != head->pid)
        *current = (RecordTask){.pid = head->pid, .priority = UNKNOWN_PRIORITY};

    if (entry->field == FTRACE_SWITCH) {
        SwitchRecord *change = record;
        change->state = reported_state(change->state, bundles->state_traits);
        /* The idle task never sleeps, so a switch away from it is missing. */
        const bool is_implausible = current->pid == 0 && (change->state & UINT8_MAX) &&
                                    !(bundles->state_traits & STATES_MAY_BE_SHIFTED);
        if (kind == PIECE_SWITCHES)
            change->previous = is_implausible ? (RecordTask)NO_TASK : *current;
        head->pid = change->previous.pid;
        *current = change->next;
    }
}

static void keep_page(G_GNUC_UNUSED uint32_t cpu, const void *page, size_t size, void *pages)
{
    g_string_append_len(pages, page, (gssize)size);
}

static GBytes *write_pages(const Maker *maker, const Window *window, const Entry *entries)
{
    GString *pages = g_string_sized_new(maker->used + maker->used / 8 + PAGE_SIZE);
    g_autoptr(WeftPageBuilder) builder =
        weft_page_builder_create(0, PAGE_SIZE, sizeof(uint64_t), keep_page, pages);
    RecordTask current = window->opening.task;
    for (const Entry *entry = entries; entry < entries + maker->count; entry++) {
        const int64_t time = (int64_t)(entry->key >> KIND_BITS);
        uint8_t *record = maker->records + entry->offset;
        if (time >= window->range.to)
            break;
        if (time >= window->opening.since)
            complete(maker->bundles, entry, record, &current);
        if (time < window->range.from)
            continue;
        if (entry->size > 0)
            weft_page_builder_add(builder, time, record, entry->size);
        else
            weft_page_builder_lose(builder, 0);
    }
    weft_page_builder_flush(builder);
    return g_string_free_to_bytes(pages);
}

static GBytes *make_pages(const WeftPageMaker *self, const WeftBlock *block)
{
    const Window *window = (const void *)block->packed;
    g_autofree Entry *entries = g_new(Entry, 2 * window->event_count);
    Maker maker = {(const Bundles *)self, entries,
                   .capacity = window->event_count * USUAL_RECORD_SIZE + MAX_RECORD_SIZE};
    maker.records = g_malloc(maker.capacity);
    for (uint32_t i = 0; i < window->piece_count; i++) {
        const Piece *piece = window->pieces[i];
        if (piece->kind == PIECE_LOSS)
            add_entry(&maker, piece->first, PIECE_LOSS, 0, 0);
        else if (piece->kind == PIECE_EVENTS)
            read_events(&maker, piece);
        else
            read_columns(&maker, *piece);
    }
    GBytes *pages = write_pages(&maker, window,
                                sort_entries(entries, entries + window->event_count, maker.count));
    g_free(maker.records);
    return pages;
}

typedef struct {
    Bundles *bundles;
    WeftPageStream *stream;
    GPtrArray *open; /* const Piece: those of the window that is growing */
    size_t event_count;
    int64_t from;
    Occupant opening;
} Cutter;

static size_t count_reaching(const Cutter *cutter, int64_t time)
{
    size_t count = 0;
    for (guint i = 0; i < cutter->open->len; i++) {
        const Piece *piece = cutter->open->pdata[i];
        count += piece->last >= time ? piece->count : 0;
    }
    return count;
}

static void end_window(Cutter *cutter, int64_t time)
{
    GPtrArray *open = cutter->open;
    Window *window = g_malloc(sizeof *window + open->len * sizeof(const Piece *));
    *window = (Window){{cutter->from, time}, cutter->opening, cutter->event_count, open->len};
    g_ptr_array_add(cutter->bundles->windows, window);
    const WeftBlock block = {
        .packed = (const void *)window,
        .packed_size = (uint32_t)MIN(window->event_count * USUAL_PACKED_SIZE, UINT32_MAX),
        .size = (uint32_t)MIN(window->event_count * USUAL_RECORD_SIZE, UINT32_MAX),
    };
    g_array_append_val(cutter->stream->blocks, block);

    cutter->from = time;
    cutter->event_count = count_reaching(cutter, time);
    guint kept = 0;
    for (guint i = 0; i < open->len; i++) {
        const Piece *piece = window->pieces[i] = open->pdata[i];
        if (piece->last >= time)
            open->pdata[kept++] = open->pdata[i];
        else if (piece->occupant.since >= MAX(cutter->opening.since, 0))
            cutter->opening = piece->occupant;
    }
    g_ptr_array_set_size(open, (gint)kept);
}

static int compare_pieces(gconstpointer left, gconstpointer right)
{
    const Piece *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

/* At most half of a window's events are read again for the next, so all the work is linear. */
static void cut_windows(Bundles *bundles, GArray *pieces, WeftPageStream *stream)
{
    g_array_sort(pieces, compare_pieces);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    Cutter cutter = {bundles, stream, open, .opening = {-1, NO_TASK}};
    int64_t reach = -1;
    size_t crowded = CROWDED_SIZE;
    for (guint i = 0; i < pieces->len; i++) {
        Piece *piece = &g_array_index(pieces, Piece, i);
        bool is_end = cutter.event_count >= WINDOW_SIZE && piece->first > reach;
        if (!is_end && cutter.event_count >= crowded) {
            is_end = count_reaching(&cutter, piece->first) <= cutter.event_count / 2;
            crowded = 2 * cutter.event_count;
        }
        if (is_end) {
            end_window(&cutter, piece->first);
            crowded = MAX(CROWDED_SIZE, 2 * cutter.event_count);
        }
        g_ptr_array_add(open, piece);
        cutter.event_count += piece->count;
        reach = MAX(reach, piece->last);
    }
    end_window(&cutter, INT64_MAX);
}

static void destroy_maker(WeftPageMaker *maker)
{
    weft_bundles_destroy((Bundles *)maker);
}

WeftPageSet *weft_bundles_into_pages(Bundles *bundles, MissingEnds missing)
{
    WeftPageSet *set = weft_page_set_create(sizeof(uint64_t));
    bundles->maker = (WeftPageMaker){make_pages, destroy_maker};
    set->maker = &bundles->maker;
    /* Some tracers give every wakeup the same flags. A real trace has some from interrupts. */
    const bool has_flags = weft_context_from_flags(bundles->waking_flags) != WEFT_CONTEXT_TASK;
    weft_layouts_register(bundles->layouts, has_flags || bundles->lacks_wakers, set->tracepoints);

    for (guint number = 0; number < bundles->cpus->len; number++) {
        const CpuPieces *cpu = &g_array_index(bundles->cpus, CpuPieces, number);
        if (!cpu->pieces || cpu->pieces->len == 0)
            continue;
        const WeftPageStream model = {
            .cpu = number,
            .page_size = PAGE_SIZE,
            .ends_in_gap = missing.at_end || cpu->seen_drops != bundles->drops,
        };
        WeftPageStream *stream = weft_page_set_add_stream(set, &model);
        cut_windows(bundles, cpu->pieces, stream);
        g_array_index(stream->blocks, WeftBlock, 0).follows_gap = missing.at_start;
    }
    return set;
}
