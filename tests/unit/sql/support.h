/* Runs queries that must succeed. */
#pragma once

#include "analysis/sql/query.h"
#include "tests/unit/export/fixtures.h"

/* The rows as "1|text|NULL", with a newline between two. `only` may be NULL. */
char *ask_only(const WeftScope *target, const WeftScope *only, const char *sql);
char *ask(const WeftScope *target, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define assert_answer(scope, sql, expected)                                                        \
    do {                                                                                           \
        g_autofree char *answer = ask_only(scope, NULL, sql);                                      \
        g_assert_cmpstr(answer, ==, expected);                                                     \
    } while (0)

/* 10 ms of the thread `game`, with frames, nested zones and a counter. */
WeftTrace *create_marked_trace(void);

/* ftrace text with fields of several kinds. */
extern const char system_text[];
