/* The flat profiles: by function, module and source line, and around one function. */
#include "analysis/export/report/members.h"

#include "analysis/query/profile/flat.h"

#include <string.h>

#define OVERVIEW_FUNCTIONS 5

static const char *weight_heading(const WeftReport *report)
{
    return report->profile->is_timed ? "time" : "samples";
}

/* These columns come first in the text, and last in JSON. */
static void add_weights(WeftRow *row, const WeftWeight *self, const WeftWeight *total)
{
    const WeftReport *report = row->context;
    if (row->json) {
        weft_report_add_weight(report, row->json, "self", self);
        weft_report_add_weight(report, row->json, "total", total);
        return;
    }
    WEFT_FIELD(row, FIGURE, "self", NULL, .text = weft_report_format_share(report, self).text,
               .order = -1);
    WEFT_FIELD(row, FIGURE, weight_heading(report), NULL,
               .text = weft_report_format_weight(report, self).text, .is_optional = true,
               .order = -1);
    WEFT_FIELD(row, FIGURE, "total", NULL, .text = weft_report_format_share(report, total).text,
               .order = -1);
}

static void add_function(WeftRow *row, const char *heading, uint32_t function)
{
    const WeftReport *report = row->context;
    const WeftStacks *stacks = report->profile->stacks;
    if (row->json)
        weft_report_add_function(report, row->json, function);
    WEFT_FIELD(row, NAME, heading, NULL, .text = weft_profile_function_name(stacks, function));
    WEFT_FIELD(row, NAME, "module", NULL, .text = weft_profile_module_name(stacks, function),
               .is_optional = true);
}

static void describe_function(WeftRow *row, const void *item)
{
    const WeftFlatRow *flat = item;
    add_function(row, "function", flat->id);
    add_weights(row, &flat->self, &flat->total);
}

static void describe_module(WeftRow *row, const void *item)
{
    const WeftReport *report = row->context;
    const WeftFlatRow *flat = item;
    const WeftModule *module = &report->trace->stacks.modules[flat->id];
    const bool is_unknown = row->json && flat->id == 0;
    const bool is_repeated = !row->json && strcmp(module->path, module->name) == 0;
    WEFT_FIELD(row, NAME, "module", "name", .text = module->name, .is_unknown = is_unknown);
    WEFT_FIELD(row, NAME, "path", "path", .text = is_repeated ? "" : module->path,
               .is_unknown = is_unknown, .is_optional = true);
    WEFT_FIELD(row, NAME, NULL, "build_id", .text = *module->build_id ? module->build_id : NULL);
    add_weights(row, &flat->self, &flat->total);
}

static void describe_line(WeftRow *row, const void *item)
{
    const WeftReport *report = row->context;
    const WeftLineRow *line = item;
    g_autofree char *file = g_path_get_basename(line->file);
    g_autofree char *place = g_strdup_printf("%s:%u", file, line->line);
    WEFT_FIELD(row, NAME, "line", NULL, .text = place);
    WEFT_FIELD(row, NAME, NULL, "file", .text = line->file);
    WEFT_FIELD(row, NUMBER, NULL, "line", .number = line->line);
    WEFT_FIELD(row, NAME, "function", "function",
               .text = weft_profile_function_name(report->profile->stacks, line->function),
               .is_optional = true);
    add_weights(row, &line->self, &line->total);
}

static void add_neighbour(WeftRow *row, const char *heading, const WeftFlatRow *flat)
{
    const WeftReport *report = row->context;
    WEFT_FIELD(row, FIGURE, "share", NULL,
               .text = weft_report_format_share(report, &flat->total).text);
    WEFT_FIELD(row, FIGURE, weight_heading(report), NULL,
               .text = weft_report_format_weight(report, &flat->total).text);
    add_function(row, heading, flat->id);
}

static void describe_caller(WeftRow *row, const void *item)
{
    add_neighbour(row, "called from", item);
}

static void describe_callee(WeftRow *row, const void *item)
{
    add_neighbour(row, "calls", item);
}

void weft_functions_text(const WeftReport *report, WeftTerminal *terminal)
{
    if (!weft_report_put_profile_heading(report, terminal, "Functions"))
        return;
    g_autoptr(GArray) rows = weft_flat_functions(report->profile);
    while (report->is_overview && rows->len > 0 &&
           g_array_index(rows, WeftFlatRow, rows->len - 1).self.time <= 0)
        g_array_set_size(rows, rows->len - 1);
    weft_report_put_rows(report, terminal, describe_function, rows, OVERVIEW_FUNCTIONS);
}

void weft_modules_text(const WeftReport *report, WeftTerminal *terminal)
{
    if (!weft_report_put_profile_heading(report, terminal, "Modules"))
        return;
    g_autoptr(GArray) rows = weft_flat_modules(report->profile);
    weft_report_put_rows(report, terminal, describe_module, rows, 0);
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
    weft_report_put_rows(report, terminal, describe_line, rows, 0);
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
    const GArray *tables[] = {callers, callees, lines};
    WeftRowDescriber *describers[] = {describe_caller, describe_callee, describe_line};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (tables[i]->len > 0)
            weft_terminal_gap(terminal);
        weft_report_put_rows(report, terminal, describers[i], tables[i], 0);
    }
}

void weft_functions_json(const WeftReport *report, WeftJson *json)
{
    g_autoptr(GArray) rows = weft_flat_functions(report->profile);
    weft_rows_add(json, "functions", describe_function, report, rows);
}

void weft_modules_json(const WeftReport *report, WeftJson *json)
{
    g_autoptr(GArray) rows = weft_flat_modules(report->profile);
    weft_rows_add(json, "modules", describe_module, report, rows);
}

static void add_lines(const WeftReport *report, WeftJson *json, uint32_t function)
{
    g_autoptr(GArray) rows = weft_flat_lines(report->profile, function);
    weft_rows_add(json, "lines", describe_line, report, rows);
}

void weft_lines_json(const WeftReport *report, WeftJson *json)
{
    add_lines(report, json, WEFT_NONE);
}

void weft_function_json(const WeftReport *report, WeftJson *json)
{
    const WeftFlatRow row = find_row(report);
    g_autoptr(GArray) callers = weft_flat_callers(report->profile, row.id);
    g_autoptr(GArray) callees = weft_flat_callees(report->profile, row.id);
    weft_json_object(json, "function");
    describe_function(&(WeftRow){.context = report, .json = json}, &row);
    weft_rows_add(json, "callers", describe_function, report, callers);
    weft_rows_add(json, "callees", describe_function, report, callees);
    add_lines(report, json, row.id);
    weft_json_end(json);
}
