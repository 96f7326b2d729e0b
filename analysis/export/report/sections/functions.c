/* The flat profiles: by function, module and source line, and around one function. */
#include "analysis/export/report/members.h"

#include "analysis/query/profile/flat.h"

#include <string.h>

#define OVERVIEW_FUNCTIONS 5

static WeftTable *create_table(const WeftReport *report, WeftColumn columns[static 5],
                               const char *first, const char *second)
{
    columns[0] = (WeftColumn){"self", WEFT_COLUMN_FIGURE, false};
    columns[1] =
        (WeftColumn){report->profile->is_timed ? "time" : "samples", WEFT_COLUMN_FIGURE, true};
    columns[2] = (WeftColumn){"total", WEFT_COLUMN_FIGURE, false};
    columns[3] = (WeftColumn){first, WEFT_COLUMN_NAME, false};
    columns[4] = (WeftColumn){second, WEFT_COLUMN_NAME, true};
    return weft_table_create(columns, 5);
}

static void add_row(const WeftReport *report, WeftTable *table, const WeftWeight *self,
                    const WeftWeight *total, const char *first, const char *second)
{
    weft_table_add(table, weft_report_format_share(report, self).text);
    weft_table_add(table, weft_report_format_weight(report, self).text);
    weft_table_add(table, weft_report_format_share(report, total).text);
    weft_table_add(table, first);
    weft_table_add(table, second);
}

void weft_functions_text(const WeftReport *report, WeftTerminal *terminal)
{
    if (!weft_report_put_profile_heading(report, terminal, "Functions"))
        return;
    const WeftStacks *stacks = report->profile->stacks;
    g_autoptr(GArray) rows = weft_flat_functions(report->profile);
    const uint32_t shown = weft_report_rows(report, rows->len, OVERVIEW_FUNCTIONS);
    WeftColumn columns[5];
    g_autoptr(WeftTable) table = create_table(report, columns, "function", "module");
    for (uint32_t i = 0; i < shown; i++) {
        const WeftFlatRow *row = &g_array_index(rows, WeftFlatRow, i);
        if (!report->is_overview || row->self.time > 0)
            add_row(report, table, &row->self, &row->total,
                    weft_profile_function_name(stacks, row->id),
                    weft_profile_module_name(stacks, row->id));
    }
    weft_table_write(table, terminal);
    weft_report_put_rest(report, terminal, shown, rows->len);
}

void weft_modules_text(const WeftReport *report, WeftTerminal *terminal)
{
    if (!weft_report_put_profile_heading(report, terminal, "Modules"))
        return;
    g_autoptr(GArray) rows = weft_flat_modules(report->profile);
    const uint32_t shown = weft_report_rows(report, rows->len, 0);
    WeftColumn columns[5];
    g_autoptr(WeftTable) table = create_table(report, columns, "module", "path");
    for (uint32_t i = 0; i < shown; i++) {
        const WeftFlatRow *row = &g_array_index(rows, WeftFlatRow, i);
        const WeftModule *module = &report->trace->stacks.modules[row->id];
        add_row(report, table, &row->self, &row->total, module->name,
                strcmp(module->path, module->name) == 0 ? "" : module->path);
    }
    weft_table_write(table, terminal);
    weft_report_put_rest(report, terminal, shown, rows->len);
}

static void write_lines(const WeftReport *report, WeftTerminal *terminal, const GArray *rows)
{
    const uint32_t shown = weft_report_rows(report, rows->len, 0);
    WeftColumn columns[5];
    g_autoptr(WeftTable) table = create_table(report, columns, "line", "function");
    for (uint32_t i = 0; i < shown; i++) {
        const WeftLineRow *row = &g_array_index(rows, WeftLineRow, i);
        g_autofree char *file = g_path_get_basename(row->file);
        g_autofree char *place = g_strdup_printf("%s:%u", file, row->line);
        add_row(report, table, &row->self, &row->total, place,
                weft_profile_function_name(report->profile->stacks, row->function));
    }
    weft_table_write(table, terminal);
    weft_report_put_rest(report, terminal, shown, rows->len);
}

/* A runtime's line that only passes calls on is nothing that the user can change. */
static void drop_runtime_callers(const WeftStacks *stacks, GArray *rows)
{
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++) {
        const WeftLineRow row = g_array_index(rows, WeftLineRow, i);
        if (row.self.time > 0 || !stacks->functions[row.function].is_runtime)
            g_array_index(rows, WeftLineRow, kept++) = row;
    }
    g_array_set_size(rows, kept);
}

void weft_lines_text(const WeftReport *report, WeftTerminal *terminal)
{
    if (!weft_report_put_profile_heading(report, terminal, "Source lines"))
        return;
    g_autoptr(GArray) rows = weft_flat_lines(report->profile, WEFT_NONE);
    drop_runtime_callers(report->profile->stacks, rows);
    if (rows->len == 0)
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ",
                                "No frame has a source line. Build with -g, or give the debug "
                                "files with --symbols.");
    write_lines(report, terminal, rows);
}

static void write_neighbours(const WeftReport *report, WeftTerminal *terminal, const char *title,
                             const GArray *rows)
{
    const WeftColumn columns[] = {
        {"share", WEFT_COLUMN_FIGURE, false},
        {report->profile->is_timed ? "time" : "samples", WEFT_COLUMN_FIGURE, false},
        {title, WEFT_COLUMN_NAME, false},
        {"module", WEFT_COLUMN_NAME, true},
    };
    if (rows->len == 0)
        return;
    const uint32_t shown = weft_report_rows(report, rows->len, 0);
    g_autoptr(WeftTable) table = weft_table_create(columns, G_N_ELEMENTS(columns));
    for (uint32_t i = 0; i < shown; i++) {
        const WeftFlatRow *row = &g_array_index(rows, WeftFlatRow, i);
        weft_table_add(table, weft_report_format_share(report, &row->total).text);
        weft_table_add(table, weft_report_format_weight(report, &row->total).text);
        weft_table_add(table, weft_profile_function_name(report->profile->stacks, row->id));
        weft_table_add(table, weft_profile_module_name(report->profile->stacks, row->id));
    }
    weft_terminal_gap(terminal);
    weft_table_write(table, terminal);
    weft_report_put_rest(report, terminal, shown, rows->len);
}

static WeftFlatRow find_row(const WeftReport *report)
{
    g_autoptr(GArray) rows = weft_flat_functions(report->profile);
    guint i = 0;
    while (g_array_index(rows, WeftFlatRow, i).id != report->function)
        i++;
    return g_array_index(rows, WeftFlatRow, i);
}

void weft_function_text(const WeftReport *report, WeftTerminal *terminal)
{
    const WeftProfile *profile = report->profile;
    const WeftFlatRow row = find_row(report);
    g_autoptr(GArray) callers = weft_flat_callers(profile, row.id);
    g_autoptr(GArray) callees = weft_flat_callees(profile, row.id);
    g_autoptr(GArray) lines = weft_flat_lines(profile, row.id);
    weft_terminal_heading(terminal, "%s: %s of the %s with its callees, %s by itself",
                          weft_profile_function_name(profile->stacks, row.id),
                          weft_report_format_share(report, &row.total).text,
                          weft_profile_kind_label(profile->kind),
                          weft_report_format_share(report, &row.self).text);
    write_neighbours(report, terminal, "called from", callers);
    write_neighbours(report, terminal, "calls", callees);
    if (lines->len > 0)
        weft_terminal_gap(terminal);
    write_lines(report, terminal, lines);
}

static void add_weights(const WeftReport *report, JsonBuilder *json, const WeftWeight *self,
                        const WeftWeight *total)
{
    weft_report_add_weight(report, json, "self", self);
    weft_report_add_weight(report, json, "total", total);
}

static void add_functions(const WeftReport *report, JsonBuilder *json, const char *name,
                          const GArray *rows)
{
    weft_json_array(json, name);
    for (guint i = 0; i < rows->len; i++) {
        const WeftFlatRow *row = &g_array_index(rows, WeftFlatRow, i);
        weft_json_object(json, NULL);
        weft_report_add_function(report, json, row->id);
        add_weights(report, json, &row->self, &row->total);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

void weft_functions_json(const WeftReport *report, JsonBuilder *json)
{
    g_autoptr(GArray) rows = weft_flat_functions(report->profile);
    add_functions(report, json, "functions", rows);
}

void weft_modules_json(const WeftReport *report, JsonBuilder *json)
{
    g_autoptr(GArray) rows = weft_flat_modules(report->profile);
    weft_json_array(json, "modules");
    for (guint i = 0; i < rows->len; i++) {
        const WeftFlatRow *row = &g_array_index(rows, WeftFlatRow, i);
        const WeftModule *module = &report->trace->stacks.modules[row->id];
        weft_json_object(json, NULL);
        weft_json_string(json, "name", row->id ? module->name : NULL);
        weft_json_string(json, "path", row->id ? module->path : NULL);
        weft_json_string(json, "build_id", *module->build_id ? module->build_id : NULL);
        add_weights(report, json, &row->self, &row->total);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

static void add_lines(const WeftReport *report, JsonBuilder *json, uint32_t function)
{
    g_autoptr(GArray) rows = weft_flat_lines(report->profile, function);
    weft_json_array(json, "lines");
    for (guint i = 0; i < rows->len; i++) {
        const WeftLineRow *row = &g_array_index(rows, WeftLineRow, i);
        weft_json_object(json, NULL);
        weft_json_string(json, "file", row->file);
        weft_json_int(json, "line", row->line);
        weft_json_string(json, "function",
                         weft_profile_function_name(report->profile->stacks, row->function));
        add_weights(report, json, &row->self, &row->total);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

void weft_lines_json(const WeftReport *report, JsonBuilder *json)
{
    add_lines(report, json, WEFT_NONE);
}

void weft_function_json(const WeftReport *report, JsonBuilder *json)
{
    const WeftFlatRow row = find_row(report);
    g_autoptr(GArray) callers = weft_flat_callers(report->profile, row.id);
    g_autoptr(GArray) callees = weft_flat_callees(report->profile, row.id);
    weft_json_object(json, "function");
    weft_report_add_function(report, json, row.id);
    add_weights(report, json, &row.self, &row.total);
    add_functions(report, json, "callers", callers);
    add_functions(report, json, "callees", callees);
    add_lines(report, json, row.id);
    json_builder_end_object(json);
}
