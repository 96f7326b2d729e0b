#include "analysis/import/perfetto/bundles.h"

#include "analysis/import/perfetto/columns.h"
#include "analysis/import/perfetto/usual_events.h"

/* Switches that are not compact, whose states are looked at. Every common state is among them. */
#define STATES_TO_SEE 100000

static const Occupant no_occupant = {-1, NO_TASK};

static void clear_cpu(void *cpu)
{
    g_clear_pointer(&((CpuPieces *)cpu)->pieces, g_array_unref);
}

Bundles *weft_bundles_create(void)
{
    Bundles *bundles = g_new(Bundles, 1);
    *bundles = (Bundles){
        .buffers = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .span = {INT64_MAX, 0},
        .layouts = weft_layouts_create(),
        .names = g_array_new(FALSE, TRUE, WEFT_TASK_NAME_SIZE),
        .cpus = g_array_new(FALSE, TRUE, sizeof(CpuPieces)),
        .fresh_pieces = g_array_new(FALSE, FALSE, sizeof(Piece)),
        .windows = g_ptr_array_new_with_free_func(g_free),
        .blocked_reasons = g_array_new(FALSE, FALSE, sizeof(BlockedReason)),
    };
    g_array_set_clear_func(bundles->cpus, clear_cpu);
    weft_interned_init(&bundles->interned);
    return bundles;
}

void weft_bundles_destroy(Bundles *bundles)
{
    g_ptr_array_unref(bundles->buffers);
    weft_row_set_deinit(&bundles->interned);
    weft_layouts_destroy(bundles->layouts);
    g_array_unref(bundles->names);
    g_array_unref(bundles->cpus);
    g_array_unref(bundles->fresh_pieces);
    g_ptr_array_unref(bundles->windows);
    g_array_unref(bundles->blocked_reasons);
    g_free(bundles);
}

static inline void note_state(Bundles *bundles, uint64_t state)
{
    enum {
        EARLY_KILLABLE = 0x82,
        FIRST_EARLY_PREEMPTED = 0x400,
        LAST_EARLY_PREEMPTED = 0x1000,
    };
    if (state & (state - 1))
        bundles->state_traits |=
            STATES_HAVE_MASKS | (state == EARLY_KILLABLE ? STATES_ARE_EARLY : 0);
    else if (state >= FIRST_EARLY_PREEMPTED && state <= LAST_EARLY_PREEMPTED)
        bundles->state_traits |= STATES_ARE_EARLY;
}

static inline void count_event(Piece *piece, int64_t time)
{
    piece->first = piece->count++ == 0 ? time : MIN(piece->first, time);
    piece->last = MAX(piece->last, time);
}

static void copy_name(char *copy, WeftProto name)
{
    memcpy(copy, name.next, MIN(weft_proto_left(name), WEFT_TASK_NAME_SIZE - 1));
}

static void note_blocked_reason(Bundles *bundles, FtraceEvent event, uint32_t scope)
{
    WEFT_PROTO_FIELDS(fields, event.message, BLOCKED_IO_WAIT);
    const BlockedReason reason = {weft_event_time(event.time), (int32_t)fields[BLOCKED_PID].value,
                                  scope, fields[BLOCKED_CALLER].value,
                                  fields[BLOCKED_IO_WAIT].value};
    g_array_append_val(bundles->blocked_reasons, reason);
}

typedef struct {
    Piece piece;
    WeftProto last_switch;
    uint64_t learnt; /* a bit for each low field of FtraceEvent that has a layout */
} EventScan;

USUAL_INLINE void scan_event(Bundles *bundles, EventScan *scan, FtraceEvent event)
{
    /* Most are of three kinds, which need learning once in a bundle at most. */
    const uint64_t kind = event.field < 64 ? UINT64_C(1) << event.field : 0;
    if (!(scan->learnt & kind) &&
        !weft_layouts_learn(bundles->layouts,
                            &(FtraceEvent){.field = event.field, .message = event.message}))
        return;
    scan->learnt |= kind;
    const int64_t time = weft_event_time(event.time);
    count_event(&scan->piece, time);
    if (event.field == FTRACE_SWITCH) {
        if (bundles->switch_count++ < STATES_TO_SEE) {
            WEFT_PROTO_FIELDS(fields, event.message, SWITCH_PREV_STATE);
            note_state(bundles, fields[SWITCH_PREV_STATE].value);
        }
        if (time >= scan->piece.occupant.since) {
            scan->piece.occupant.since = time;
            scan->last_switch = event.message;
        }
    } else if (event.field == FTRACE_WAKING || event.field == FTRACE_WAKEUP) {
        bundles->waking_flags |= event.flags;
    } else if (event.field == FTRACE_BLOCKED_REASON) {
        note_blocked_reason(bundles, event, scan->piece.scope);
    }
}

/* Ends the piece at `place`, and starts the next there. */
static void cut_events(EventScan *scan, const uint8_t *place, GArray *pieces)
{
    Piece *piece = &scan->piece;
    if (piece->occupant.since >= 0) {
        WEFT_PROTO_FIELDS(fields, scan->last_switch, SWITCH_NEXT_PRIO);
        RecordTask *task = &piece->occupant.task;
        copy_name(task->name, fields[SWITCH_NEXT_NAME].bytes);
        task->pid = (int32_t)fields[SWITCH_NEXT_PID].value;
        task->priority = (int32_t)fields[SWITCH_NEXT_PRIO].value;
    }
    piece->fields.end = place;
    if (piece->count > 0)
        g_array_append_vals(pieces, piece, 1);
    *piece = (Piece){.kind = PIECE_EVENTS,
                     .occupant = no_occupant,
                     .fields = {place, place},
                     .scope = piece->scope};
}

/* Sets `head` from the bundle's other fields on the way. Returns whether the bundle is sound. */
static bool add_events(Bundles *bundles, WeftProto bundle, uint32_t scope, WeftProtoField *head,
                       GArray *pieces)
{
    EventScan scan = {.piece = {.occupant = no_occupant, .scope = scope}};
    cut_events(&scan, bundle.next, pieces);
    for (;;) {
        /* The walk cannot know where the next event starts before it has read this one. */
        __builtin_prefetch(bundle.next + LOOKAHEAD);
        FtraceEvent event;
        WeftProtoField field;
        if (G_LIKELY(weft_usual_event_next(&bundle, &event))) {
            scan_event(bundles, &scan, event);
        } else if (!weft_proto_next(&bundle, &field)) {
            break;
        } else if (field.number == BUNDLE_EVENT) {
            scan_event(bundles, &scan, weft_ftrace_event_split(field.bytes));
        } else if (field.number < BUNDLE_DESCRIPTOR) {
            head[field.number] = field;
        } else if (field.number == BUNDLE_DESCRIPTOR) {
            weft_layouts_describe(bundles->layouts, field.bytes);
        }
        if (scan.piece.count == PIECE_SIZE)
            cut_events(&scan, bundle.next, pieces);
    }
    cut_events(&scan, bundle.next, pieces);
    return weft_proto_left(bundle) == 0;
}

static uint64_t value_at(WeftProto column, uint32_t row)
{
    uint64_t value = 0;
    weft_column_skip(&column, row);
    weft_proto_varint(&column, &value);
    return value;
}

/* Takes a piece off the front of `rest`. Only the numbers that it needs are decoded. */
static Piece take_rows(Bundles *bundles, Piece *rest)
{
    Piece piece = *rest;
    uint64_t values[PIECE_SIZE], details[PIECE_SIZE];
    const bool is_switch = rest->kind == PIECE_SWITCHES;
    uint32_t count = weft_column_read(&rest->columns[COLUMN_TIME], values, PIECE_SIZE);
    const uint32_t time_count = count;
    count = weft_column_skip(&rest->columns[COLUMN_PID], count);
    count = is_switch ? weft_column_read(&rest->columns[COLUMN_DETAIL], details, count)
                      : weft_column_skip(&rest->columns[COLUMN_DETAIL], count);
    weft_column_skip(&rest->columns[COLUMN_PRIORITY], count);
    weft_column_skip(&rest->columns[COLUMN_NAME], count);
    bundles->malformed_count += count < time_count;
    if (count < time_count)
        rest->columns[COLUMN_TIME] = rest->columns[COLUMN_PID] = weft_proto(NULL, 0);

    uint32_t latest = 0;
    for (uint32_t i = 0; i < count; i++) {
        const int64_t time = weft_event_time(rest->base_time += values[i]);
        latest = time >= piece.last ? i : latest;
        count_event(&piece, time);
    }
    if (is_switch) {
        for (uint32_t i = 0; i < count; i++)
            note_state(bundles, details[i]);
        piece.occupant =
            (Occupant){piece.last,
                       weft_piece_task(bundles, &piece, value_at(piece.columns[COLUMN_PID], latest),
                                       value_at(piece.columns[COLUMN_PRIORITY], latest),
                                       value_at(piece.columns[COLUMN_NAME], latest))};
    } else {
        uint64_t flags = 0;
        for (uint32_t i = weft_column_read(&rest->columns[COLUMN_FLAGS], values, count); i-- > 0;)
            flags |= values[i];
        bundles->waking_flags |= (uint8_t)flags;
    }
    return piece;
}

/* `rest` has the columns of all the events of one kind. */
static void add_columns(Bundles *bundles, Piece rest, GArray *pieces)
{
    const bool is_switch = rest.kind == PIECE_SWITCHES;
    for (uint32_t count = PIECE_SIZE;
         count == PIECE_SIZE && weft_proto_left(rest.columns[COLUMN_TIME]) > 0;) {
        const Piece piece = take_rows(bundles, &rest);
        count = piece.count;
        if (count == 0)
            break;
        g_array_append_val(pieces, piece);
        bundles->switch_count += is_switch ? count : 0;
        weft_layouts_learn(bundles->layouts,
                           &(FtraceEvent){.field = is_switch ? FTRACE_SWITCH : FTRACE_WAKING});
    }
    bundles->malformed_count +=
        weft_proto_left(rest.columns[COLUMN_TIME]) + weft_proto_left(rest.columns[COLUMN_PID]) > 0;
}

static void add_compact(Bundles *bundles, WeftProto compact, GArray *pieces)
{
    static const struct {
        PieceKind kind;
        uint8_t fields[COLUMN_COUNT];
    } kinds[] = {
        {PIECE_WAKINGS,
         {COMPACT_WAKING_TIME, COMPACT_WAKING_PID, COMPACT_WAKING_PRIO, COMPACT_WAKING_NAME,
          COMPACT_WAKING_CPU, COMPACT_WAKING_FLAGS}},
        {PIECE_SWITCHES,
         {COMPACT_SWITCH_TIME, COMPACT_SWITCH_PID, COMPACT_SWITCH_PRIO, COMPACT_SWITCH_NAME,
          COMPACT_SWITCH_STATE}},
    };
    WEFT_PROTO_FIELDS(fields, compact, COMPACT_WAKING_FLAGS);
    GArray *names = bundles->names;
    Piece all = {.occupant = no_occupant, .first_name = names->len};
    for (WeftProtoField field; weft_proto_next(&compact, &field);) {
        if (field.number != COMPACT_NAMES)
            continue;
        const size_t row = all.first_name + all.name_count++;
        copy_name(g_array_set_size(names, names->len + 1)->data + row * WEFT_TASK_NAME_SIZE,
                  field.bytes);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        all.kind = kinds[i].kind;
        for (Column column = 0; column < COLUMN_COUNT; column++)
            all.columns[column] = fields[kinds[i].fields[column]].bytes;
        bundles->malformed_count += fields[kinds[i].fields[COLUMN_TIME]].value != 0;
        add_columns(bundles, all, pieces);
    }
}

/* Takes note of the pieces of one bundle, which are those from `first` on. */
static void end_bundle(Bundles *bundles, GArray *pieces, guint first, bool follows_loss)
{
    int64_t time = LAST_EVENT_TIME;
    for (guint i = first; i < pieces->len; i++) {
        time = MIN(time, g_array_index(pieces, Piece, i).first);
        bundles->span.to = MAX(bundles->span.to, g_array_index(pieces, Piece, i).last);
    }
    bundles->span.from = MIN(bundles->span.from, time);
    const Piece loss = {time, time, PIECE_LOSS, 1, .occupant = {time, NO_TASK}};
    if (follows_loss)
        g_array_insert_val(pieces, first, loss);
}

void weft_bundles_add(Bundles *bundles, WeftProto bundle, uint32_t scope, WeftProtoField *head)
{
    weft_proto_gather(weft_proto(NULL, 0), head, BUNDLE_DESCRIPTOR);
    GArray *fresh = g_array_set_size(bundles->fresh_pieces, 0);
    const uint64_t malformed = bundles->malformed_count;
    const bool is_sound = add_events(bundles, bundle, scope, head, fresh);
    bundles->malformed_count += !is_sound;
    add_compact(bundles, head[BUNDLE_COMPACT_SCHED].bytes, fresh);
    if (head[BUNDLE_CPU].value >= WEFT_MAX_CPUS) {
        bundles->has_too_many_cpus = true;
        return;
    }
    const guint number = (guint)head[BUNDLE_CPU].value;
    g_array_set_size(bundles->cpus, MAX(bundles->cpus->len, number + 1));
    CpuPieces *cpu = &g_array_index(bundles->cpus, CpuPieces, number);
    if (!cpu->pieces)
        cpu->pieces = g_array_new(FALSE, FALSE, sizeof(Piece));

    const guint first = cpu->pieces->len;
    g_array_append_vals(cpu->pieces, fresh->data, fresh->len);

    /* A CPU's first bundle follows another if a ring buffer has overwritten that. */
    bundles->tells_of_start |= head[BUNDLE_PREVIOUS_END].number != 0;
    const bool follows_loss = head[BUNDLE_LOST_EVENTS].value || cpu->seen_drops != bundles->drops ||
                              (first == 0 && head[BUNDLE_PREVIOUS_END].value);
    const bool has_events = cpu->pieces->len > first;
    if (has_events)
        end_bundle(bundles, cpu->pieces, first, follows_loss);
    const bool is_loss_due = (follows_loss && !has_events) || head[BUNDLE_ERROR].number ||
                             bundles->malformed_count > malformed;
    cpu->seen_drops = bundles->drops - is_loss_due;
}

bool weft_bundles_lack_wakers(const Bundles *bundles)
{
    /* So many switches on the other CPUs do not happen without one waking there. */
    const uint64_t enough_switches = 100;
    uint64_t counts[2][PIECE_SWITCHES + 1] = {0}; /* on the first CPU, and on the others */
    for (guint cpu = 0; cpu < bundles->cpus->len; cpu++) {
        const GArray *pieces = g_array_index(bundles->cpus, CpuPieces, cpu).pieces;
        for (guint i = 0; pieces && i < pieces->len; i++)
            counts[cpu > 0][g_array_index(pieces, Piece, i).kind] +=
                g_array_index(pieces, Piece, i).count;
    }
    return !bundles->is_from_traced && counts[0][PIECE_WAKINGS] > 0 &&
           counts[1][PIECE_WAKINGS] == 0 && counts[1][PIECE_SWITCHES] >= enough_switches &&
           bundles->waking_flags == 0;
}
