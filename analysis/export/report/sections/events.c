/* The raw events that pass a filter. */
#include "analysis/export/report/section.h"

#include "analysis/query/view/event_list.h"

/* The rows are all read before the first is written, and a trace can have millions. */
#define DEFAULT_JSON_ROWS 10000

/* NULL if the trace has no events. */
static WeftEventList *list_events(const WeftReport *report)
{
    const WeftReportOptions *options = report->options;
    return report->trace->events
               ? weft_event_list_create(report->scope, options->has_chosen_threads, options->events,
                                        NULL)
               : NULL;
}

enum {
    PADDED_COLUMNS = 4, /* all but the fields */
    GAP = 2,
};

static void add_cells(const WeftReport *report, const WeftEventRow *event, GPtrArray *cells)
{
    const int64_t time = event->time - report->trace->range.from;
    g_ptr_array_add(cells, g_strdup(weft_format_seconds(time, 1).text));
    g_ptr_array_add(cells, event->cpu == WEFT_NO_CPU ? g_strdup("")
                                                     : g_strdup_printf("CPU %u", event->cpu));
    g_ptr_array_add(cells, event->tid > 0 ? g_strdup_printf("%s %d", event->task, event->tid)
                                          : g_strdup(event->task));
    g_ptr_array_add(cells, g_strdup(event->name));
}

/* An event keeps to one line however long it is, so that grep finds it whole. */
static void put_events(const WeftReport *report, WeftTerminal *terminal, const GArray *events)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < events->len; i++)
        add_cells(report, &g_array_index(events, WeftEventRow, i), cells);
    int widths[PADDED_COLUMNS] = {0};
    for (guint i = 0; i < cells->len; i++) {
        const int width = weft_terminal_measure(terminal, cells->pdata[i]);
        widths[i % PADDED_COLUMNS] = MAX(widths[i % PADDED_COLUMNS], width);
    }
    for (guint i = 0; i < events->len; i++) {
        for (guint column = 0; column < PADDED_COLUMNS; column++) {
            const char *cell = cells->pdata[i * PADDED_COLUMNS + column];
            weft_terminal_pad(terminal, GAP);
            weft_terminal_put(terminal, WEFT_STYLE_PLAIN, cell);
            weft_terminal_pad(terminal, widths[column] - weft_terminal_measure(terminal, cell));
        }
        weft_terminal_pad(terminal, GAP);
        weft_terminal_put(terminal, WEFT_STYLE_PLAIN,
                          g_array_index(events, WeftEventRow, i).fields);
        weft_terminal_end_line(terminal);
    }
}

void weft_events_text(const WeftReport *report, WeftTerminal *terminal)
{
    g_autoptr(WeftEventList) list = list_events(report);
    if (!list || list->count == 0) {
        weft_terminal_heading(terminal, "Events: %s",
                              list ? "none passes the filter here" : "this trace has none");
        return;
    }
    const uint32_t shown = weft_report_rows(report, list->count, 0);
    g_autoptr(GArray) events = weft_event_list_read(list, (WeftSlice){0, shown}, NULL);
    weft_terminal_heading(terminal, "Events (%s)", weft_format_count(list->count).text);
    put_events(report, terminal, events);
    weft_report_put_rest(report, terminal, shown, list->count);
}

static void describe_event(WeftRow *row, const void *item)
{
    const WeftReport *report = row->context;
    const WeftEventRow *event = item;
    WEFT_FIELD(row, NUMBER, NULL, "time_ns", .number = event->time - report->trace->range.from);
    WEFT_FIELD(row, NUMBER, NULL, "cpu", .number = event->cpu,
               .is_unknown = event->cpu == WEFT_NO_CPU);
    WEFT_FIELD(row, NUMBER, NULL, "tid", .number = event->tid, .is_unknown = event->tid < 0);
    WEFT_FIELD(row, NAME, NULL, "task", .text = event->task, .is_unknown = !*event->task);
    WEFT_FIELD(row, NAME, NULL, "name", .text = event->name);
    WEFT_FIELD(row, NAME, NULL, "fields", .text = event->fields);
}

void weft_events_json(const WeftReport *report, WeftJson *json)
{
    g_autoptr(WeftEventList) list = list_events(report);
    const WeftSlice rows = {0, weft_report_limit(report, DEFAULT_JSON_ROWS)};
    g_autoptr(GArray) events = list ? weft_event_list_read(list, rows, NULL)
                                    : g_array_new(FALSE, FALSE, sizeof(WeftEventRow));
    weft_json_count(json, "event_count", list ? list->count : 0);
    weft_rows_add(json, "events", describe_event, report, events);
}
