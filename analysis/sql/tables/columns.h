/* The columns that several tables have. They read what a table's `read` has put in the row. */
#pragma once

#include "analysis/sql/tables/tables.h"

WeftSqlGetter weft_sql_part, weft_sql_index, weft_sql_tid, weft_sql_pid, weft_sql_thread_name,
    weft_sql_thread_id, weft_sql_start, weft_sql_duration, weft_sql_end, weft_sql_cpu,
    weft_sql_function, weft_sql_via, weft_sql_leaf, weft_sql_stack_id;

#define WEFT_SQL_TID(help, role) WEFT_SQL_COLUMN("tid", INTEGER, weft_sql_tid, help, role)

/* The rest of what is known of the row's thread. */
#define WEFT_SQL_THREAD(role)                                                                      \
    WEFT_SQL_COLUMN("thread", TEXT, weft_sql_thread_name, "that thread's name", role),             \
        WEFT_SQL_COLUMN("pid", INTEGER, weft_sql_pid, "its process", role),                        \
        WEFT_SQL_COLUMN("thread_id", INTEGER, weft_sql_thread_id, "its row in threads", role)

#define WEFT_SQL_INSTANT(help)                                                                     \
    WEFT_SQL_COLUMN("time_ns", INTEGER, weft_sql_start, help, WEFT_SQL_TIME)

#define WEFT_SQL_RANGE(role)                                                                       \
    WEFT_SQL_COLUMN("start_ns", INTEGER, weft_sql_start, "when it began", role),                   \
        WEFT_SQL_COLUMN("duration_ns", INTEGER, weft_sql_duration, "how long it lasted"),          \
        WEFT_SQL_COLUMN("end_ns", INTEGER, weft_sql_end, "when it ended", role)

/* `where` ends the sentence "The program's own function ...". */
#define WEFT_SQL_PLACE(where)                                                                      \
    WEFT_SQL_COLUMN("function", TEXT, weft_sql_function, "the program's own function " where),     \
        WEFT_SQL_COLUMN("via", TEXT, weft_sql_via, "the library function that it had called"),     \
        WEFT_SQL_COLUMN("stack_id", INTEGER, weft_sql_stack_id, "the whole stack, in stacks")

/* For the tables whose parts are the trace's threads. */
uint32_t weft_sql_count_threads(WeftSqlSource *source);

/* The name of the function to blame in a stack. */
WeftSqlValue weft_sql_blamed_name(const WeftTrace *trace, uint32_t stack);

/* A thread's own policy, and its nice value or real-time priority. */
WeftSqlValue weft_sql_policy(WeftPriority priority);
WeftSqlValue weft_sql_priority(WeftPriority priority);

/* In hex, since SQL's integers cannot hold a kernel address; NULL for 0. */
WeftSqlValue weft_sql_address(const WeftSqlRow *row, uint64_t address);
