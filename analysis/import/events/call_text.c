#include "analysis/import/events/call_text.h"

#include "analysis/import/events/futex_call.h"

#include <linux/futex.h>

/* The hexadecimal value after `key`, and after any of `=`, `: ` and `0x`. */
static bool find_hex(WeftScan scan, const char *key, uint64_t *value)
{
    if (!weft_scan_past(&scan, key))
        return false;
    return (weft_scan_literal(&scan, "=") || weft_scan_literal(&scan, ": ")) &&
           weft_scan_hex(&scan, value);
}

/* `FUTEX_WAIT|FUTEX_PRIVATE_FLAG` */
static bool scan_futex_operation(WeftScan scan, uint64_t *operation)
{
    static const struct {
        const char *name;
        uint32_t value;
    } names[] = {
        {"WAIT", FUTEX_WAIT},
        {"WAKE", FUTEX_WAKE},
        {"PRIVATE_FLAG", FUTEX_PRIVATE_FLAG},
        {"WAIT_BITSET", FUTEX_WAIT_BITSET},
        {"WAKE_BITSET", FUTEX_WAKE_BITSET},
        {"CLOCK_REALTIME", FUTEX_CLOCK_REALTIME},
        {"FD", FUTEX_FD},
        {"REQUEUE", FUTEX_REQUEUE},
        {"CMP_REQUEUE", FUTEX_CMP_REQUEUE},
        {"WAKE_OP", FUTEX_WAKE_OP},
        {"LOCK_PI", FUTEX_LOCK_PI},
        {"LOCK_PI2", FUTEX_LOCK_PI2},
        {"UNLOCK_PI", FUTEX_UNLOCK_PI},
        {"TRYLOCK_PI", FUTEX_TRYLOCK_PI},
        {"WAIT_REQUEUE_PI", FUTEX_WAIT_REQUEUE_PI},
        {"CMP_REQUEUE_PI", FUTEX_CMP_REQUEUE_PI},
    };
    *operation = 0;
    do {
        if (!weft_scan_literal(&scan, "FUTEX_"))
            return false;
        WeftName name = {scan.next, 0};
        for (; scan.next < scan.end && (g_ascii_isalnum(*scan.next) || *scan.next == '_');
             scan.next++)
            name.size++;
        size_t i = 0;
        while (i < G_N_ELEMENTS(names) && !weft_name_is(name, names[i].name))
            i++;
        if (i == G_N_ELEMENTS(names))
            return false;
        *operation |= names[i].value;
    } while (weft_scan_literal(&scan, "|"));
    return true;
}

/* Newer kernels print the small arguments of a call in decimal, and mark the others with 0x. */
static bool find_argument(WeftScan scan, const char *key, bool is_bare_hex, uint64_t *value)
{
    if (!weft_scan_past(&scan, key) ||
        !(weft_scan_literal(&scan, "=") || weft_scan_literal(&scan, ": ")))
        return false;
    if (is_bare_hex || weft_scan_literal(&scan, "0x"))
        return weft_scan_hex(&scan, value);
    return weft_scan_decimal(&scan, value) || scan_futex_operation(scan, value);
}

bool weft_parse_futex_enter(Parser *parser)
{
    WeftScan scan = parser->scan;
    WeftSchedEvent *event = parser->event;
    WeftScan probe = scan;
    bool is_bare_hex = weft_scan_literal(&probe, "uaddr: ") && !weft_scan_literal(&probe, "0x");
    uint64_t operation;
    uint64_t expected = 0;
    WeftScan named = scan;
    bool has_operation = find_argument(scan, "op", is_bare_hex, &operation) ||
                         (weft_scan_past(&named, ", ") && scan_futex_operation(named, &operation));
    if (!has_operation || !find_hex(scan, "uaddr", &event->address))
        return false;
    find_argument(scan, "val", is_bare_hex, &expected);
    event->value = (int64_t)operation;
    event->expected = (uint32_t)expected;
    return true;
}

/* `count` names the argument that stands for futex(2)'s `val`. */
static bool parse_futex2(Parser *parser, WeftFutex2 call, const char *count)
{
    WeftScan probe = parser->scan;
    const bool is_bare_hex =
        weft_scan_literal(&probe, "uaddr: ") && !weft_scan_literal(&probe, "0x");
    uint64_t flags = 0;
    uint64_t expected = 0;
    if (count && !(find_hex(parser->scan, "uaddr", &parser->event->address) &&
                   find_argument(parser->scan, count, is_bare_hex, &expected) &&
                   find_argument(parser->scan, "flags", is_bare_hex, &flags)))
        return false;
    parser->event->value = (int64_t)flags;
    parser->event->expected = (uint32_t)expected;
    weft_translate_futex2(call, parser->event);
    return true;
}

bool weft_parse_futex_wait(Parser *parser)
{
    return parse_futex2(parser, WEFT_FUTEX2_WAIT, "val");
}

bool weft_parse_futex_wake(Parser *parser)
{
    return parse_futex2(parser, WEFT_FUTEX2_WAKE, "nr");
}

bool weft_parse_futex_waitv(Parser *parser)
{
    return parse_futex2(parser, WEFT_FUTEX2_WAITV, NULL);
}

bool weft_parse_futex_requeue(Parser *parser)
{
    return parse_futex2(parser, WEFT_FUTEX2_REQUEUE, NULL);
}

/* A 32-bit kernel's errors are 32 bits wide. */
static int64_t call_result(uint64_t result)
{
    return result >> 32 == 0 ? (int32_t)result : (int64_t)result;
}

bool weft_parse_futex_exit(Parser *parser)
{
    uint64_t result;
    weft_scan_past(&parser->scan, "ret=");
    if (!weft_scan_hex(&parser->scan, &result))
        return false;
    parser->event->value = call_result(result);
    return true;
}

bool weft_parse_raw_call(Parser *parser)
{
    WeftScan *scan = &parser->scan;
    WeftSchedEvent *event = parser->event;
    int32_t number = 0;
    bool is_futex = weft_scan_literal(scan, "NR ") && weft_scan_id(scan, &number) &&
                    weft_may_be_futex_call(number);
    if (is_futex && event->kind == WEFT_SCHED_FUTEX_ENTER) {
        uint64_t words[WEFT_FUTEX_CALL_WORDS];
        for (size_t i = 0; is_futex && i < WEFT_FUTEX_CALL_WORDS; i++)
            is_futex = weft_scan_literal(scan, i ? ", " : " (") && weft_scan_hex(scan, &words[i]);
        is_futex = is_futex && weft_read_futex_call(number, words, event);
    } else if (is_futex) {
        uint64_t value = 0;
        bool is_negative = weft_scan_literal(scan, " = -");
        is_futex =
            (is_negative || weft_scan_literal(scan, " = ")) && weft_scan_decimal(scan, &value);
        event->value = (int64_t)(is_negative ? -value : value);
    }
    if (!is_futex)
        event->kind = WEFT_SCHED_NONE;
    return true;
}
