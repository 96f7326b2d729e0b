#include "analysis/export/sql_rows.h"

#include "analysis/export/formats.h"
#include "analysis/export/report/json.h"
#include "analysis/export/report/text/terminal.h"
#include "analysis/sql/table.h"

#include <string.h>

enum {
    GAP = 2,
    /* A table's widths come from its first rows. A later cell that is wider shifts its line. */
    MEASURED_ROWS = 10000,
    /* One long stack should not push the other rows' cells off the screen. */
    MAX_PADDED_WIDTH = 80,
};

typedef struct {
    int width;
    bool has_text; /* otherwise it is aligned right */
} Layout;

typedef struct {
    WeftSqlQuery *query;
    const char *const *names;
    guint count;             /* of columns */
    const WeftSqlValue *row; /* the next to write; NULL at the end */
    GError *error;
    GString *text;
    FILE *out;
} Writer;

static void advance(Writer *writer)
{
    writer->row = ferror(writer->out) ? NULL : weft_sql_query_step(writer->query, &writer->error);
}

static void flush(GString *text, FILE *out)
{
    fputs(text->str, out);
    g_string_truncate(text, 0);
}

static const char *print_cell(Writer *writer, guint column)
{
    weft_sql_value_print(writer->row[column], g_string_truncate(writer->text, 0));
    return writer->text->str;
}

static void put_line(WeftTerminal *terminal, WeftStyle style, const Layout *layouts,
                     const char *const *cells, guint count)
{
    for (guint i = 0; i < count; i++) {
        const int spare = layouts[i].width - weft_terminal_measure(terminal, cells[i]);
        weft_terminal_pad(terminal, layouts[i].has_text ? 0 : spare);
        weft_terminal_put(terminal, style, cells[i]);
        weft_terminal_pad(terminal, GAP + (layouts[i].has_text ? MAX(spare, 0) : 0));
    }
    weft_terminal_end_line(terminal);
}

/* The cells of the next rows, row by row. */
static GPtrArray *take_cells(Writer *writer, const WeftTerminal *terminal, Layout *layouts)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    for (guint rows = 0; writer->row && rows < MEASURED_ROWS; rows++, advance(writer)) {
        for (guint i = 0; i < writer->count; i++) {
            char *cell =
                g_strdup(writer->row[i].type == WEFT_SQL_NULL ? "-" : print_cell(writer, i));
            g_ptr_array_add(cells, cell);
            const int width = layouts ? weft_terminal_measure(terminal, cell) : 0;
            if (layouts) {
                layouts[i].width = MAX(layouts[i].width, MIN(width, MAX_PADDED_WIDTH));
                layouts[i].has_text |= writer->row[i].type == WEFT_SQL_TEXT;
            }
        }
    }
    return cells;
}

static void write_table(Writer *writer)
{
    g_auto(WeftTerminal) terminal;
    weft_terminal_init(&terminal, fileno(writer->out));
    g_autofree Layout *layouts = g_new0(Layout, writer->count);
    for (guint i = 0; i < writer->count; i++)
        layouts[i].width = weft_terminal_measure(&terminal, writer->names[i]);
    for (bool is_first = true; is_first || writer->row; is_first = false) {
        g_autoptr(GPtrArray) cells = take_cells(writer, &terminal, is_first ? layouts : NULL);
        if (is_first)
            put_line(&terminal, WEFT_STYLE_DIM, layouts, writer->names, writer->count);
        for (guint first = 0; first < cells->len; first += writer->count)
            put_line(&terminal, WEFT_STYLE_PLAIN, layouts,
                     (const char *const *)&cells->pdata[first], writer->count);
        flush(terminal.text, writer->out);
    }
}

static void write_csv(Writer *writer)
{
    for (guint i = 0; i < writer->count; i++) {
        const char *name = writer->names[i];
        if (*name && !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")])
            fputs(name, writer->out);
        else
            weft_export_put_csv_text(name, writer->out);
        fputc(i + 1 < writer->count ? ',' : '\n', writer->out);
    }
    for (; writer->row; advance(writer)) {
        for (guint i = 0; i < writer->count; i++) {
            /* Readers skip an empty line, which a lone NULL would be. */
            const WeftSqlType type = writer->row[i].type;
            if (type == WEFT_SQL_TEXT || (type == WEFT_SQL_NULL && writer->count == 1))
                weft_export_put_csv_text(print_cell(writer, i), writer->out);
            else
                fputs(print_cell(writer, i), writer->out);
            fputc(i + 1 < writer->count ? ',' : '\n', writer->out);
        }
    }
}

static void append_strings(GString *text, const char *name, const char *const *strings, guint count)
{
    g_string_append_printf(text, "  \"%s\": [", name);
    for (guint i = 0; i < count; i++)
        weft_sql_value_print_json(weft_sql_text(strings[i]), g_string_append(text, i ? ", " : ""));
    g_string_append(text, "],\n");
}

/* After an error the object is left open, so that no script takes some rows for all. */
static void write_json(Writer *writer, const GPtrArray *warnings)
{
    GString *text = writer->text;
    g_string_printf(text, "{\n  \"schema\": %d,\n", WEFT_JSON_SCHEMA);
    append_strings(text, "warnings", (const char *const *)warnings->pdata, warnings->len);
    append_strings(text, "columns", writer->names, writer->count);
    g_string_append(text, "  \"rows\": [");
    for (bool is_first = true; writer->row; advance(writer), is_first = false) {
        g_string_append(text, is_first ? "\n    {" : ",\n    {");
        for (guint i = 0; i < writer->count; i++) {
            weft_sql_value_print_json(weft_sql_text(writer->names[i]), text);
            weft_sql_value_print_json(writer->row[i], g_string_append(text, ": "));
            g_string_append(text, i + 1 < writer->count ? ", " : "}");
        }
        flush(text, writer->out);
    }
    flush(g_string_append(text, writer->error ? "\n" : "\n  ]\n}\n"), writer->out);
}

bool weft_sql_write_rows(WeftSqlQuery *query, WeftSqlForm form, const GPtrArray *warnings,
                         FILE *out, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *const *names = weft_sql_query_columns(query);
    Writer writer = {query, names, g_strv_length((char **)names), .text = text, .out = out};
    /* The stream is locked once, and not for each character. */
    flockfile(out);
    advance(&writer);
    if (!writer.error && form == WEFT_SQL_AS_JSON)
        write_json(&writer, warnings);
    else if (!writer.error)
        (form == WEFT_SQL_AS_CSV ? write_csv : write_table)(&writer);
    funlockfile(out);
    if (writer.error)
        g_propagate_error(error, writer.error);
    return !writer.error;
}

void weft_sql_write_schema(FILE *out)
{
    g_auto(WeftTerminal) terminal;
    weft_terminal_init(&terminal, fileno(out));
    weft_terminal_paragraph(&terminal, WEFT_STYLE_PLAIN, "",
                            "Times are nanoseconds, and instants count from the start of the "
                            "trace. What is not known is NULL.");
    for (const WeftSqlTable *const *table = weft_sql_tables(); *table; table++) {
        weft_terminal_heading(&terminal, "%s: %s", (*table)->name, (*table)->help);
        for (const WeftSqlColumn *column = (*table)->columns; column->name; column++) {
            g_autofree char *lead =
                g_strdup_printf("  %-17s %-8s", column->name, weft_sql_type_name(column->type));
            weft_terminal_paragraph(&terminal, WEFT_STYLE_PLAIN, lead, "%s", column->help);
        }
    }
    flush(terminal.text, out);
}
