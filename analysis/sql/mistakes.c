#include "analysis/sql/mistakes.h"

#include "analysis/model/text.h"
#include "analysis/sql/table.h"
#include "format/error.h"
#include "format/spelling.h"

#include <string.h>

/* Of a longer line, this many bytes are shown on either side of the place. */
#define CONTEXT_BYTES 60

static bool is_word_part(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

/* Its first use as a whole word, in either case; or NULL. */
static const char *find_word(const char *sql, const char *word)
{
    for (const char *found = sql; *word && (found = strcasestr(found, word)); found++) {
        if ((found == sql || !is_word_part(found[-1])) && !is_word_part(found[strlen(word)]))
            return found;
    }
    return NULL;
}

/* Its first use after FROM, JOIN or a comma that follows them, since a column may be named alike.
 */
static const char *find_table(const char *sql, const char *name)
{
    const char *from = find_word(sql, "from");
    const char *found = from ? find_word(from, name) : NULL;
    return found ? found : find_word(sql, name);
}

static char *explain_table(const char *name)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const WeftSqlTable *const *table = weft_sql_tables(); *table; table++)
        g_strv_builder_add(builder, (*table)->name);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *hint = weft_spelling_hint(name, (const char *const *)names);
    g_autofree char *list = g_strjoinv(", ", names);
    return g_strdup_printf("There is no table `%s`.%s The tables are: %s.", name, hint, list);
}

/* Offers the columns of the tables that the statement names. */
static char *explain_column(const char *sql, const char *name, const char *place)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GString) lists = g_string_new(NULL);
    for (const WeftSqlTable *const *table = weft_sql_tables(); *table; table++) {
        if (!find_word(sql, (*table)->name))
            continue;
        g_string_append_printf(lists, " The columns of `%s` are: ", (*table)->name);
        for (const WeftSqlColumn *column = (*table)->columns; column->name; column++) {
            g_strv_builder_add(builder, column->name);
            g_string_append_printf(lists, "%s%s", column->name, column[1].name ? ", " : ".");
        }
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    const char *dot = strrchr(name, '.');
    const char *word = dot ? dot + 1 : name;
    g_autofree char *hint = g_strv_contains((const char *const *)names, word)
                                ? g_strdup("")
                                : weft_spelling_hint(word, (const char *const *)names);
    return g_strdup_printf("There is no column `%s`.%s%s%s", name, hint,
                           place && *place == '"' ? " If it is text, put it in single quotes." : "",
                           lists->str);
}

/* What follows the prefix, without the quotes and the advice that newer SQLites add; or NULL. */
static char *name_after(const char *message, const char *prefix)
{
    if (!g_str_has_prefix(message, prefix))
        return NULL;
    const char *name = message + strlen(prefix);
    name += *name == '"';
    return g_strndup(name, strcspn(name, "\""));
}

WeftSqlMistake weft_sql_explain(const char *sql, const char *message, int offset)
{
    const char *place = offset >= 0 && (size_t)offset <= strlen(sql) ? sql + offset : NULL;
    g_autofree char *table = name_after(message, "no such table: ");
    if (table)
        return (WeftSqlMistake){explain_table(table), place ? place : find_table(sql, table)};
    g_autofree char *column = name_after(message, "no such column: ");
    if (column) {
        place = place ? place : find_word(sql, column);
        return (WeftSqlMistake){explain_column(sql, column, place), place};
    }
    g_autofree char *shared = name_after(message, "ambiguous column name: ");
    if (shared)
        return (WeftSqlMistake){
            g_strdup_printf("Several tables have `%s`. Put a table's name and a dot before it.",
                            shared),
            place ? place : find_word(sql, shared)};
    if (g_str_equal(message, "incomplete input")) {
        const char *end = strchr(sql, '\0');
        while (end > sql && g_ascii_isspace(end[-1]))
            end--;
        return (WeftSqlMistake){g_strdup("The query ends too early."), end};
    }
    return (WeftSqlMistake){g_strdup_printf("The query is not valid: %s.", message), place};
}

/* A tab is shown as one space, so that the mark lines up. */
static char *clean_part(const char *from, const char *to)
{
    g_autofree char *part = g_strndup(from, (gsize)(to - from));
    return weft_text_clean(g_strdelimit(part, "\t", ' '), -1);
}

static bool is_inside_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static void append_place(GString *text, const char *sql, const char *place)
{
    const char *line = sql;
    unsigned number = 1;
    for (const char *next = sql; next < place; next++) {
        number += *next == '\n';
        line = *next == '\n' ? next + 1 : line;
    }
    const char *line_end = place + strcspn(place, "\r\n");
    const char *from = place - MIN(place - line, CONTEXT_BYTES);
    const char *to = place + MIN(line_end - place, CONTEXT_BYTES);
    while (from < place && is_inside_character(*from))
        from++;
    while (to < line_end && is_inside_character(*to))
        to++;
    g_autofree char *start = clean_part(line, place);
    g_autofree char *before = clean_part(from, place);
    g_autofree char *after = clean_part(place, to);
    const char *cut = from > line ? "..." : "";
    g_string_append_printf(text, "\nAt line %u, column %ld:\n  %s%s%s%s\n  %*s", number,
                           g_utf8_strlen(start, -1) + 1, cut, before, after,
                           to < line_end ? "..." : "", (int)strlen(cut), "");
    for (const char *next = before; *next; next = g_utf8_next_char(next))
        g_string_append(text, g_unichar_iswide(g_utf8_get_char(next)) ? "  " : " ");
    g_string_append_c(text, '^');
}

void weft_sql_mistake_to_error(WeftSqlMistake mistake, const char *sql, GError **error)
{
    g_autofree char *message = mistake.message;
    g_autoptr(GString) text = g_string_new(NULL);
    weft_sql_value_print(weft_sql_text(g_strdelimit(message, "\t\r\n", ' ')), text);
    if (mistake.place)
        append_place(text, sql, mistake.place);
    g_set_error_literal(error, WEFT_ERROR, WEFT_ERROR_FAILED, text->str);
}
