#include "analysis/import/events/tracepoints.h"

#include "analysis/import/events/event_format.h"
#include "analysis/import/events/futex_call.h"
#include "analysis/import/events/task_states.h"
#include "capture/format/cursor.h"

/* What a field is used for. Most are named after the member of WeftSchedEvent that they fill. */
typedef enum {
    TID,
    FLAGS,
    NAME,
    OTHER_TID,
    OTHER_NAME,
    STATE,
    TARGET_CPU,
    ADDRESS,
    VALUE,
    EXPECTED,
    CALL_NUMBER,
    WORDS, /* an array of longs */
    ROLE_COUNT,
} Role;

typedef struct {
    const char *name;
    WeftSchedKind kind;
    const char *fields[ROLE_COUNT]; /* a leading ? marks one that some kernels lack */
} KnownEvent;

#define KERNEL_STACK "kernel_stack"

/* clang-format off */
#define WAKEUP_FIELDS {[OTHER_TID] = "pid", [OTHER_NAME] = "?comm", [TARGET_CPU] = "?target_cpu"}
#define FUTEX_FIELDS {[ADDRESS] = "uaddr", [VALUE] = "op", [EXPECTED] = "val"}

static const KnownEvent known_events[] = {
    {"sched_switch", WEFT_SCHED_SWITCH,
     {[TID] = "prev_pid", [NAME] = "?prev_comm", [STATE] = "prev_state",
      [OTHER_TID] = "next_pid", [OTHER_NAME] = "?next_comm"}},
    {"sched_waking", WEFT_SCHED_WAKING, WAKEUP_FIELDS},
    {"sched_wakeup", WEFT_SCHED_WAKEUP, WAKEUP_FIELDS},
    {"sched_wakeup_new", WEFT_SCHED_WAKEUP_NEW, WAKEUP_FIELDS},
    {"sched_process_fork", WEFT_SCHED_FORK,
     {[TID] = "parent_pid", [NAME] = "?parent_comm",
      [OTHER_TID] = "child_pid", [OTHER_NAME] = "?child_comm"}},
    {"task_newtask", WEFT_SCHED_NEW_TASK,
     {[OTHER_TID] = "pid", [OTHER_NAME] = "?comm", [VALUE] = "clone_flags"}},
    {"sched_process_exec", WEFT_SCHED_EXEC, {[TID] = "pid", [OTHER_TID] = "old_pid"}},
    {"sched_process_exit", WEFT_SCHED_EXIT, {[TID] = "pid", [NAME] = "?comm"}},
    {"task_rename", WEFT_SCHED_RENAME, {[OTHER_TID] = "?pid", [OTHER_NAME] = "newcomm"}},
    {"sched_migrate_task", WEFT_SCHED_MIGRATE,
     {[OTHER_TID] = "pid", [OTHER_NAME] = "?comm", [TARGET_CPU] = "dest_cpu"}},
    {"sys_enter_futex", WEFT_SCHED_FUTEX_ENTER, FUTEX_FIELDS},
    {"sys_enter_futex_time32", WEFT_SCHED_FUTEX_ENTER, FUTEX_FIELDS},
    {"sys_exit_futex", WEFT_SCHED_FUTEX_EXIT, {[VALUE] = "ret"}},
    {"sys_exit_futex_time32", WEFT_SCHED_FUTEX_EXIT, {[VALUE] = "ret"}},
    {"sys_enter", WEFT_SCHED_FUTEX_ENTER, {[CALL_NUMBER] = "id", [WORDS] = "args"}},
    {"sys_exit", WEFT_SCHED_FUTEX_EXIT, {[CALL_NUMBER] = "id", [VALUE] = "ret"}},
    {"hrtimer_expire_entry", WEFT_SCHED_TIMER_ENTER, {0}},
    {"timer_expire_entry", WEFT_SCHED_TIMER_ENTER, {0}},
    {"irq_handler_entry", WEFT_SCHED_IRQ_ENTER, {[OTHER_NAME] = "?name"}},
    {"softirq_entry", WEFT_SCHED_SOFTIRQ_ENTER, {[VALUE] = "vec"}},
    {"hrtimer_expire_exit", WEFT_SCHED_HANDLER_EXIT, {0}},
    {"timer_expire_exit", WEFT_SCHED_HANDLER_EXIT, {0}},
    {"irq_handler_exit", WEFT_SCHED_HANDLER_EXIT, {0}},
    {"softirq_exit", WEFT_SCHED_HANDLER_EXIT, {0}},
    {KERNEL_STACK, WEFT_SCHED_NONE, {[VALUE] = "?size", [WORDS] = "caller"}},
    {"print", WEFT_SCHED_NONE, {[WORDS] = "buf"}},
};
/* clang-format on */

typedef struct {
    uint32_t offset;
    uint32_t size; /* 0 if the event has no such field */
    uint32_t flags;
} Field;

/* Where one format keeps each thing. */
typedef struct {
    WeftSchedKind kind;
    WeftDecoded result;
    uint32_t size; /* that an event needs */
    Field fields[ROLE_COUNT];
} Plan;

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

static bool plan_field(Plan *plan, Role role, const struct tep_format_field *field)
{
    if (!field)
        return false;
    uint32_t size = (uint32_t)field->size;
    bool is_word = size == 1 || size == 2 || size == 4 || size == 8;
    bool is_text = role == NAME || role == OTHER_NAME;
    if (is_text ? (field->flags & TEP_FIELD_IS_DYNAMIC) && size != 4 : role != WORDS && !is_word)
        return false;
    /* An array of longs reaches to the end of the event, whatever its format says. */
    if (role == WORDS)
        size = 1;
    plan->fields[role] = (Field){(uint32_t)field->offset, size, (uint32_t)field->flags};
    if (role == ADDRESS)
        plan->fields[role].flags &= ~(uint32_t)TEP_FIELD_IS_SIGNED;
    plan->size = MAX(plan->size, (uint32_t)field->offset + (role == WORDS ? 0 : size));
    return true;
}

static const Plan *make_plan(WeftTracepoints *tracepoints, WeftEventFormat *format,
                             const KnownEvent *known)
{
    struct tep_event *event = weft_event_format_parse(format, tracepoints->tep);
    Plan plan = {0};
    if (!event || !plan_field(&plan, TID, tep_find_common_field(event, "common_pid")))
        return NULL;
    plan_field(&plan, FLAGS, tep_find_common_field(event, "common_flags"));

    for (Role role = 0; known && role < ROLE_COUNT; role++) {
        const char *name = known->fields[role];
        bool is_optional = name && name[0] == '?';
        if (name && !plan_field(&plan, role, tep_find_field(event, name + is_optional)) &&
            !is_optional)
            return NULL;
    }
    plan.kind = known ? known->kind : WEFT_SCHED_NONE;
    if (known && g_str_equal(known->name, KERNEL_STACK))
        plan.result = WEFT_DECODED_KERNEL_STACK;
    if (plan.kind == WEFT_SCHED_SWITCH)
        weft_state_bits_init(&tracepoints->state_bits, format->text);

    Plan *copy = g_memdup2(&plan, sizeof plan);
    g_ptr_array_add(tracepoints->plans, copy);
    return copy;
}

static const KnownEvent *find_known_event(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_events); i++)
        if (g_str_equal(known_events[i].name, name))
            return &known_events[i];
    return NULL;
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

    const KnownEvent *known = find_known_event(format->name);
    if (!known && !tracepoints->common_plan)
        tracepoints->common_plan = make_plan(tracepoints, format, NULL);
    entry->format = format;
    entry->plan = known ? make_plan(tracepoints, format, known) : tracepoints->common_plan;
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
        event->address = weft_cursor_word(&arguments, tracepoints->long_size);
        event->value = (int64_t)weft_cursor_word(&arguments, tracepoints->long_size);
        event->expected = (uint32_t)weft_cursor_word(&arguments, tracepoints->long_size);
        is_futex = !arguments.failed && weft_is_futex_call(number, event->address);
    }
    if (!is_futex)
        event->kind = WEFT_SCHED_NONE;
}

static inline WeftContext read_context(const Field *field, const uint8_t *data)
{
    return field->size ? weft_context_from_flags(data[field->offset]) : WEFT_CONTEXT_UNKNOWN;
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
        return WEFT_DECODED_MALFORMED;

    const Field *fields = plan->fields;
    event->kind = plan->kind;
    event->tid = (int32_t)read_number(&fields[TID], data);
    event->context = read_context(&fields[FLAGS], data);
    if (plan->kind == WEFT_SCHED_NONE) {
        const uint32_t text = fields[WORDS].offset;
        if (fields[WORDS].size > 0 && plan->result == WEFT_DECODED_EVENT)
            event->other_name = (WeftName){(const char *)data + text, size - text};
        return plan->result;
    }

    event->name = read_name(&fields[NAME], data, size);
    event->other_name = read_name(&fields[OTHER_NAME], data, size);
    event->other_tid = (int32_t)read_number(&fields[OTHER_TID], data);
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
        if (plan->kind == WEFT_SCHED_RENAME && fields[OTHER_TID].size == 0)
            event->other_tid = event->tid;
    }
    return WEFT_DECODED_EVENT;
}

static bool is_task_name(const Field *field)
{
    return field->size == WEFT_TASK_NAME_SIZE && !(field->flags & TEP_FIELD_IS_DYNAMIC);
}

static WeftBriefLayout brief_layout(const Plan *plan)
{
    const WeftBriefLayout none = {.size = UINT32_MAX};
    if (!plan)
        return none;
    const Field *fields = plan->fields;
    const bool is_switch = plan->kind == WEFT_SCHED_SWITCH;
    const bool is_wakeup = plan->kind == WEFT_SCHED_WAKING || plan->kind == WEFT_SCHED_WAKEUP;
    const bool has_own_fields = is_switch ? is_task_name(&fields[NAME]) && fields[STATE].size >= 4
                                          : is_wakeup && fields[TARGET_CPU].size == 4;
    if (!has_own_fields || fields[FLAGS].size == 0 || fields[TID].size != 4 ||
        fields[OTHER_TID].size != 4 || !is_task_name(&fields[OTHER_NAME]))
        return none;
    return (WeftBriefLayout){
        .size = plan->size,
        .flags = fields[FLAGS].offset,
        .tid = fields[TID].offset,
        .name = fields[NAME].offset,
        .other_tid = fields[OTHER_TID].offset,
        .other_name = fields[OTHER_NAME].offset,
        .state = fields[STATE].offset,
        .state_mask = is_switch ? UINT32_MAX : 0,
        .target_cpu = fields[TARGET_CPU].offset,

        .kind = plan->kind,
    };
}

void weft_brief_layouts_init(WeftBriefLayouts *layouts, const WeftTracepoints *tracepoints)
{
    /* What a shifted state means depends on the task's name too. */
    layouts->count = tracepoints->has_shifted_states ? 0 : tracepoints->entries->len;
    layouts->by_id = g_new(WeftBriefLayout, layouts->count);
    for (uint32_t id = 0; id < layouts->count; id++)
        layouts->by_id[id] = brief_layout(g_array_index(tracepoints->entries, Entry, id).plan);
    layouts->leaves = g_malloc(WEFT_BRIEF_STATE_COUNT);
    for (uint32_t state = 0; state < WEFT_BRIEF_STATE_COUNT; state++)
        layouts->leaves[state] = (uint8_t)weft_state_leave(
            weft_state_from_bits(&tracepoints->state_bits, state), false, (WeftName){"", 0});
}

void weft_brief_layouts_deinit(WeftBriefLayouts *layouts)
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
