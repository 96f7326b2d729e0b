/* How an SQL table is described. Nothing is copied: a row is a place in the model, and a column is
 * a function of a row.
 *
 * A table is made of parts, such as threads or CPUs, each of which has its rows in time order. So a
 * query for one thread and one second reads one part, from a row found by bisection. In a plain
 * list, such as that of the processes, each part is one row. */
#pragma once

#include "analysis/query/scope.h"
#include "analysis/sql/value.h"

#include <gio/gio.h>

/* What one query reads. */
typedef struct {
    const WeftTrace *trace;
    const WeftScope *subject; /* the threads that findings are about */
    const WeftScope *target;
    WeftScope *shown; /* the threads and the range that have rows */
    bool hides_threads;
    GCancellable *cancellable;
    GArray *locks; /* WeftLockUse; NULL until a table needs them, as are the next two */
    GArray *findings;
    GArray *cpus; /* WeftCpuTotals */
} WeftSqlSource;

typedef struct WeftSqlColumn WeftSqlColumn;

/* Text can only be equal. */
typedef enum {
    WEFT_SQL_EQUAL,
    WEFT_SQL_AT_LEAST,
    WEFT_SQL_AT_MOST,
} WeftSqlRelation;

typedef struct {
    const WeftSqlColumn *column;
    WeftSqlRelation relation;
    WeftSqlValue value;
} WeftSqlCondition;

typedef struct {
    WeftSqlSource *source;
    const WeftTrace *trace;
    uint32_t part;
    uint32_t index;
    uint32_t end;       /* of the rows that will be read in this part */
    GArray *conditions; /* WeftSqlCondition */
    GString *scratch;   /* for a column's text, unless that lasts as long as the source */
    void *cache;        /* the table's own, kept from row to row */

    /* What a table's `read` finds out. Shared columns, which are in tables/columns.h, use these. */
    const void *item;
    WeftRange range; /* an instant has no length */
    uint32_t thread; /* or WEFT_NONE, as are the next two */
    uint32_t process;
    uint32_t cpu;
    uint32_t stack;
} WeftSqlRow;

typedef WeftSqlValue WeftSqlGetter(const WeftSqlRow *row);

/* How a condition on a column narrows the search. */
typedef enum {
    WEFT_SQL_PLAIN,
    WEFT_SQL_KEY,   /* it is the same throughout a part, as every column of a list is */
    WEFT_SQL_TIME,  /* it is an end of the row's range, counted from the start of the trace */
    WEFT_SQL_INDEX, /* it is the row's index */
} WeftSqlRole;

typedef enum {
    WEFT_SQL_MEMBER_BOOL,
    WEFT_SQL_MEMBER_UINT16,
    WEFT_SQL_MEMBER_UINT32,
    WEFT_SQL_MEMBER_INT64,
    WEFT_SQL_MEMBER_TEXT,
} WeftSqlMemberKind;

struct WeftSqlColumn {
    const char *name;
    WeftSqlType type;
    WeftSqlGetter *get; /* NULL for a member of the row's item */
    const char *help;
    WeftSqlRole role;
    WeftSqlMemberKind member_kind;
    size_t member_offset;
};

/* clang-format off */
#define WEFT_SQL_MEMBER_KIND(Type, member)                                                         \
    _Generic(((Type *)NULL)->member,                                                               \
             bool: WEFT_SQL_MEMBER_BOOL, uint16_t: WEFT_SQL_MEMBER_UINT16,                         \
             uint32_t: WEFT_SQL_MEMBER_UINT32, int64_t: WEFT_SQL_MEMBER_INT64,                     \
             uint64_t: WEFT_SQL_MEMBER_INT64, char *: WEFT_SQL_MEMBER_TEXT,                        \
             const char *: WEFT_SQL_MEMBER_TEXT)

/* A column that a function computes, with perhaps a role after its help. */
#define WEFT_SQL_COLUMN(name, type, getter, ...)                                                   \
    {name, WEFT_SQL_##type, getter, .help = __VA_ARGS__}

/* A column that is a member of the row's item, which is a `Type`. */
#define WEFT_SQL_MEMBER(name, Type, member, help)                                                  \
    {name,                                                                                         \
     WEFT_SQL_MEMBER_KIND(Type, member) == WEFT_SQL_MEMBER_TEXT ? WEFT_SQL_TEXT : WEFT_SQL_INTEGER,\
     NULL, help, WEFT_SQL_PLAIN, WEFT_SQL_MEMBER_KIND(Type, member), offsetof(Type, member)}
/* clang-format on */

typedef struct {
    const char *name;
    const char *help;
    const WeftSqlColumn *columns; /* up to one with no name */
    uint32_t (*count_parts)(WeftSqlSource *source);
    /* A part's rows that touch `range`, and perhaps some more. NULL for a list. */
    WeftSlice (*slice)(WeftSqlSource *source, uint32_t part, WeftRange range);
    /* Fills in the row, or returns false if there is none at that index. It may move the index past
     * rows that are not wanted. */
    bool (*read)(WeftSqlRow *row);
    GDestroyNotify destroy_cache;
    double typical_rows; /* from which SQLite chooses the order of a join */
    bool is_timed;       /* its rows are cut to the range that is shown */
    bool is_by_thread;   /* it has no rows but those of the threads that are shown */
    bool is_sequential;  /* its rows can be read only in order, and their text goes with them */
} WeftSqlTable;

/* Every table, and then NULL. */
const WeftSqlTable *const *weft_sql_tables(void);

const char *weft_sql_type_name(WeftSqlType type);

WeftSqlValue weft_sql_column_get(const WeftSqlColumn *column, const WeftSqlRow *row);

/* Whether the row meets its conditions. */
bool weft_sql_row_is_wanted(const WeftSqlRow *row);
