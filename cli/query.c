/* `weft query` */
#include "analysis/export/sql_rows.h"
#include "cli/command.h"
#include "cli/scope_options.h"
#include "format/error.h"

#include <errno.h>
#include <string.h>

static void describe_command(GOptionContext *context)
{
    g_option_context_set_summary(
        context, "Runs one SQLite SELECT over the threads, spans, wakeups, locks, samples and\n"
                 "events of a trace. With no SQL, it lists the tables and their columns. FILE is\n"
                 "a trace of any kind. Either FILE or SQL may be - for standard input.");
    g_option_context_set_description(
        context, "Examples:\n"
                 "  weft query app.weft\n"
                 "  weft query app.weft 'SELECT reason, sum(duration_ns) FROM spans GROUP BY 1'\n"
                 "  weft query --csv --thread 'io-*' app.weft 'SELECT * FROM wakeups'\n"
                 "  weft query --json app.weft - < question.sql\n");
}

/* Reads one byte past the limit at most, which is enough for the query to be refused. */
static char *read_statement(GError **error)
{
    g_autofree char *text = g_malloc0(WEFT_MAX_SQL_BYTES + 2);
    const size_t size = fread(text, 1, WEFT_MAX_SQL_BYTES + 1, stdin);
    if (ferror(stdin))
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED, "Cannot read the query: %s.",
                    g_strerror(errno));
    else if (g_str_has_prefix(text, "\xff\xfe") || g_str_has_prefix(text, "\xfe\xff"))
        return g_convert(text, (gssize)size, "UTF-8", "UTF-16", NULL, NULL, error);
    else if (strlen(text) < size)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "Standard input is not text. Name the trace first, and then the SQL.");
    else
        return g_steal_pointer(&text);
    return NULL;
}

/* `sql` is NULL for the schema. The query is compiled first, since a trace can take long to load.
 */
static bool run(const WeftScopeOptions *options, const char *path, const char *sql,
                WeftSqlForm form, GError **error)
{
    g_auto(WeftSelection) selection = {0};
    g_autoptr(WeftSqlQuery) query =
        weft_sql_query_create(sql ? sql : "SELECT * FROM columns", NULL, error);
    if (!query || !weft_selection_load(&selection, options, path, error))
        return false;
    if (!sql && form == WEFT_SQL_AS_TABLE) {
        weft_sql_write_schema(stdout);
        return true;
    }
    const GPtrArray *warnings = selection.trace->warnings;
    weft_sql_query_start(query, selection.target, options->thread ? selection.scope : NULL, NULL);
    if (!weft_sql_write_rows(query, form, warnings, stdout, error))
        return false;
    fflush(stdout);
    for (guint i = 0; form != WEFT_SQL_AS_JSON && i < warnings->len; i++)
        fprintf(stderr, "Note: %s\n", (const char *)warnings->pdata[i]);
    return true;
}

static bool looks_like_sql(const char *path)
{
    return (g_ascii_strncasecmp(path, "select ", strlen("select ")) == 0 ||
            g_ascii_strncasecmp(path, "with ", strlen("with ")) == 0) &&
           !g_file_test(path, G_FILE_TEST_EXISTS);
}

int weft_command_query(int argc, char **argv)
{
    gboolean is_json = FALSE, is_csv = FALSE;
    g_auto(GStrv) words = NULL;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &is_json, "Print one JSON object", NULL},
        {"csv", 0, 0, G_OPTION_ARG_NONE, &is_csv, "Print comma-separated values", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(WeftScopeOptions) options;
    g_autoptr(GOptionContext) context = g_option_context_new("FILE [SQL]");
    weft_scope_options_init(&options, false, context);
    g_option_context_add_main_entries(context, entries, NULL);
    describe_command(context);
    if (!weft_command_parse(context, &argc, &argv))
        return WEFT_EXIT_USAGE;
    if (is_json && is_csv)
        return weft_command_misuse("Choose --json or --csv, not both.");
    if (!words && !is_json && !is_csv) {
        weft_sql_write_schema(stdout);
        return WEFT_EXIT_OK;
    }
    if (!words || looks_like_sql(words[0]))
        return weft_command_misuse("Name the trace first, and then the SQL.");
    if (words[1] && words[2])
        return weft_command_misuse("Put the SQL in quotes, so that it is one argument.");
    const bool is_piped = g_strcmp0(words[1], "-") == 0;
    if (is_piped && g_str_equal(words[0], "-"))
        return weft_command_misuse("Only one of the trace and the SQL can be standard input.");

    g_autoptr(GError) error = NULL;
    g_autofree char *sql = is_piped ? read_statement(&error) : g_strdup(words[1]);
    const WeftSqlForm form = is_json  ? WEFT_SQL_AS_JSON
                             : is_csv ? WEFT_SQL_AS_CSV
                                      : WEFT_SQL_AS_TABLE;
    if (error || !run(&options, words[0], sql, form, &error))
        return weft_command_fail(error);
    return WEFT_EXIT_OK;
}
