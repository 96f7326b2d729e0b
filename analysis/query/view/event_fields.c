#include "analysis/query/view/event_fields.h"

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

static void print_field(GString *text, const WeftEvent *event, const struct tep_format_field *field)
{
    uint32_t offset = 0;
    uint32_t size = 0;
    if (!locate(event, field, &offset, &size)) {
        g_string_append_c(text, '?');
        return;
    }
    const uint8_t *data = event->data + offset;
    /* libtraceevent takes any array of bytes for a string, addresses included. */
    if (strstr(field->type, "char") && (field->flags & TEP_FIELD_IS_STRING || field->size == 0)) {
        size_t length = strnlen((const char *)data, size);
        length -= length > 0 && data[length - 1] == '\n';
        g_string_append_len(text, (const char *)data, (gssize)length);
    } else if (field->flags & TEP_FIELD_IS_ARRAY || !is_number_size(size)) {
        print_array(text, field, data, size);
    } else {
        print_integer(text, field, data, size);
    }
}

void weft_event_print_fields(const WeftEvent *event, GString *text)
{
    /* The state's bits differ between kernels, so the decoder's reading of them is added. */
    static const char *const leaves[] = {
        [WEFT_LEAVE_PREEMPTED] = " (runnable)",
        [WEFT_LEAVE_SLEEPING] = " (sleeping)",
        [WEFT_LEAVE_UNINTERRUPTIBLE] = " (uninterruptible)",
        [WEFT_LEAVE_IDLE] = " (idle)",
        [WEFT_LEAVE_STOPPED] = " (stopped)",
        [WEFT_LEAVE_DEAD] = " (dead)",
        [WEFT_LEAVE_UNKNOWN] = "",
    };
    if (!event->format) {
        if (event->text.size > 0)
            g_string_append_len(text, event->text.text,
                                (gssize)strnlen(event->text.text, event->text.size));
        return;
    }
    for (const struct tep_format_field *field = event->format->format.fields; field;
         field = field->next) {
        g_string_append(text, field->name);
        print_field(g_string_append_c(text, '='), event, field);
        if (event->sched.kind == WEFT_SCHED_SWITCH && strcmp(field->name, "prev_state") == 0)
            g_string_append(text, leaves[event->sched.leave]);
        if (field->next)
            g_string_append_c(text, ' ');
    }
}
