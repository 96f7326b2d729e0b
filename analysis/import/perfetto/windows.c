/* Groups the pieces of each CPU into windows of time, and makes the records of a window's events.
 */
#include "analysis/import/perfetto/bundles.h"
#include "analysis/import/perfetto/columns.h"
#include "analysis/import/perfetto/usual_events.h"

enum {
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

/* Until its window is in order, an event's time is a key: the time, and then the kind of piece. */
typedef WeftMadeEvent Entry;

typedef struct {
    const Bundles *bundles;
    uint16_t switch_type; /* of their records; 0 if the trace has none */
    uint16_t waking_type;
    uint16_t wakeup_type;
    void *buffer;
    size_t count; /* of its entries */
    size_t used;
    size_t capacity;
} Maker;

static inline void *next_record(Maker *maker)
{
    if (G_UNLIKELY(maker->used + MAX_RECORD_SIZE > maker->capacity))
        maker->buffer = g_realloc(maker->buffer, maker->capacity *= 2);
    return (uint8_t *)maker->buffer + maker->used;
}

static inline void add_entry(Maker *maker, uint64_t stamp, PieceKind kind, uint32_t size)
{
    ((Entry *)maker->buffer)[maker->count++] =
        weft_made_event(weft_event_time(stamp) << KIND_BITS | (int64_t)kind, maker->used, size);
    maker->used += (size + 7) & ~7U;
}

static uint16_t type_of(const Bundles *bundles, uint32_t field)
{
    const Layout *layout = weft_layouts_find(bundles->layouts, &(FtraceEvent){.field = field});
    return layout ? weft_layout_type(layout) : 0;
}

/* Returns the record's size, or 0 if the event is not one of the usual three. */
USUAL_INLINE uint32_t encode_usual(const Maker *maker, const FtraceEvent *event, void *record)
{
    RecordHead *head = record;
    if (event->field == FTRACE_SWITCH) {
        *head = (RecordHead){maker->switch_type, event->flags, 0, event->pid};
        return weft_usual_switch(event->message, record) ? sizeof(SwitchRecord) : 0;
    }
    if (event->field != FTRACE_WAKING && event->field != FTRACE_WAKEUP)
        return 0;
    *head = (RecordHead){event->field == FTRACE_WAKING ? maker->waking_type : maker->wakeup_type,
                         event->flags, 0, event->pid};
    return weft_usual_waking(event->message, record) ? sizeof(WakingRecord) : 0;
}

G_GNUC_NO_INLINE static uint32_t encode(const Bundles *bundles, FtraceEvent event, uint32_t scope,
                                        void *record)
{
    const Layout *layout = weft_layouts_find(bundles->layouts, &event);
    return layout ? weft_layout_encode(layout, &event, &bundles->interned, scope, record) : 0;
}

/* These two work on a copy of the maker, which can stay in registers while records are written. */
G_GNUC_NO_INLINE static Maker read_events(Maker maker, const Piece *piece)
{
    const size_t end = maker.count + piece->count;
    for (WeftProto rest = piece->fields; maker.count < end;) {
        __builtin_prefetch(rest.next + LOOKAHEAD);
        void *record = next_record(&maker);
        FtraceEvent event;
        WeftProtoField field;
        uint32_t size = 0;
        if (G_LIKELY(weft_usual_event_next(&rest, &event)))
            size = encode_usual(&maker, &event, record);
        else if (!weft_proto_next(&rest, &field))
            break;
        else if (field.number == BUNDLE_EVENT)
            event = weft_ftrace_event_split(field.bytes);
        else
            continue;
        if (size > 0 || (size = encode(maker.bundles, event, piece->scope, record)) > 0)
            add_entry(&maker, event.time, PIECE_EVENTS, size);
    }
    return maker;
}

static Maker read_columns(Maker maker, Piece rest)
{
    uint64_t values[COLUMN_COUNT][PIECE_SIZE];
    const bool is_switch = rest.kind == PIECE_SWITCHES;
    for (Column column = 0; column < (is_switch ? COLUMN_FLAGS : COLUMN_COUNT); column++)
        weft_column_read(&rest.columns[column], values[column], rest.count);
    uint64_t time = rest.base_time;
    for (uint32_t i = 0; i < rest.count; i++) {
        const RecordTask task = weft_piece_task(maker.bundles, &rest, values[COLUMN_PID][i],
                                                values[COLUMN_PRIORITY][i], values[COLUMN_NAME][i]);
        time += values[COLUMN_TIME][i];
        if (is_switch) {
            /* The task that leaves is filled in later. */
            SwitchRecord *record = next_record(&maker);
            record->head = (RecordHead){maker.switch_type, 0, 0, -1};
            record->state = values[COLUMN_DETAIL][i];
            record->next = task;
            add_entry(&maker, time, PIECE_SWITCHES, sizeof *record);
        } else {
            WakingRecord *record = next_record(&maker);
            record->head = (RecordHead){maker.waking_type, (uint8_t)values[COLUMN_FLAGS][i], 0, -1};
            record->woken = task;
            record->target_cpu = (int32_t)values[COLUMN_DETAIL][i];
            add_entry(&maker, time, PIECE_WAKINGS, sizeof *record);
        }
    }
    return maker;
}

static size_t end_of_run(const Entry *entries, size_t first, size_t count)
{
    size_t end = MIN(first + 1, count);
    while (end < count && entries[end - 1].time <= entries[end].time)
        end++;
    return end;
}

/* A stable merge of the runs that are there already, which are usually one or three. qsort() takes
 * longer than all the rest of opening a window. Returns whichever array holds the result. */
static const Entry *sort_entries(Entry *from, Entry *to, size_t count)
{
    for (size_t middle = end_of_run(from, 0, count); middle < count;) {
        size_t first_end = 0;
        for (size_t out = 0; out < count; middle = end_of_run(from, out, count)) {
            const size_t end = end_of_run(from, middle, count);
            size_t left = out, right = middle;
            while (left < middle && right < end)
                to[out++] = from[right].time < from[left].time ? from[right++] : from[left++];
            memcpy(&to[out], &from[left < middle ? left : right], (end - out) * sizeof *to);
            out = end;
            first_end = first_end ? first_end : end;
        }
        Entry *spare = from;
        from = to;
        to = spare;
        middle = first_end;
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
static inline void complete(const Maker *maker, PieceKind kind, void *record, RecordTask *current)
{
    const Bundles *bundles = maker->bundles;
    RecordHead *head = record;
    if (kind == PIECE_LOSS) {
        *current = (RecordTask)NO_TASK;
        return;
    }
    if (kind == PIECE_WAKINGS && bundles->lacks_wakers)
        head->pid = -1;
    else if (kind != PIECE_EVENTS || (!bundles->is_from_traced && bundles->switch_count > 0))
        head->pid = current->pid;
    else if (current->pid != head->pid)
        *current = (RecordTask){.pid = head->pid, .priority = UNKNOWN_PRIORITY};

    if (head->type == maker->switch_type) {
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

/* Leaves the window's own events at the front of the maker's entries, and returns how many. */
static size_t finish_entries(Maker maker, const Window *window, const Entry *sorted)
{
    RecordTask current = window->opening.task;
    const WeftRange range = window->range;
    const int64_t since = window->opening.since;
    size_t count = 0;
    for (size_t i = 0; i < maker.count; i++) {
        const Entry entry = sorted[i];
        const int64_t time = entry.time >> KIND_BITS;
        if (time >= range.to)
            break;
        if (time >= since)
            complete(&maker, (PieceKind)(entry.time % (1 << KIND_BITS)),
                     (uint8_t *)maker.buffer + weft_made_event_offset(entry), &current);
        ((Entry *)maker.buffer)[count] = (Entry){time, entry.place};
        count += time >= range.from;
    }
    return count;
}

/* The block's buffer holds the entries, as much room again to sort them in, and the records. */
static void make_events(const WeftEventMaker *self, const WeftBlock *block, WeftOpenBlock *open)
{
    const Window *window = (const void *)block->packed;
    const Bundles *bundles = (const Bundles *)self;
    const size_t first_record = 2 * window->event_count * sizeof(Entry);
    weft_block_reserve(open,
                       first_record + window->event_count * USUAL_RECORD_SIZE + MAX_RECORD_SIZE);
    Maker maker = {bundles,
                   type_of(bundles, FTRACE_SWITCH),
                   type_of(bundles, FTRACE_WAKING),
                   type_of(bundles, FTRACE_WAKEUP),
                   .buffer = open->buffer,
                   .used = first_record,
                   .capacity = open->capacity};
    for (uint32_t i = 0; i < window->piece_count; i++) {
        const Piece *piece = window->pieces[i];
        if (piece->kind == PIECE_LOSS)
            add_entry(&maker, (uint64_t)piece->first, PIECE_LOSS, 0);
        else if (piece->kind == PIECE_EVENTS)
            maker = read_events(maker, piece);
        else
            maker = read_columns(maker, *piece);
    }
    Entry *entries = maker.buffer;
    const size_t count =
        finish_entries(maker, window, sort_entries(entries, entries + maker.count, maker.count));
    *open = (WeftOpenBlock){maker.buffer, (uint32_t)MIN(count, UINT32_MAX), .events = entries,
                            .buffer = maker.buffer, .capacity = maker.capacity};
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

static void destroy_maker(WeftEventMaker *maker)
{
    weft_bundles_destroy((Bundles *)maker);
}

WeftPageSet *weft_bundles_into_pages(Bundles *bundles, MissingEnds missing)
{
    WeftPageSet *set = weft_page_set_create(sizeof(uint64_t));
    bundles->maker = (WeftEventMaker){make_events, destroy_maker};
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
            .ends_in_gap = missing.at_end || cpu->seen_drops != bundles->drops,
        };
        WeftPageStream *stream = weft_page_set_add_stream(set, &model);
        cut_windows(bundles, cpu->pieces, stream);
        g_array_index(stream->blocks, WeftBlock, 0).follows_gap = missing.at_start;
    }
    return set;
}
