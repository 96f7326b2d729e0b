/* Traces for the window to show. */
#pragma once

#include "tests/support/scenario.h"

#define CONVOY_TID 100
#define CONVOY_TURNS 24
#define CONVOY_TURN_US 10000

/* Threads on a CPU each, with tids from CONVOY_TID, take turns with cache_mutex. They hold it in
 * lookup (cache.c:3), and spend each turn in parse_entry (cache.c:2). One thread does all the turns
 * by itself. */
WeftTrace *fixture_convoy(int32_t thread_count);

/* Writes ftrace text of about a second in which "<b>&amp;" (tid 20) and a thread whose name is
 * invalid UTF-8 (tid 21) wake each other on CPU 0. Each round has two events. */
void fixture_write_ping_pong(const char *path, int rounds);
