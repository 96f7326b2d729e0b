#include "cli/counter_events.h"

#include "cli/command.h"

static bool parse_number(const char *text, guint64 least, guint64 most, guint64 *number)
{
    const bool is_hex = g_str_has_prefix(text, "0x");
    return g_ascii_string_to_unsigned(text + (is_hex ? 2 : 0), is_hex ? 16 : 10, least, most,
                                      number, NULL);
}

static bool parse_event(const char *value, WeftCounterEvent *events)
{
    g_auto(GStrv) words = g_strsplit_set(value, "=:", -1);
    guint64 type, config, period;
    if (g_strv_length(words) != 4 || !parse_number(words[1], 0, UINT32_MAX, &type) ||
        !parse_number(words[2], 0, UINT64_MAX, &config) ||
        !parse_number(words[3], 1, INT64_MAX, &period))
        return false;
    for (WeftCounterKind kind = 0; kind < WEFT_COUNTER_KINDS; kind++) {
        if (g_str_equal(words[0], weft_counter_name(kind))) {
            events[kind] = (WeftCounterEvent){(uint32_t)type, config, period};
            return true;
        }
    }
    return false;
}

bool weft_counter_events_parse(char **values, WeftCounterEvent *events)
{
    for (; values && *values; values++) {
        if (!parse_event(*values, events)) {
            weft_command_misuse("--counter-event takes cycles, instructions or misses with a perf "
                                "event's type, config and period, as in misses=4:0x4843:100000, "
                                "not `%s`.",
                                *values);
            return false;
        }
    }
    return true;
}
