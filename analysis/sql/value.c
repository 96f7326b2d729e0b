#include "analysis/sql/value.h"

#include "analysis/model/text.h"

#include <math.h>
#include <sqlite3.h>

/* A result can have millions of numbers, and printf would be most of its time. */
static void print_integer(int64_t integer, GString *text)
{
    char digits[24];
    char *first = digits + sizeof digits;
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (integer < 0)
        *--first = '-';
    g_string_append_len(text, first, digits + sizeof digits - first);
}

/* As the SQLite shell prints it, in any locale. */
static void print_number(WeftSqlValue value, GString *text)
{
    char digits[32];
    if (value.type == WEFT_SQL_INTEGER)
        print_integer(value.integer, text);
    else
        g_string_append(text, sqlite3_snprintf(sizeof digits, digits, "%!.15g", value.real));
}

bool weft_sql_text_is_plain(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return *text == '\0';
}

void weft_sql_value_print(WeftSqlValue value, GString *text)
{
    if (value.type == WEFT_SQL_TEXT) {
        g_autofree char *clean =
            weft_sql_text_is_plain(value.text) ? NULL : weft_text_clean(value.text, -1);
        g_string_append(text, clean ? clean : value.text);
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
