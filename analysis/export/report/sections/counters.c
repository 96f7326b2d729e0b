/* The counters that a program set through weft.h. They end the section on zones. */
#include "analysis/export/report/section.h"

typedef struct {
    const char *name;
    uint32_t count;
    int64_t least;
    int64_t most;
    int64_t last;
} Counter;

/* A Counter for each counter that has points in the scope. */
static GArray *measure_counters(const WeftScope *scope)
{
    const WeftZones *zones = &scope->trace->zones;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Counter));
    for (guint i = 0; i < zones->counters->len; i++) {
        const WeftCounter *counter = &g_array_index(zones->counters, WeftCounter, i);
        const WeftSlice slice = weft_counter_slice(counter, scope->range);
        if (slice.first == slice.end || !scope->has_thread[counter->thread])
            continue;
        Counter row = {weft_zones_name(zones, counter->name), slice.end - slice.first, INT64_MAX,
                       INT64_MIN, 0};
        for (uint32_t k = slice.first; k < slice.end; k++) {
            row.last = g_array_index(counter->points, WeftCounterPoint, k).value;
            row.least = MIN(row.least, row.last);
            row.most = MAX(row.most, row.last);
        }
        g_array_append_val(rows, row);
    }
    return rows;
}

static void describe_counter(WeftRow *row, const void *item)
{
    const Counter *counter = item;
    WEFT_FIELD(row, NAME, "counter", "name", .text = counter->name);
    WEFT_FIELD(row, COUNT, "count", "count", .count = counter->count);
    WEFT_FIELD(row, NUMBER, "least", "least", .number = counter->least);
    WEFT_FIELD(row, NUMBER, "most", "most", .number = counter->most);
    WEFT_FIELD(row, NUMBER, "last", "last", .number = counter->last);
}

void weft_counters_text(const WeftReport *report, WeftTerminal *terminal)
{
    g_autoptr(GArray) rows = measure_counters(report->scope);
    if (rows->len > 0)
        weft_terminal_gap(terminal);
    weft_rows_write(terminal, describe_counter, report, rows, UINT32_MAX);
}

void weft_counters_json(const WeftReport *report, WeftJson *json)
{
    g_autoptr(GArray) rows = measure_counters(report->scope);
    weft_rows_add(json, "counters", describe_counter, report, rows);
}
