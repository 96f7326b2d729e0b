#include "analysis/sql/value.h"

#include "analysis/model/text.h"

#include <math.h>
#include <sqlite3.h>

/* As the SQLite shell prints it, in any locale. */
static void print_number(WeftSqlValue value, GString *text)
{
    char digits[32];
    if (value.type == WEFT_SQL_INTEGER)
        sqlite3_snprintf(sizeof digits, digits, "%lld", (long long)value.integer);
    else
        sqlite3_snprintf(sizeof digits, digits, "%!.15g", value.real);
    g_string_append(text, digits);
}

void weft_sql_value_print(WeftSqlValue value, GString *text)
{
    if (value.type == WEFT_SQL_TEXT) {
        g_autofree char *clean = weft_text_clean(value.text, -1);
        g_string_append(text, clean);
    } else if (value.type != WEFT_SQL_NULL) {
        print_number(value, text);
    }
}

/* JSON-GLib writes only whole trees, and a result can have millions of rows. */
static void print_json_string(const char *string, GString *text)
{
    g_autofree char *mended =
        g_utf8_validate(string, -1, NULL) ? NULL : g_utf8_make_valid(string, -1);
    g_string_append_c(text, '"');
    for (const char *next = mended ? mended : string; *next; next++) {
        if (*next == '"' || *next == '\\')
            g_string_append_c(text, '\\');
        if (g_ascii_iscntrl(*next))
            g_string_append_printf(text, "\\u%04x", (unsigned)*next);
        else
            g_string_append_c(text, *next);
    }
    g_string_append_c(text, '"');
}

void weft_sql_value_print_json(WeftSqlValue value, GString *text)
{
    if (value.type == WEFT_SQL_TEXT)
        print_json_string(value.text, text);
    else if (value.type == WEFT_SQL_NULL || (value.type == WEFT_SQL_REAL && !isfinite(value.real)))
        g_string_append(text, "null");
    else
        print_number(value, text);
}
