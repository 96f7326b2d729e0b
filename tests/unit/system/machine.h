/* ftrace text of a machine's interrupts and devices. Times are microseconds from 10 s. */
#pragma once

#include "tests/unit/export/fixtures.h"

#define TEXT_AT(microseconds) (INT64_C(10000000000) + US(microseconds))

/* A line from `task`, such as "app-71". The context is '.', 's' or 'h', as in the flags. */
void text_add(GString *text, int time, int cpu, const char *task, char context, const char *format,
              ...) G_GNUC_PRINTF(6, 7);
/* `from` and `to` are tasks, and `state` is the letter with which `from` leaves. */
void text_switch(GString *text, int time, int cpu, const char *from, char state, const char *to);
void text_wake(GString *text, int time, int cpu, const char *waker, char context, const char *task);

/* 1 ms on two CPUs, in which `app` is interrupted, reads from a disk, and draws. */
GString *text_of_machine(void);

/* One line for each span or point of a kind, as "owner name queued from to thread waiter". */
char *describe_series(const WeftTrace *trace, WeftSeriesKind kind);
#define assert_series(trace, kind, expected)                                                       \
    do {                                                                                           \
        g_autofree char *described = describe_series(trace, kind);                                 \
        g_assert_cmpstr(described, ==, expected);                                                  \
    } while (0)
