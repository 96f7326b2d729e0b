/* Steps through text that is not NUL-terminated: line by line, and within a line. */
#pragma once

#include "analysis/model/sched_event.h"

#include <glib.h>
#include <string.h>

/* What is left to read. A function that returns false leaves it as it was. */
typedef struct {
    const char *next;
    const char *end;
} WeftScan;

static inline WeftScan weft_scan(const void *text, size_t size)
{
    return (WeftScan){text, (const char *)text + size};
}

static inline size_t weft_scan_left(const WeftScan *scan)
{
    return (size_t)(scan->end - scan->next);
}

static inline WeftName weft_scan_rest(const WeftScan *scan)
{
    return (WeftName){scan->next, (uint32_t)MIN(weft_scan_left(scan), UINT32_MAX)};
}

static inline bool weft_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool weft_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Bytes: how far ahead of a line the text is asked for, and how much of it. */
#define WEFT_SCAN_AHEAD 2048
#define WEFT_SCAN_USUAL_LINE 192

/* The next line, without its ending and the blanks before that. */
static inline bool weft_scan_line(WeftScan *text, WeftScan *line)
{
    if (text->next == text->end)
        return false;
    /* The processor's own prefetching starts afresh at every page of a large file. */
    if (weft_scan_left(text) > WEFT_SCAN_AHEAD + WEFT_SCAN_USUAL_LINE) {
        for (size_t offset = 0; offset < WEFT_SCAN_USUAL_LINE; offset += 64)
            __builtin_prefetch(text->next + WEFT_SCAN_AHEAD + offset);
    }
    const char *newline = memchr(text->next, '\n', weft_scan_left(text));
    *line = (WeftScan){text->next, newline ? newline : text->end};
    text->next = newline ? newline + 1 : text->end;
    while (line->end > line->next && (weft_is_blank(line->end[-1]) || line->end[-1] == '\r'))
        line->end--;
    return true;
}

/* Returns whether there were any. */
static inline bool weft_scan_blanks(WeftScan *scan)
{
    const char *start = scan->next;
    while (scan->next < scan->end && weft_is_blank(*scan->next))
        scan->next++;
    return scan->next > start;
}

static inline bool weft_scan_literal(WeftScan *scan, const char *literal)
{
    size_t size = strlen(literal);
    if (weft_scan_left(scan) < size || memcmp(scan->next, literal, size) != 0)
        return false;
    scan->next += size;
    return true;
}

/* Steps to just after the first `literal`. */
static inline bool weft_scan_past(WeftScan *scan, const char *literal)
{
    const char *found = memmem(scan->next, weft_scan_left(scan), literal, strlen(literal));
    if (found)
        scan->next = found + strlen(literal);
    return found;
}

/* Takes `literal` off the end. */
static inline bool weft_scan_suffix(WeftScan *scan, const char *literal)
{
    size_t size = strlen(literal);
    if (weft_scan_left(scan) < size || memcmp(scan->end - size, literal, size) != 0)
        return false;
    scan->end -= size;
    return true;
}

/* Everything up to the next blank. */
static inline WeftName weft_scan_word(WeftScan *scan)
{
    WeftScan word = {scan->next, scan->next};
    while (word.end < scan->end && !weft_is_blank(*word.end))
        word.end++;
    scan->next = word.end;
    return weft_scan_rest(&word);
}

/* At most 19 digits, which cannot overflow. */
static inline bool weft_scan_decimal(WeftScan *scan, uint64_t *value)
{
    const char *next = scan->next;
    uint64_t number = 0;
    for (; next < scan->end && weft_is_digit(*next); next++)
        number = number * 10 + (uint64_t)(*next - '0');
    if (next == scan->next || next - scan->next > 19)
        return false;
    scan->next = next;
    *value = number;
    return true;
}

/* With or without 0x. */
static inline bool weft_scan_hex(WeftScan *scan, uint64_t *value)
{
    WeftScan digits = *scan;
    weft_scan_literal(&digits, "0x");
    const char *next = digits.next;
    uint64_t number = 0;
    for (; next < scan->end && g_ascii_isxdigit(*next); next++)
        number = number << 4 | (uint64_t)(*next <= '9' ? *next - '0' : (*next | 0x20) - 'a' + 10);
    if (next == digits.next || next - digits.next > 16)
        return false;
    scan->next = next;
    *value = number;
    return true;
}

/* A thread id, a CPU or the like: decimal, and at most INT32_MAX. */
static inline bool weft_scan_id(WeftScan *scan, int32_t *id)
{
    WeftScan ahead = *scan;
    uint64_t value;
    if (!weft_scan_decimal(&ahead, &value) || value > INT32_MAX)
        return false;
    *scan = ahead;
    *id = (int32_t)value;
    return true;
}

static inline bool weft_name_is(WeftName name, const char *text)
{
    return name.size == strlen(text) && memcmp(name.text, text, name.size) == 0;
}
