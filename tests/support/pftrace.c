#include "tests/support/pftrace.h"

#include "format/protobuf/wire.h"

#include <event-parse.h>
#include <zlib.h>
#include <zstd.h>

static uint64_t parse_number(const char **text)
{
    char *end;
    const uint64_t number = g_ascii_strtoull(*text, &end, 0);
    g_assert_true(end != *text);
    *text = end + strspn(end, " ");
    return number;
}

GBytes *pftrace_from_text(const char *text)
{
    GByteArray *out = g_byte_array_new();
    guint open[16];
    size_t depth = 0;
    while (*(text += strspn(text, " ")) || depth > 0) {
        if (!*text || strchr("}\n", *text)) {
            g_assert_true(*text == '}' ? depth > 1 : depth == 1);
            weft_proto_close(out, open[--depth]);
            text += *text != '\0';
            continue;
        }
        if (depth == 0)
            open[depth++] = weft_proto_open(out, 1);
        const uint32_t field = (uint32_t)parse_number(&text);
        const char mark = *text++;
        if (mark == '{') {
            g_assert_cmpuint(depth, <, G_N_ELEMENTS(open));
            open[depth++] = weft_proto_open(out, field);
        } else if (mark == '[') {
            const guint start = weft_proto_open(out, field);
            while (*text != ']')
                weft_proto_put_varint(out, parse_number(&text));
            weft_proto_close(out, start);
            text++;
        } else if (*text == '\'') {
            const size_t size = strcspn(++text, "'");
            weft_proto_put_bytes(out, field, text, size);
            text += size + 1;
        } else {
            weft_proto_put_number(out, field, parse_number(&text));
        }
    }
    return g_byte_array_free_to_bytes(out);
}

typedef struct {
    GByteArray *events;
    GByteArray *late;
    GByteArray *columns[13];
    GHashTable *names;
    int64_t last_times[2]; /* of a waking, and of a switch */
    uint32_t count;
    bool is_after_loss;
} Bundle;

typedef struct {
    const WeftTrace *trace;
    PftraceForm form;
    uint32_t bundle_size;
    GByteArray *out;
    Bundle *bundles;
    guint next_loss;
    GArray *losses; /* by their ends */
} Converter;

static void put_bundle(Converter *converter, uint32_t cpu, bool has_events, bool has_columns)
{
    GByteArray *out = converter->out;
    Bundle *bundle = &converter->bundles[cpu];
    const guint packet = weft_proto_open(out, 1);
    weft_proto_put_number(out, 10, 2);
    const guint start = weft_proto_open(out, 1);
    weft_proto_put_number(out, 1, cpu);
    if (bundle->is_after_loss)
        weft_proto_put_number(out, 3, 1);
    if (has_events) {
        g_byte_array_append(out, bundle->events->data, bundle->events->len);
        g_byte_array_append(out, bundle->late->data, bundle->late->len);
    }
    if (has_columns) {
        const guint compact = weft_proto_open(out, 4);
        for (uint32_t field = 1; field < G_N_ELEMENTS(bundle->columns); field++) {
            const GByteArray *column = bundle->columns[field];
            if (field == 5)
                g_byte_array_append(out, column->data, column->len);
            else if (column->len > 0)
                weft_proto_put_bytes(out, field, column->data, column->len);
        }
        weft_proto_close(out, compact);
    }
    weft_proto_close(out, start);
    weft_proto_close(out, packet);
}

static void flush(Converter *converter, uint32_t cpu, bool is_last)
{
    Bundle *bundle = &converter->bundles[cpu];
    const bool is_split = converter->form == PFTRACE_SPLIT && !bundle->is_after_loss;
    if (bundle->count > 0 && is_split)
        put_bundle(converter, cpu, false, true);
    if (bundle->count > 0)
        put_bundle(converter, cpu, true, !is_split);

    g_clear_pointer(&bundle->events, g_byte_array_unref);
    g_clear_pointer(&bundle->late, g_byte_array_unref);
    g_clear_pointer(&bundle->names, g_hash_table_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(bundle->columns); i++)
        g_clear_pointer(&bundle->columns[i], g_byte_array_unref);
    if (is_last)
        return;
    *bundle = (Bundle){g_byte_array_new(), g_byte_array_new(),
                       .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(bundle->columns); i++)
        bundle->columns[i] = g_byte_array_new();
}

static uint64_t state_of(const WeftSchedEvent *event)
{
    static const uint64_t states[] = {0, 0x1, 0x2, 0x80, 0x4, 0x10, 0};
    return states[event->leave];
}

static uint64_t flags_of(const WeftSchedEvent *event)
{
    return event->context == WEFT_CONTEXT_HARDIRQ   ? 0x09
           : event->context == WEFT_CONTEXT_SOFTIRQ ? 0x11
                                                    : 0x01;
}

static void add_compact(Bundle *bundle, const WeftSchedEvent *event)
{
    char *name = g_strndup(event->other_name.text, event->other_name.size);
    if (!g_hash_table_contains(bundle->names, name)) {
        weft_proto_put_string(bundle->columns[5], 5, name);
        g_hash_table_insert(bundle->names, g_strdup(name),
                            GUINT_TO_POINTER(g_hash_table_size(bundle->names)));
    }
    const uint64_t index = GPOINTER_TO_UINT(g_hash_table_lookup(bundle->names, name));
    g_free(name);
    const bool is_switch = event->kind == WEFT_SCHED_SWITCH;
    const uint64_t delta = (uint64_t)(event->time - bundle->last_times[is_switch]);
    const uint64_t tid = (uint64_t)event->other_tid;
    const uint64_t priority = (uint64_t)weft_level_to_kernel(event->other_level);
    const uint64_t values[] = {0,        delta, state_of(event), tid, priority,
                               0,        index, delta,           tid, event->target_cpu,
                               priority, index, flags_of(event)};
    for (size_t field = is_switch ? 1 : 7; field < (is_switch ? 7 : 13); field++)
        if (field != 5)
            weft_proto_put_varint(bundle->columns[field], values[field]);
    bundle->last_times[is_switch] = event->time;
}

/* A name, an id and a priority, in fields from `first` on. */
static void put_task(GByteArray *out, uint32_t first, WeftName name, int32_t tid, WeftLevel level)
{
    weft_proto_put_bytes(out, first, name.text, name.size ? strnlen(name.text, name.size) : 0);
    weft_proto_put_number(out, first + 1, (uint64_t)tid);
    if (level != WEFT_LEVEL_UNKNOWN)
        weft_proto_put_number(out, first + 2, (uint64_t)weft_level_to_kernel(level));
}

/* Only its numbers. */
static void put_generic(GByteArray *out, const WeftEvent *event)
{
    weft_proto_put_string(out, 1, event->name);
    for (struct tep_format_field *field = event->format->format.fields; field;
         field = field->next) {
        unsigned long long value;
        if (field->flags & TEP_FIELD_IS_ARRAY || tep_read_number_field(field, event->data, &value))
            continue;
        const guint start = weft_proto_open(out, 2);
        weft_proto_put_string(out, 1, field->name);
        weft_proto_put_number(out, field->flags & TEP_FIELD_IS_SIGNED ? 4 : 5, value);
        weft_proto_close(out, start);
    }
}

static void add_message(GByteArray *out, const WeftEvent *event)
{
    static const uint32_t fields[WEFT_SCHED_TASK_OUT + 1] = {
        [WEFT_SCHED_SWITCH] = 4,       [WEFT_SCHED_WAKING] = 20, [WEFT_SCHED_WAKEUP] = 17,
        [WEFT_SCHED_WAKEUP_NEW] = 114, [WEFT_SCHED_FORK] = 239,  [WEFT_SCHED_EXIT] = 238};
    const WeftSchedEvent *sched = &event->sched;
    const guint start = weft_proto_open(out, 2);
    weft_proto_put_number(out, 1, (uint64_t)sched->time);
    weft_proto_put_number(out, 2, (uint64_t)sched->tid);
    if (sched->kind == WEFT_SCHED_WAKING)
        weft_proto_put_number(out, 5, flags_of(sched));
    const guint inner = weft_proto_open(out, fields[sched->kind] ? fields[sched->kind] : 327);
    if (!fields[sched->kind]) {
        put_generic(out, event);
    } else if (sched->kind == WEFT_SCHED_SWITCH) {
        put_task(out, 1, sched->name, sched->tid, sched->level);
        weft_proto_put_number(out, 4, state_of(sched));
        put_task(out, 5, sched->other_name, sched->other_tid, sched->other_level);
    } else if (sched->kind == WEFT_SCHED_FORK || sched->kind == WEFT_SCHED_EXIT) {
        put_task(out, 1, sched->name, sched->tid, WEFT_LEVEL_UNKNOWN);
        if (sched->kind == WEFT_SCHED_FORK)
            put_task(out, 3, sched->other_name, sched->other_tid, WEFT_LEVEL_UNKNOWN);
    } else {
        put_task(out, 1, sched->other_name, sched->other_tid, sched->other_level);
        weft_proto_put_number(out, 5, sched->target_cpu);
    }
    weft_proto_close(out, inner);
    weft_proto_close(out, start);
}

static bool convert(const WeftEvent *event, void *data)
{
    Converter *converter = data;
    const WeftSchedEvent *sched = &event->sched;
    for (const GArray *losses = converter->losses; converter->next_loss < losses->len;
         converter->next_loss++) {
        const WeftLossRecord *loss = &g_array_index(losses, WeftLossRecord, converter->next_loss);
        if (loss->end > sched->time)
            break;
        flush(converter, loss->cpu, false);
        converter->bundles[loss->cpu].is_after_loss = true;
    }
    if (!event->format || g_str_equal(event->name, "kernel_stack"))
        return true;
    Bundle *bundle = &converter->bundles[sched->cpu];
    const bool is_waking = sched->kind == WEFT_SCHED_WAKING;
    if ((converter->form == PFTRACE_COMPACT || converter->form == PFTRACE_SPLIT) &&
        (is_waking || sched->kind == WEFT_SCHED_SWITCH))
        add_compact(bundle, sched);
    else
        add_message(converter->form == PFTRACE_UNORDERED && is_waking ? bundle->late
                                                                      : bundle->events,
                    event);
    if (++bundle->count == converter->bundle_size && converter->form != PFTRACE_SPLIT)
        flush(converter, sched->cpu, false);
    return true;
}

static int compare_ends(gconstpointer left, gconstpointer right)
{
    const WeftLossRecord *a = left, *b = right;
    return (a->end > b->end) - (a->end < b->end);
}

GBytes *pftrace_from_events(const WeftTrace *trace, PftraceForm form, uint32_t bundle_size)
{
    g_autofree Bundle *bundles = g_new0(Bundle, trace->cpu_count);
    g_autoptr(GArray) losses = g_array_copy(trace->losses);
    g_array_sort(losses, compare_ends);
    Converter converter = {trace, form, bundle_size, g_byte_array_new(), bundles, 0, losses};
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        flush(&converter, cpu, false);
    trace->events->read(trace->events, 0, convert, &converter);
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        flush(&converter, cpu, true);
    return g_byte_array_free_to_bytes(converter.out);
}

static void put_compressed(GByteArray *out, const uint8_t *data, size_t size, bool is_zstd)
{
    uLongf packed_size = MAX(compressBound(size), ZSTD_compressBound(size));
    g_autofree uint8_t *packed = g_malloc(packed_size);
    if (is_zstd)
        packed_size = ZSTD_compress(packed, packed_size, data, size, 1);
    else
        g_assert_cmpint(compress(packed, &packed_size, data, size), ==, Z_OK);
    const guint packet = weft_proto_open(out, 1);
    weft_proto_put_bytes(out, is_zstd ? 133 : 50, packed, packed_size);
    weft_proto_close(out, packet);
}

GBytes *pftrace_compress(GBytes *trace, bool is_zstd, size_t size)
{
    GByteArray *out = g_byte_array_new();
    WeftProto rest = weft_proto(g_bytes_get_data(trace, NULL), g_bytes_get_size(trace));
    const uint8_t *first = rest.next;
    for (WeftProtoField packet; weft_proto_next(&rest, &packet);) {
        if ((size_t)(rest.next - first) >= size || rest.next == rest.end) {
            put_compressed(out, first, (size_t)(rest.next - first), is_zstd);
            first = rest.next;
        }
    }
    return g_byte_array_free_to_bytes(out);
}
