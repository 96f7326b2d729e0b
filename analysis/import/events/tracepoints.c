#include "analysis/import/events/tracepoints.h"

#include "analysis/import/events/event_format.h"
#include "analysis/import/events/futex_call.h"
#include "analysis/import/events/plan.h"
#include "analysis/import/events/task_states.h"
#include "format/cursor.h"

typedef struct {
    WeftEventFormat *format;
    const Plan *plan;
} Entry;

struct WeftTracepoints {
    struct tep_handle *tep;
    uint32_t long_size;
    GArray *entries;         /* Entry, by id */
    GPtrArray *plans;        /* Plan */
    const Plan *common_plan; /* for every event that is not known: all share their first fields */
    /* GCC would build a constant with `rep stos`, which costs more than all the decoding. */
    WeftSchedEvent blank;
    WeftStateBits state_bits;
    bool has_shifted_states;
};

static void entry_clear(void *entry)
{
    g_clear_pointer(&((Entry *)entry)->format, weft_event_format_destroy);
}

WeftTracepoints *weft_tracepoints_create(uint32_t long_size)
{
    g_assert(long_size == 4 || long_size == 8);
    WeftTracepoints *tracepoints = g_new(WeftTracepoints, 1);
    *tracepoints = (WeftTracepoints){
        .tep = tep_alloc(),
        .long_size = long_size,
        .blank = {.cpu = WEFT_NO_CPU, .target_cpu = WEFT_NO_CPU, .tid = -1},
        .entries = g_array_new(false, true, sizeof(Entry)),
        .plans = g_ptr_array_new_with_free_func(g_free),
    };
    g_assert(tracepoints->tep);
    tep_set_long_size(tracepoints->tep, (int)long_size);
    tep_set_file_bigendian(tracepoints->tep, TEP_LITTLE_ENDIAN);
    g_array_set_clear_func(tracepoints->entries, entry_clear);
    return tracepoints;
}

void weft_tracepoints_destroy(WeftTracepoints *tracepoints)
{
    if (!tracepoints)
        return;
    tep_free(tracepoints->tep);
    g_array_unref(tracepoints->entries);
    g_ptr_array_unref(tracepoints->plans);
    g_free(tracepoints);
}

static const Plan *make_plan(WeftTracepoints *tracepoints, WeftEventFormat *format)
{
    Plan plan;
    if (!weft_plan_init(&plan, format->name, weft_event_format_parse(format, tracepoints->tep)))
        return NULL;
    if (plan.kind == WEFT_SCHED_SWITCH)
        weft_state_bits_init(&tracepoints->state_bits, format->text);
    Plan *copy = g_memdup2(&plan, sizeof plan);
    g_ptr_array_add(tracepoints->plans, copy);
    return copy;
}

bool weft_tracepoints_add(WeftTracepoints *tracepoints, const char *system, const char *text,
                          size_t size)
{
    WeftEventFormat *format = weft_event_format_create(system, text, size);
    if (!format)
        return false;
    if (format->id >= tracepoints->entries->len)
        g_array_set_size(tracepoints->entries, format->id + 1U);
    Entry *entry = &g_array_index(tracepoints->entries, Entry, format->id);
    if (entry->format) {
        bool is_repeat = g_str_equal(entry->format->name, format->name);
        weft_event_format_destroy(format);
        return is_repeat;
    }

    const bool is_known = weft_plan_knows(format->name);
    if (!is_known && !tracepoints->common_plan)
        tracepoints->common_plan = make_plan(tracepoints, format);
    entry->format = format;
    entry->plan = is_known ? make_plan(tracepoints, format) : tracepoints->common_plan;
    return entry->plan;
}

void weft_tracepoints_unshift_states(WeftTracepoints *tracepoints)
{
    tracepoints->has_shifted_states = true;
}

static inline const Entry *find_entry(const WeftTracepoints *tracepoints, const uint8_t *data,
                                      uint32_t size)
{
    if (size < 2 || weft_load_u16(data) >= tracepoints->entries->len)
        return NULL;
    const Entry *entry = &g_array_index(tracepoints->entries, Entry, weft_load_u16(data));
    return entry->format ? entry : NULL;
}

static inline int64_t read_number(const Field *field, const uint8_t *data)
{
    const uint8_t *bytes = data + field->offset;
    bool is_signed = field->flags & TEP_FIELD_IS_SIGNED;
    if (G_LIKELY(field->size == 4))
        return is_signed ? (int32_t)weft_load_u32(bytes) : (int64_t)weft_load_u32(bytes);
    if (field->size == 8)
        return (int64_t)weft_load_u64(bytes);
    if (field->size == 2)
        return is_signed ? (int16_t)weft_load_u16(bytes) : (int64_t)weft_load_u16(bytes);
    return field->size == 1 ? *bytes : 0;
}

static inline WeftLevel read_level(const Field *field, const uint8_t *data)
{
    return field->size ? weft_level_from_kernel(read_number(field, data)) : WEFT_LEVEL_UNKNOWN;
}

static inline WeftName read_name(const Field *field, const uint8_t *data, uint32_t size)
{
    if (G_LIKELY(!(field->flags & TEP_FIELD_IS_DYNAMIC)))
        return (WeftName){(const char *)data + field->offset, field->size};
    uint32_t location = weft_load_u32(data + field->offset);
    uint32_t offset = location & 0xffff;
    if (field->flags & TEP_FIELD_IS_RELATIVE)
        offset += field->offset + field->size;
    if (offset > size)
        return (WeftName){"", 0};
    return (WeftName){(const char *)data + offset, MIN(location >> 16, size - offset)};
}

static WeftCursor read_words(const Plan *plan, const uint8_t *data, uint32_t size)
{
    WeftCursor words = weft_cursor(data, size);
    weft_cursor_seek(&words, plan->fields[WORDS].offset);
    return words;
}

static void decode_raw_call(const WeftTracepoints *tracepoints, const Plan *plan,
                            const uint8_t *data, uint32_t size, WeftSchedEvent *event)
{
    int64_t number = read_number(&plan->fields[CALL_NUMBER], data);
    bool is_futex = weft_may_be_futex_call(number);
    if (is_futex && event->kind == WEFT_SCHED_FUTEX_ENTER) {
        WeftCursor arguments = read_words(plan, data, size);
        uint64_t words[WEFT_FUTEX_CALL_WORDS] = {0};
        const size_t count = WEFT_FUTEX_CALL_WORDS - (weft_is_futex2_call(number) ? 0 : 1);
        for (size_t i = 0; i < count; i++)
            words[i] = weft_cursor_word(&arguments, tracepoints->long_size);
        is_futex = !arguments.failed && weft_read_futex_call(number, words, event);
    }
    if (!is_futex)
        event->kind = WEFT_SCHED_NONE;
}

static inline WeftContext read_context(const Field *field, const uint8_t *data)
{
    return field->size ? weft_context_from_flags(data[field->offset]) : WEFT_CONTEXT_UNKNOWN;
}

/* Without a format for any of them, wakeups are as if not recorded; only a stray one is a loss. */
static bool is_of_schedule(const Entry *entry)
{
    return g_str_equal(entry->format->name, "sched_switch") ||
           (entry->plan && g_str_has_prefix(entry->format->name, "sched_wak"));
}

WeftDecoded weft_tracepoints_decode(const WeftTracepoints *tracepoints, const uint8_t *data,
                                    uint32_t size, WeftSchedEvent *event)
{
    *event = tracepoints->blank;
    const Entry *entry = find_entry(tracepoints, data, size);
    if (G_UNLIKELY(!entry))
        return WEFT_DECODED_NO_FORMAT;
    const Plan *plan = entry->plan;
    if (G_UNLIKELY(!plan || size < plan->size))
        return is_of_schedule(entry) ? WEFT_DECODED_MALFORMED : WEFT_DECODED_NO_FORMAT;

    const Field *fields = plan->fields;
    event->kind = plan->kind;
    event->tid = (int32_t)read_number(&fields[TID], data);
    event->context = read_context(&fields[FLAGS], data);
    event->system = plan->system;
    if (plan->kind == WEFT_SCHED_NONE && !plan->system) {
        const uint32_t text = fields[WORDS].offset;
        if (fields[WORDS].size > 0 && plan->result == WEFT_DECODED_EVENT)
            event->other_name = (WeftName){(const char *)data + text, size - text};
        return plan->result;
    }

    event->name = read_name(&fields[NAME], data, size);
    event->other_name = read_name(&fields[OTHER_NAME], data, size);
    event->other_tid = (int32_t)read_number(&fields[OTHER_TID], data);
    event->level = read_level(&fields[LEVEL], data);
    event->other_level = read_level(&fields[OTHER_LEVEL], data);
    if (plan->kind == WEFT_SCHED_SWITCH) {
        uint64_t state = (uint64_t)read_number(&fields[STATE], data);
        event->leave = weft_state_leave(weft_state_from_bits(&tracepoints->state_bits, state),
                                        tracepoints->has_shifted_states, event->name);
    } else if (fields[TARGET_CPU].size > 0) {
        event->target_cpu = (uint32_t)read_number(&fields[TARGET_CPU], data);
    } else {
        event->address = (uint64_t)read_number(&fields[ADDRESS], data);
        event->value = read_number(&fields[VALUE], data);
        event->expected = (uint32_t)read_number(&fields[EXPECTED], data);
        if (fields[CALL_NUMBER].size > 0)
            decode_raw_call(tracepoints, plan, data, size, event);
        if (plan->futex2)
            weft_translate_futex2(plan->futex2, event);
        if (plan->kind == WEFT_SCHED_RENAME && fields[OTHER_TID].size == 0)
            event->other_tid = event->tid;
    }
    return WEFT_DECODED_EVENT;
}

void weft_compact_layouts_init(WeftCompactLayouts *layouts, const WeftTracepoints *tracepoints)
{
    /* What a shifted state means depends on the task's name too. */
    layouts->count = tracepoints->has_shifted_states ? 0 : tracepoints->entries->len;
    layouts->by_id = g_new(WeftCompactLayout, layouts->count);
    for (uint32_t id = 0; id < layouts->count; id++)
        layouts->by_id[id] =
            weft_plan_compact_layout(g_array_index(tracepoints->entries, Entry, id).plan);
    layouts->leaves = g_malloc(WEFT_COMPACT_STATE_COUNT);
    for (uint32_t state = 0; state < WEFT_COMPACT_STATE_COUNT; state++)
        layouts->leaves[state] = (uint8_t)weft_state_leave(
            weft_state_from_bits(&tracepoints->state_bits, state), false, (WeftName){"", 0});
}

void weft_compact_layouts_deinit(WeftCompactLayouts *layouts)
{
    g_free(layouts->by_id);
    g_free(layouts->leaves);
}

size_t weft_tracepoints_read_stack(const WeftTracepoints *tracepoints, const uint8_t *data,
                                   uint32_t size, uint64_t *addresses, size_t capacity)
{
    const Plan *plan = find_entry(tracepoints, data, size)->plan;
    g_assert(plan->result == WEFT_DECODED_KERNEL_STACK);
    int64_t depth = read_number(&plan->fields[VALUE], data);
    if (depth > 0)
        capacity = MIN(capacity, (size_t)depth);

    /* Older kernels end the list with a word of all ones. */
    const uint64_t end_mark = UINT64_MAX >> (64 - 8 * tracepoints->long_size);
    WeftCursor words = read_words(plan, data, size);
    size_t count = 0;
    while (count < capacity) {
        uint64_t address = weft_cursor_word(&words, tracepoints->long_size);
        if (address == 0 || address == end_mark)
            break;
        addresses[count++] = address;
    }
    return count;
}

void weft_tracepoints_describe(const WeftTracepoints *tracepoints, const uint8_t *data,
                               uint32_t size, WeftEvent *event)
{
    const Entry *entry = find_entry(tracepoints, data, size);
    WeftEventFormat *format = entry ? entry->format : NULL;
    event->system = format ? format->system : "";
    event->name = format ? format->name : "unknown";
    event->format = format ? weft_event_format_parse(format, tracepoints->tep) : NULL;
    if (event->format && size < format->size)
        event->format = NULL;
    event->data = data;
    event->size = size;
}

const char *weft_tracepoints_format_text(const WeftTracepoints *tracepoints,
                                         const struct tep_event *format)
{
    return g_array_index(tracepoints->entries, Entry, format->id).format->text;
}
