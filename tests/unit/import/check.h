/* Loads inputs, and compares what comes of them. Whatever goes wrong fails the test. */
#pragma once

#include "analysis/import/load.h"

WeftTrace *check_load(GBytes *bytes);
WeftTrace *check_load_text(const char *text);

/* The load must fail with this code, and a message that contains `part`. */
void check_refusal(GBytes *bytes, int code, const char *part);

/* The two have the same threads, states, wakeups, locks, stacks and losses. Times may differ by
 * `tolerance` nanoseconds; wakers are compared only if asked for. */
void check_same(const WeftTrace *trace, const WeftTrace *expected, int64_t tolerance,
                bool compares_wakers);

bool check_has_warning(const WeftTrace *trace, const char *part);

/* The last thread with this id. */
const WeftThread *check_thread(const WeftTrace *trace, int32_t tid);
int64_t check_time_in(const WeftThread *thread, WeftState state);
