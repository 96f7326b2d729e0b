#include "analysis/query/view/event_fields.h"

#include "analysis/classify/names.h"

#include <event-parse.h>
#include <string.h>

#define MOST_ELEMENTS 32U

/* A filter prints millions of numbers, and printf would be most of its time. */
static void print_number(GString *text, uint64_t number, unsigned base)
{
    char digits[24];
    char *first = digits + sizeof digits;
    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    g_string_append_len(text, first, digits + sizeof digits - first);
}

static bool is_number_size(uint32_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

static void print_integer(GString *text, const struct tep_format_field *field, const uint8_t *data,
                          uint32_t size)
{
    uint64_t aligned = 0;
    memcpy(&aligned, data, size);
    uint64_t number = tep_read_number(field->event->tep, &aligned, (int)size);
    const uint64_t sign = UINT64_C(1) << (size * 8 - 1);
    const bool is_signed = field->flags & TEP_FIELD_IS_SIGNED;
    if (field->flags & TEP_FIELD_IS_POINTER ||
        (field->flags & TEP_FIELD_IS_LONG && !is_signed && number > UINT32_MAX)) {
        print_number(g_string_append(text, "0x"), number, 16);
        return;
    }
    if (is_signed && number & sign) {
        g_string_append_c(text, '-');
        number = sign - (number ^ sign);
    }
    print_number(text, number, 10);
}

static void print_array(GString *text, const struct tep_format_field *field, const uint8_t *data,
                        uint32_t size)
{
    const uint32_t step = is_number_size(field->elementsize) ? field->elementsize : 1;
    g_string_append_c(text, '[');
    for (uint32_t i = 0; i < MIN(size / step, MOST_ELEMENTS); i++)
        print_integer(g_string_append(text, i > 0 ? "," : ""), field, data + i * step, step);
    g_string_append(text, size / step > MOST_ELEMENTS ? ",…]" : "]");
}

/* Finds a field's bytes. One of size 0 takes the rest of the event. */
static bool locate(const WeftEvent *event, const struct tep_format_field *field, uint32_t *offset,
                   uint32_t *size)
{
    *offset = (uint32_t)field->offset;
    *size = (uint32_t)field->size;
    if (*offset > event->size || *size > event->size - *offset)
        return false;
    if (!(field->flags & TEP_FIELD_IS_DYNAMIC) || *size != sizeof(uint32_t)) {
        *size = *size > 0 ? *size : event->size - *offset;
        return true;
    }
    uint32_t raw = 0;
    memcpy(&raw, event->data + *offset, sizeof raw);
    const uint32_t place = (uint32_t)tep_read_number(field->event->tep, &raw, sizeof raw);
    *offset = (place & 0xffff) + (field->flags & TEP_FIELD_IS_RELATIVE ? *offset + *size : 0);
    *size = place >> 16;
    return *offset <= event->size && *size <= event->size - *offset;
}

/* libtraceevent takes any array of bytes for a string, addresses included. */
static bool is_string(const struct tep_format_field *field)
{
    return (field->flags & TEP_FIELD_IS_STRING || field->size == 0) && strstr(field->type, "char");
}

static void print_field(GString *text, const WeftEvent *event, const struct tep_format_field *field)
{
    uint32_t offset = 0;
    uint32_t size = 0;
    if (!locate(event, field, &offset, &size)) {
        g_string_append_c(text, '?');
        return;
    }
    const uint8_t *data = event->data + offset;
    if (is_string(field)) {
        size_t length = strnlen((const char *)data, size);
        length -= length > 0 && data[length - 1] == '\n';
        g_string_append_len(text, (const char *)data, (gssize)length);
    } else if (field->flags & TEP_FIELD_IS_ARRAY || !is_number_size(size)) {
        print_array(text, field, data, size);
    } else {
        print_integer(text, field, data, size);
    }
}

/* What is left of an event's text. */
typedef struct {
    const char *next;
    const char *end;
} Words;

static Words words_of(const WeftEvent *event)
{
    const char *text = event->text.size > 0 ? event->text.text : "";
    return (Words){text, text + strnlen(text, event->text.size)};
}

static WeftName take_word(Words *words)
{
    const char *start = words->next;
    const char *space = memchr(start, ' ', (size_t)(words->end - start));
    words->next = space ? space + 1 : words->end;
    return (WeftName){start, (uint32_t)((space ? space : words->end) - start)};
}

/* A value may hold spaces, as a task's name does, so it ends before the next word with a "=" or a
 * note in brackets. A field may itself be in square brackets, as in "vec=9 [action=RCU]". */
static bool take_field(Words *words, WeftName *name, WeftName *value)
{
    const char *sign = NULL;
    do {
        if (words->next == words->end)
            return false;
        *name = take_word(words);
        sign = memchr(name->text, '=', name->size);
    } while (!sign || sign == name->text);
    const char *end = name->text + name->size;
    for (Words rest = *words; rest.next < rest.end && *rest.next != '('; *words = rest) {
        const WeftName word = take_word(&rest);
        if (memchr(word.text, '=', word.size))
            break;
        end = word.size > 0 ? word.text + word.size : end;
    }
    const bool is_bracketed = name->text[0] == '[' && end[-1] == ']';
    *value = (WeftName){sign + 1, (uint32_t)(end - is_bracketed - sign - 1)};
    *name = (WeftName){name->text + is_bracketed, (uint32_t)(sign - name->text - is_bracketed)};
    return true;
}

static void visit_text(const WeftEvent *event, WeftFieldVisitor *visit, void *data)
{
    Words words = words_of(event);
    for (WeftName name, value; take_field(&words, &name, &value);) {
        g_autofree char *name_text = g_strndup(name.text, name.size);
        g_autofree char *value_text = g_strndup(value.text, value.size);
        visit(&(WeftEventField){name_text, value_text,
                                .is_string = g_str_has_suffix(name_text, "comm")},
              data);
    }
}

void weft_event_visit_fields(const WeftEvent *event, WeftFieldVisitor *visit, void *data)
{
    if (!event->format) {
        visit_text(event, visit, data);
        return;
    }
    g_autoptr(GString) value = g_string_new(NULL);
    for (const struct tep_format_field *field = event->format->format.fields; field;
         field = field->next) {
        print_field(g_string_truncate(value, 0), event, field);
        const bool is_text = is_string(field);
        visit(&(WeftEventField){field->name, value->str, is_text, !is_text && value->str[0] == '['},
              data);
    }
}

bool weft_event_print_field(const WeftEvent *event, const char *name, GString *text)
{
    if (event->format) {
        const struct tep_format_field *field = tep_find_field(event->format, name);
        if (field)
            print_field(text, event, field);
        return field != NULL;
    }
    Words words = words_of(event);
    for (WeftName found, value; take_field(&words, &found, &value);) {
        if (found.size == strlen(name) && memcmp(found.text, name, found.size) == 0) {
            g_string_append_len(text, value.text, value.size);
            return true;
        }
    }
    return false;
}

/* The fields that the kernel itself prints as symbols. */
static bool is_code_address(const struct tep_format_field *field)
{
    static const char *const names[] = {"function", "func",      "fn",   "call_site",
                                        "callsite", "caller",    "site", "callback",
                                        "ip",       "parent_ip", NULL};
    return field->flags & (TEP_FIELD_IS_POINTER | TEP_FIELD_IS_LONG) &&
           g_strv_contains(names, field->name);
}

/* The state's bits differ between kernels, so the decoder's reading of them is given. */
static const char *const leaves[] = {
    [WEFT_LEAVE_PREEMPTED] = "runnable",
    [WEFT_LEAVE_SLEEPING] = "sleeping",
    [WEFT_LEAVE_UNINTERRUPTIBLE] = "uninterruptible",
    [WEFT_LEAVE_IDLE] = "idle",
    [WEFT_LEAVE_STOPPED] = "stopped",
    [WEFT_LEAVE_DEAD] = "dead",
    [WEFT_LEAVE_UNKNOWN] = NULL,
};

/* What a number means, or NULL. `value` is as it was printed. */
static const char *explain(const WeftEvent *event, WeftKernelNames *names,
                           const struct tep_format_field *field, const char *value)
{
    if (event->sched.kind == WEFT_SCHED_SWITCH)
        return g_str_equal(field->name, "prev_state") ? leaves[event->sched.leave] : NULL;
    if (!g_ascii_isdigit(*value))
        return NULL;
    if (g_str_equal(field->name, "vec") && g_str_has_prefix(event->format->name, "softirq_"))
        return weft_softirq_name(g_ascii_strtoull(value, NULL, 0));
    if (g_str_equal(event->format->name, "cpu_idle") && g_str_equal(field->name, "state"))
        return g_ascii_strtoull(value, NULL, 0) == UINT32_MAX ? "awake" : NULL;
    const uint64_t address = names && is_code_address(field) ? g_ascii_strtoull(value, NULL, 0) : 0;
    return address ? names->find(names, address) : NULL;
}

void weft_event_print_fields(const WeftEvent *event, WeftKernelNames *names, GString *text)
{
    if (!event->format) {
        const Words words = words_of(event);
        g_string_append_len(text, words.next, words.end - words.next);
        return;
    }
    for (const struct tep_format_field *field = event->format->format.fields; field;
         field = field->next) {
        g_string_append(text, field->name);
        const size_t start = g_string_append_c(text, '=')->len;
        print_field(text, event, field);
        const char *meaning = explain(event, names, field, text->str + start);
        if (meaning)
            g_string_append_c(g_string_append(g_string_append(text, " ("), meaning), ')');
        if (field->next)
            g_string_append_c(text, ' ');
    }
}

/* `side` is "prev" or "next". */
static bool print_party(const WeftEvent *event, const char *side, GString *text)
{
    static const char *const parts[][2] = {{"comm", ":"}, {"pid", " ["}, {"prio", "]"}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *name = g_strconcat(side, "_", parts[i][0], NULL);
        if (!weft_event_print_field(event, name, text))
            return false;
        g_string_append(text, parts[i][1]);
    }
    return true;
}

void weft_event_print_brief(const WeftEvent *event, WeftKernelNames *names, GString *text)
{
    const size_t start = text->len;
    const char *leave = event->sched.kind == WEFT_SCHED_SWITCH ? leaves[event->sched.leave] : NULL;
    /* Perfetto's compact form does not say whom a CPU's first switch is from. */
    if (event->sched.kind == WEFT_SCHED_SWITCH && event->sched.tid < 0)
        g_string_append(text, "(not known) → ");
    else if (leave && print_party(event, "prev", text))
        g_string_append_printf(text, " %s → ", leave);
    if (g_str_has_suffix(text->str + start, "→ ") && print_party(event, "next", text))
        return;
    weft_event_print_fields(event, names, g_string_truncate(text, start));
}
