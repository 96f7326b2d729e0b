#include "analysis/import/events/system_text.h"

#include "analysis/import/machine/series/system_events.h"
#include "analysis/import/text/scan.h"

/* Decimal, or hex after 0x. */
static bool scan_number(WeftScan *scan, uint64_t *number)
{
    const char *start = scan->next;
    if (weft_scan_literal(scan, "0x"))
        return weft_scan_hex(scan, number);
    const bool is_negative = weft_scan_literal(scan, "-");
    /* A sector may be all ones, which has more digits than weft_scan_decimal() takes. */
    for (*number = 0; scan->next < scan->end && weft_is_digit(*scan->next); scan->next++)
        *number = *number * 10 + (uint64_t)(*scan->next - '0');
    *number = is_negative ? -*number : *number;
    return scan->next > start + is_negative;
}

static bool scan_text(WeftScan *scan, const char *rest_of_pattern, WeftName *text)
{
    const size_t size = strcspn(rest_of_pattern, "%*");
    const char *end =
        size > 0 ? memmem(scan->next, weft_scan_left(scan), rest_of_pattern, size) : scan->end;
    if (!end)
        return false;
    *text = weft_scan_rest(&(WeftScan){scan->next, end});
    scan->next = end;
    return true;
}

static bool scan_field(WeftScan *scan, const char *directive, WeftSchedEvent *event)
{
    uint64_t group = 0;
    uint64_t minor = 0;
    switch (*directive) {
    case 'k':
        return scan_number(scan, &event->address);
    case 'K':
        return weft_scan_hex(scan, &event->address);
    case 'v':
        return scan_number(scan, (uint64_t *)&event->value);
    case 'n':
        return scan_text(scan, directive + 1, &event->other_name);
    case 'd':
        return scan_text(scan, directive + 1, &event->name);
    default:
        if (!scan_number(scan, &group) ||
            (*directive == 'M' && !(weft_scan_literal(scan, ",") && scan_number(scan, &minor))))
            return false;
        event->expected = (uint32_t)(*directive == 'M' ? group << WEFT_MINOR_BITS | minor : group);
        return true;
    }
}

static bool match_pattern(WeftScan scan, const char *pattern, WeftSchedEvent *event)
{
    WeftName skipped;
    for (; *pattern; pattern++) {
        const bool fits = *pattern == '%'   ? scan_field(&scan, ++pattern, event)
                          : *pattern == '*' ? scan_text(&scan, pattern + 1, &skipped)
                                            : scan.next < scan.end && *scan.next++ == *pattern;
        if (!fits)
            return false;
    }
    return true;
}

/* Finds `field=` at the start of a word, and reads what follows as `directive` says. */
static bool match_named(WeftScan text, const char *field, const char *directive,
                        WeftSchedEvent *event)
{
    if (!field)
        return true;
    const bool is_optional = *field == '?';
    for (; weft_scan_left(&text) > 0; weft_scan_blanks(&text)) {
        const WeftName word = weft_scan_word(&text);
        WeftScan scan = weft_scan(word.text, word.size);
        weft_scan_suffix(&scan, ",");
        if (weft_scan_literal(&scan, field + is_optional) && weft_scan_literal(&scan, "="))
            return scan_field(&scan, directive, event) || is_optional;
    }
    return is_optional;
}

void weft_system_text_parse(WeftName name, WeftName fields, WeftSchedEvent *event)
{
    const uint16_t number = weft_system_event_find(name);
    if (number == 0)
        return;
    const WeftSystemEvent *row = weft_system_event(number);
    WeftScan text = weft_scan(fields.text, fields.size);
    weft_scan_blanks(&text);
    WeftSchedEvent read = *event;
    if (!row->pattern || !match_pattern(text, row->pattern, &read)) {
        read = *event;
        if (!match_named(text, row->fields.key, "k", &read) ||
            !match_named(text, row->fields.group, "g", &read) ||
            !match_named(text, row->fields.value, "v", &read) ||
            !match_named(text, row->fields.name, "n", &read) ||
            !match_named(text, row->fields.device, "d", &read))
            return;
    }
    *event = read;
    event->system = number;
}
