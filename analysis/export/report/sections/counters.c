/* The counters that a program set through weft.h. They end the section on zones. */
#include "analysis/export/report/section.h"

#include <inttypes.h>

typedef struct {
    const char *name;
    uint32_t count;
    int64_t least;
    int64_t most;
    int64_t last;
} Row;

/* A Row for each counter that has points in the scope. */
static GArray *measure_counters(const WeftScope *scope)
{
    const WeftZones *zones = &scope->trace->zones;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    for (guint i = 0; i < zones->counters->len; i++) {
        const WeftCounter *counter = &g_array_index(zones->counters, WeftCounter, i);
        const WeftSlice slice = weft_counter_slice(counter, scope->range);
        if (slice.first == slice.end || !scope->has_thread[counter->thread])
            continue;
        Row row = {weft_zones_name(zones, counter->name), slice.end - slice.first, INT64_MAX,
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

void weft_counters_text(const WeftReport *report, WeftTerminal *terminal)
{
    static const WeftColumn columns[] = {
        {"counter", WEFT_COLUMN_NAME, false}, {"count", WEFT_COLUMN_FIGURE, false},
        {"least", WEFT_COLUMN_FIGURE, false}, {"most", WEFT_COLUMN_FIGURE, false},
        {"last", WEFT_COLUMN_FIGURE, false},
    };
    g_autoptr(GArray) rows = measure_counters(report->scope);
    if (rows->len == 0)
        return;
    g_autoptr(WeftTable) table = weft_table_create(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        weft_table_add(table, row->name);
        weft_table_add(table, weft_format_count(row->count).text);
        weft_table_addf(table, "%" PRId64, row->least);
        weft_table_addf(table, "%" PRId64, row->most);
        weft_table_addf(table, "%" PRId64, row->last);
    }
    weft_terminal_gap(terminal);
    weft_table_write(table, terminal);
}

void weft_counters_json(const WeftReport *report, JsonBuilder *json)
{
    g_autoptr(GArray) rows = measure_counters(report->scope);
    weft_json_array(json, "counters");
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        weft_json_object(json, NULL);
        weft_json_string(json, "name", row->name);
        weft_json_count(json, "count", row->count);
        weft_json_int(json, "least", row->least);
        weft_json_int(json, "most", row->most);
        weft_json_int(json, "last", row->last);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}
