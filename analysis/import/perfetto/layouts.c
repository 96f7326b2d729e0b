#include "analysis/import/perfetto/layouts.h"

#include "analysis/import/perfetto/known_events.h"

#include <inttypes.h>

enum {
    MAX_LAYOUTS = 4096,
    MAX_FIELDS = 32, /* of one event; those with higher numbers are left out */
    MAX_NAME_SIZE = 64,
    DIRECT_FIELDS = 1024, /* of FtraceEvent, whose layouts are found without hashing */
    CALL_ARGUMENTS = 6,
};

/* protobuf's own DescriptorProto and FieldDescriptorProto. */
enum {
    PROTO_NAME = 1,
    PROTO_FIELD = 2,
    PROTO_NUMBER = 3,
    PROTO_TYPE = 5,
    PROTO_TYPE_INT64 = 3,
    PROTO_TYPE_INT32 = 5,
    PROTO_TYPE_STRING = 9,
};

typedef struct {
    char letter;
    uint8_t size;
    bool is_signed;
    const char *before_name;
    const char *after_name;
    const char *conversion;
} Type;

static const Type types[] = {
    {'i', 4, true, "int", "", "%d"},
    {'p', 4, true, "int", "", "%d"}, /* an id that is the event's own task's unless it is given */
    {'u', 4, false, "unsigned int", "", "%u"},
    {'I', 8, true, "long", "", "%ld"},
    {'U', 8, false, "unsigned long", "", "%lu"},
    {'a', 8 * CALL_ARGUMENTS, false, "unsigned long", "[6]", NULL},
    {'c', WEFT_TASK_NAME_SIZE, false, "char", "[16]", "%s"},
    {'s', 4, false, "__data_loc char[]", "", "%s"},
    {'k', 4, false, "__data_loc char[]", "", "%s"}, /* the id of a kernel symbol, as its name */
    {'b', 0, false, "char", "[]", "%s"},            /* text that takes the rest of the record */
};

typedef struct {
    const Type *type; /* NULL if the message has no field with this number */
    uint32_t offset;
    char letter; /* the type's */
    char *name;
} Slot;

struct Layout {
    uint16_t type;
    uint32_t field;
    const char *system;
    char *name;
    uint32_t size; /* without the strings */
    uint32_t own_pid_offset;
    bool is_described;          /* by the file */
    Slot slots[MAX_FIELDS + 1]; /* by number; for a generic event, by position from 1 */
};

struct Layouts {
    GPtrArray *all;
    const Layout *direct[DIRECT_FIELDS];
    GHashTable *by_field;
    GHashTable *by_name; /* of generic events */
};

static void layout_destroy(void *data)
{
    Layout *layout = data;
    for (size_t i = 0; i <= MAX_FIELDS; i++)
        g_free(layout->slots[i].name);
    g_free(layout->name);
    g_free(layout);
}

Layouts *weft_layouts_create(void)
{
    Layouts *layouts = g_new0(Layouts, 1);
    layouts->all = g_ptr_array_new_with_free_func(layout_destroy);
    layouts->by_field = g_hash_table_new(NULL, NULL);
    layouts->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return layouts;
}

void weft_layouts_destroy(Layouts *layouts)
{
    g_hash_table_unref(layouts->by_field);
    g_hash_table_unref(layouts->by_name);
    g_ptr_array_unref(layouts->all);
    g_free(layouts);
}

/* A name from the file goes into a format's text, where it must not pass for anything else. */
static char *identifier(WeftProto bytes, char name[MAX_NAME_SIZE])
{
    const size_t size = MIN(weft_proto_left(bytes), MAX_NAME_SIZE - 1);
    for (size_t i = 0; i < size; i++)
        name[i] = g_ascii_isalnum(bytes.next[i]) ? (char)bytes.next[i] : '_';
    name[size] = '\0';
    if (!g_ascii_isalpha(*name) && *name != '_')
        g_strlcpy(name, "unnamed", MAX_NAME_SIZE);
    return name;
}

static Layout *add_layout(Layouts *layouts, uint32_t field, const char *system, const char *name)
{
    Layout *layout = g_new(Layout, 1);
    *layout = (Layout){(uint16_t)(layouts->all->len + 1), field, system, g_strdup(name),
                       .size = sizeof(RecordHead)};
    g_ptr_array_add(layouts->all, layout);
    if (field == FTRACE_GENERIC)
        g_hash_table_insert(layouts->by_name, layout->name, layout);
    else if (field < DIRECT_FIELDS)
        layouts->direct[field] = layout;
    else
        g_hash_table_insert(layouts->by_field, GUINT_TO_POINTER(field), layout);
    return layout;
}

static void add_slot(Layout *layout, uint64_t number, char letter, const char *name)
{
    if (number > MAX_FIELDS || layout->slots[number].type)
        return;
    const Type *type = types;
    while (type->letter != letter)
        type++;
    const uint32_t alignment = type->size % 8 == 0 && letter != 'c' ? 8 : 4;
    const uint32_t offset = (layout->size + alignment - 1) / alignment * alignment;
    layout->slots[number] = (Slot){type, offset, letter, g_strdup(name)};
    layout->size = offset + type->size;
    if (letter == 'p')
        layout->own_pid_offset = offset;
}

static void learn_known(Layouts *layouts, const KnownEvent *known)
{
    Layout *layout = add_layout(layouts, known->field, known->system, known->name);
    g_auto(GStrv) words = g_strsplit(known->fields, " ", -1);
    for (uint32_t i = 0; words[i]; i++)
        if (*words[i] != '-')
            add_slot(layout, i + 1, *words[i], words[i] + 2);
}

/* Such an event carries its name and those of its fields. */
static void learn_generic(Layouts *layouts, WeftProto message)
{
    char name[MAX_NAME_SIZE];
    WEFT_PROTO_FIELDS(head, message, GENERIC_NAME);
    Layout *layout =
        add_layout(layouts, FTRACE_GENERIC, "other", identifier(head[GENERIC_NAME].bytes, name));
    uint32_t position = 0;
    for (WeftProtoField field; weft_proto_next(&message, &field);) {
        if (field.number != GENERIC_FIELD)
            continue;
        WEFT_PROTO_FIELDS(parts, field.bytes, GENERIC_UNSIGNED);
        const char *letter = parts[GENERIC_SIGNED].number     ? "I"
                             : parts[GENERIC_UNSIGNED].number ? "U"
                                                              : "s";
        add_slot(layout, ++position, *letter, identifier(parts[GENERIC_NAME].bytes, name));
    }
}

/* Of any other, only the numbers are known. */
static void learn_unknown(Layouts *layouts, const FtraceEvent *event)
{
    char name[MAX_NAME_SIZE];
    g_snprintf(name, sizeof name, "perfetto_event_%" PRIu32, event->field);
    Layout *layout = add_layout(layouts, event->field, "other", name);
    WeftProto message = event->message;
    for (WeftProtoField field; weft_proto_next(&message, &field);) {
        g_snprintf(name, sizeof name, "field_%" PRIu32, field.number);
        add_slot(layout, field.number, field.type == WEFT_WIRE_BYTES ? 's' : 'I', name);
    }
}

void weft_layouts_describe(Layouts *layouts, WeftProto descriptor)
{
    WEFT_PROTO_FIELDS(fields, descriptor, DESCRIPTOR_MESSAGE);
    const FtraceEvent event = {.field = (uint32_t)fields[DESCRIPTOR_FIELD].value};
    /* It replaces the layout that events before it have been given. */
    const Layout *earlier = event.field < DIRECT_FIELDS ? NULL : weft_layouts_find(layouts, &event);
    if (event.field < DIRECT_FIELDS || layouts->all->len >= MAX_LAYOUTS ||
        (earlier && earlier->is_described))
        return;
    char name[MAX_NAME_SIZE];
    WeftProto message = fields[DESCRIPTOR_MESSAGE].bytes;
    WEFT_PROTO_FIELDS(head, message, PROTO_NAME);
    Layout *layout =
        add_layout(layouts, event.field, "other", identifier(head[PROTO_NAME].bytes, name));
    layout->is_described = true;
    for (WeftProtoField field; weft_proto_next(&message, &field);) {
        if (field.number != PROTO_FIELD)
            continue;
        WEFT_PROTO_FIELDS(parts, field.bytes, PROTO_TYPE);
        const uint64_t type = parts[PROTO_TYPE].value;
        const char *letter = type == PROTO_TYPE_STRING                              ? "s"
                             : type == PROTO_TYPE_INT64 || type == PROTO_TYPE_INT32 ? "I"
                                                                                    : "U";
        add_slot(layout, parts[PROTO_NUMBER].value, *letter,
                 identifier(parts[PROTO_NAME].bytes, name));
    }
}

const Layout *weft_layouts_find(const Layouts *layouts, const FtraceEvent *event)
{
    if (event->field >= DIRECT_FIELDS)
        return g_hash_table_lookup(layouts->by_field, GUINT_TO_POINTER(event->field));
    if (event->field != FTRACE_GENERIC)
        return layouts->direct[event->field];
    char name[MAX_NAME_SIZE];
    WEFT_PROTO_FIELDS(head, event->message, GENERIC_NAME);
    return g_hash_table_lookup(layouts->by_name, identifier(head[GENERIC_NAME].bytes, name));
}

bool weft_layouts_learn(Layouts *layouts, const FtraceEvent *event)
{
    if (G_LIKELY(weft_layouts_find(layouts, event)))
        return true;
    const KnownEvent *known = weft_perfetto_known_event(event->field);
    if (known)
        learn_known(layouts, known);
    else if (event->field == 0 || layouts->all->len >= MAX_LAYOUTS)
        return false;
    else if (event->field == FTRACE_GENERIC)
        learn_generic(layouts, event->message);
    else
        learn_unknown(layouts, event);
    return true;
}

uint16_t weft_layout_type(const Layout *layout)
{
    return layout->type;
}

static char *format_text(const Layout *layout, bool has_flags)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "name: %s\nID: %u\nformat:\n"
                    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                    "\tfield:unsigned char common_%s;\toffset:2;\tsize:1;\tsigned:0;\n"
                    "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
                    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
                    layout->name, layout->type, has_flags ? "flags" : "padding");
    g_autoptr(GString) pattern = g_string_new(NULL);
    g_autoptr(GString) arguments = g_string_new(NULL);
    for (const Slot *slot = layout->slots; slot <= &layout->slots[MAX_FIELDS]; slot++) {
        const Type *type = slot->type;
        if (!type)
            continue;
        g_string_append_printf(text, "\tfield:%s %s%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n",
                               type->before_name, slot->name, type->after_name, slot->offset,
                               type->size, type->is_signed);
        if (!type->conversion)
            continue;
        const bool is_located = type->letter == 's' || type->letter == 'k';
        g_string_append_printf(pattern, "%s%s=%s", pattern->len ? " " : "", slot->name,
                               type->conversion);
        g_string_append_printf(arguments, is_located ? ", __get_str(%s)" : ", REC->%s", slot->name);
    }
    g_string_append_printf(text, "\nprint fmt: \"%s\"%s\n", pattern->str, arguments->str);
    return g_string_free(text, FALSE);
}

void weft_layouts_register(const Layouts *layouts, bool has_flags, WeftTracepoints *tracepoints)
{
    /* Perfetto keeps the flags of sched_waking alone. Beside that, sched_wakeup names no waker. */
    const uint32_t telling = layouts->direct[FTRACE_WAKING] ? FTRACE_WAKING : FTRACE_WAKEUP;
    for (guint i = 0; i < layouts->all->len; i++) {
        const Layout *layout = layouts->all->pdata[i];
        g_autofree char *text = format_text(layout, has_flags || layout->field != telling);
        weft_tracepoints_add(tracepoints, layout->system, text, strlen(text));
    }
}

typedef struct {
    uint8_t *record;
    uint32_t size;
    const WeftRowSet *interned;
    uint32_t scope;
    uint32_t argument_count;
} Encoder;

static void append_string(Encoder *encoder, const Slot *slot, WeftProto text)
{
    if (encoder->size == MAX_RECORD_SIZE)
        return;
    const uint32_t size = (uint32_t)MIN(weft_proto_left(text), MAX_RECORD_SIZE - encoder->size - 1);
    *(char *)mempcpy(encoder->record + encoder->size, text.next, size) = '\0';
    weft_store(encoder->record + slot->offset, (size + 1) << 16 | encoder->size, slot->type->size);
    encoder->size += size + 1;
}

static void append_symbol(Encoder *encoder, const Slot *slot, uint64_t id)
{
    char address[24];
    WeftProto name =
        weft_interned_string(encoder->interned, encoder->scope, INTERNED_KERNEL_SYMBOL, id);
    if (weft_proto_left(name) == 0 && id > UINT32_MAX)
        name = weft_proto(address, (size_t)g_snprintf(address, sizeof address, "0x%" PRIx64, id));
    append_string(encoder, slot, name);
}

static void store_arguments(Encoder *encoder, const Slot *slot, WeftProtoField field)
{
    for (bool has_one = field.type != WEFT_WIRE_BYTES;
         encoder->argument_count < CALL_ARGUMENTS &&
         (has_one || weft_proto_varint(&field.bytes, &field.value));
         has_one = false)
        weft_store(encoder->record + slot->offset + (size_t)8 * encoder->argument_count++,
                   field.value, 8);
}

static void store_unusual(Encoder *encoder, const Slot *slot, WeftProtoField field)
{
    if (slot->letter == 'k')
        append_symbol(encoder, slot, field.value);
    else if (slot->letter == 'a')
        store_arguments(encoder, slot, field);
    else
        append_string(encoder, slot, field.bytes);
}

/* Two copies of a fixed size, which may overlap, take a fraction of the time of a call. */
static inline void store_task_name(uint8_t *place, WeftProto name)
{
    const size_t size = MIN(weft_proto_left(name), WEFT_TASK_NAME_SIZE - 1);
    if (size >= 8) {
        memcpy(place, name.next, 8);
        memcpy(place + size - 8, name.next + size - 8, 8);
    } else {
        memcpy(place, name.next, size);
    }
}

__attribute__((always_inline)) static inline void store(Encoder *encoder, const Slot *slot,
                                                        const WeftProtoField *field)
{
    uint8_t *place = encoder->record + slot->offset;
    const char letter = slot->letter;
    if (letter == 'i' || letter == 'u' || letter == 'p')
        weft_store(place, field->value, 4);
    else if (letter == 'c')
        store_task_name(place, field->bytes);
    else if (letter == 'I' || letter == 'U')
        weft_store(place, field->value, 8);
    else if (letter)
        store_unusual(encoder, slot, *field);
}

static void store_generic(Encoder *encoder, const Layout *layout, WeftProto message)
{
    const Slot *slot = layout->slots;
    for (WeftProtoField field, part; weft_proto_next(&message, &field);) {
        if (field.number != GENERIC_FIELD || slot == &layout->slots[MAX_FIELDS])
            continue;
        for (slot++; weft_proto_next(&field.bytes, &part);)
            if (part.number != GENERIC_NAME)
                store(encoder, slot, &part);
    }
}

uint32_t weft_layout_encode(const Layout *layout, const FtraceEvent *event,
                            const WeftRowSet *interned, uint32_t scope, uint8_t *record)
{
    Encoder encoder = {record, layout->size, interned, scope, 0};
    memset(record, 0, sizeof(SwitchRecord));
    if (layout->size > sizeof(SwitchRecord))
        memset(record, 0, layout->size);
    memcpy(record, &(RecordHead){layout->type, event->flags, 0, event->pid}, sizeof(RecordHead));
    if (layout->own_pid_offset)
        weft_store(record + layout->own_pid_offset, (uint32_t)event->pid, 4);

    WeftProto message = event->message;
    if (layout->field == FTRACE_GENERIC)
        store_generic(&encoder, layout, message);
    else
        for (WeftProtoField field; weft_proto_next(&message, &field);)
            if (field.number <= MAX_FIELDS)
                store(&encoder, &layout->slots[field.number], &field);
    return encoder.size;
}
