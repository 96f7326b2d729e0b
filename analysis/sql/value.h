/* One cell of an SQL table or of a query's result. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    WEFT_SQL_NULL,
    WEFT_SQL_INTEGER,
    WEFT_SQL_REAL,
    WEFT_SQL_TEXT,
} WeftSqlType;

/* The text is borrowed. */
typedef struct {
    WeftSqlType type;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
} WeftSqlValue;

static inline WeftSqlValue weft_sql_null(void)
{
    return (WeftSqlValue){.type = WEFT_SQL_NULL};
}

static inline WeftSqlValue weft_sql_integer(int64_t integer)
{
    return (WeftSqlValue){WEFT_SQL_INTEGER, .integer = integer};
}

static inline WeftSqlValue weft_sql_integer_if(bool is_known, int64_t integer)
{
    return is_known ? weft_sql_integer(integer) : weft_sql_null();
}

/* NULL is not known. */
static inline WeftSqlValue weft_sql_text(const char *text)
{
    return text ? (WeftSqlValue){WEFT_SQL_TEXT, .text = text} : weft_sql_null();
}

/* Whether it is all printable ASCII, and so safe to show as it is. */
bool weft_sql_text_is_plain(const char *text);

/* Appends the value as it is safe to show, and nothing for NULL. */
void weft_sql_value_print(WeftSqlValue value, GString *text);

/* Appends it as JSON. Invalid bytes in text become U+FFFD. */
void weft_sql_value_print_json(WeftSqlValue value, GString *text);
