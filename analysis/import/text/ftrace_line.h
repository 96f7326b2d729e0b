/* Takes apart one line of ftrace text, as the kernel, trace-cmd and Android's tools print it:
 *
 *     instance:  name-12  ( 10) [003] d.s5.  5.212220: (+320) sched_waking: comm=...
 *
 * The instance, the process in parentheses, the flags and the (+delay) may each be absent. The
 * latency format has `3d.s5.` for the CPU and flags, and may have `12us+` for the time. */
#pragma once

#include "analysis/import/text/scan.h"

typedef struct {
    WeftName instance;
    WeftName task; /* as the head has it, which may be a later name or a placeholder */
    WeftName event;
    WeftName fields;
    int64_t time;
    bool is_latency_format;
    bool has_bare_time; /* an integer with no unit, taken as nanoseconds */
    uint32_t cpu;       /* below WEFT_MAX_CPUS */
    int32_t tid;
    int32_t pid; /* 0 if not known */
    WeftContext context;
} WeftFtraceLine;

/* As weft_scan_line(), and also drops the `\n\` with which systrace continues a string. */
bool weft_ftrace_next_line(WeftScan *text, WeftScan *line);

/* Returns false for a line that is not an event. */
bool weft_ftrace_line_parse(WeftScan line, WeftFtraceLine *parsed);

/* Sets all of `event`. Returns false if the line's fields are malformed. */
bool weft_ftrace_line_decode(const WeftFtraceLine *line, bool has_shifted_states,
                             WeftSchedEvent *event);

/* `CPU:2 [LOST 321 EVENTS]`, `CPU:2 [EVENTS DROPPED]` and `##### CPU 2 buffer started ####`.
 * `count` is 0 where the line has none. */
bool weft_ftrace_loss_parse(WeftScan line, uint32_t *cpu, uint64_t *count);

/* ` => schedule+0x5d/0xe0 [module]` and `=> schedule (ffffffff8100a0b0)`. `function` is empty
 * where the line has only an address. */
bool weft_ftrace_frame_parse(WeftScan line, WeftName *function, uint64_t *address);
