/* Traces for the tests of reports and exports, and shorthands to run them. */
#pragma once

#include "analysis/export/export.h"
#include "analysis/export/report/report.h"
#include "tests/support/run.h"
#include "tests/support/scenario.h"

/* 100 ms on 2 CPUs: after a serial start, two workers take turns at `cache_mutex` while the main
 * thread waits to join them. One then waits for the disk, behind another process. */
WeftTrace *fixture_convoy(void);

/* 200 ms on one CPU: `control`, at fifo 80, wakes every 10 ms. Once it waits for `state_lock` while
 * `mixer` keeps the holder off the CPU, and once the holder inherits its priority. */
WeftTrace *fixture_real_time(void);

/* Names that mean something to some output, NULL-terminated. */
extern const char *const fixture_hostile_names[];
/* Gives each of them to a thread, a function, a source file, a lock and a device. */
WeftTrace *fixture_hostile(void);

/* ftrace text of the process `app`, with a fork, a rename, lost events and a `secret-` process. */
extern const char fixture_ftrace_text[];

WeftTrace *fixture_load(GBytes *bytes);
WeftTrace *fixture_load_text(const char *text);

/* The export must succeed. Its bytes are followed by a NUL. */
GBytes *fixture_export(const char *format, WeftExport request);

/* The report must succeed. The text is ASCII, 80 columns wide and without colour. */
char *fixture_report(const WeftScope *scope, WeftReportOptions options);
JsonNode *fixture_report_json(const WeftScope *scope, WeftReportOptions options);

/* Every part that needs no argument. */
#define FIXTURE_ALL_PARTS (WEFT_PART_FUNCTION - 1)

/* The first value that a JSONPath such as $.threads[0].tid leads to, as JSON. */
char *fixture_query(JsonNode *root, const char *path);
#define assert_query(root, path, expected)                                                         \
    do {                                                                                           \
        g_autofree char *found = fixture_query(root, path);                                        \
        g_assert_cmpstr(found, ==, expected);                                                      \
    } while (0)

/* `weft` must end with this status, no output, and a whole sentence that has these words. */
void assert_refused(int status, const char *message, const char *const *arguments);
