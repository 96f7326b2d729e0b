/* Reads futex calls from the text of system call events. Only this folder includes it. */
#pragma once

#include "analysis/import/text/scan.h"

/* The fields of one event, and what is being made of them. */
typedef struct {
    WeftScan scan;
    bool has_shifted_states;
    WeftSchedEvent *event;
} Parser;

/* Each returns false if the text is malformed. */
bool weft_parse_futex_enter(Parser *parser);
bool weft_parse_futex_wait(Parser *parser);
bool weft_parse_futex_wake(Parser *parser);
bool weft_parse_futex_waitv(Parser *parser);
bool weft_parse_futex_requeue(Parser *parser);
bool weft_parse_futex_exit(Parser *parser);

/* `NR 202 (7f12, 80, 2, 0, 0, 0)` and `NR 202 = -11`. Any other call becomes WEFT_SCHED_NONE. */
bool weft_parse_raw_call(Parser *parser);
