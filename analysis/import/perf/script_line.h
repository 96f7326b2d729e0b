/* The lines that `perf script` prints. Its -F option may leave out almost any column. */
#pragma once

#include "analysis/import/text/scan.h"

/* `name pid/tid [cpu] time: period event: rest` */
typedef struct {
    WeftName task;
    int32_t pid; /* 0 if not known */
    int32_t tid;
    uint32_t cpu;    /* or WEFT_NO_CPU */
    int64_t time;    /* negative if not known */
    uint64_t period; /* 0 if not known */
    WeftName system; /* only a tracepoint has one */
    WeftName event;  /* without modifiers such as :u; empty if not known */
    WeftScan rest;
} WeftScriptHead;

/* `address symbol+0xoffset (module)` */
typedef struct {
    uint64_t address;
    uint64_t symbol_offset;
    WeftName symbol; /* empty if not known, like the module */
    WeftName module;
    bool has_module; /* the line ends in brackets, even if they hold [unknown] */
    bool is_inlined; /* the line then names no module */
    WeftName file;   /* from a line of its own below */
    uint32_t line;
} WeftScriptFrame;

bool weft_script_parse_head(WeftScan line, WeftScriptHead *head);
bool weft_script_parse_frame(WeftScan line, WeftScriptFrame *frame);
/* The frame that a sample with no call chain has on its own line. */
bool weft_script_parse_own_frame(const WeftScriptHead *head, WeftScriptFrame *frame);
/* Adds to `frame` a line such as `  cache.c:88`, which -F +srcline prints. */
bool weft_script_parse_source(WeftScan line, WeftScriptFrame *frame);

/* The scheduler event of a tracepoint or a switch record. Returns false if it is malformed. */
bool weft_script_parse_event(const WeftScriptHead *head, bool has_shifted_states,
                             WeftSchedEvent *event);

static inline bool weft_script_is_record(const WeftScriptHead *head)
{
    WeftScan event = weft_scan(head->event.text, head->event.size);
    return weft_scan_literal(&event, "PERF_RECORD_");
}

static inline bool weft_script_is_switch_record(const WeftScriptHead *head)
{
    return weft_name_is(head->event, "PERF_RECORD_SWITCH") ||
           weft_name_is(head->event, "PERF_RECORD_SWITCH_CPU_WIDE");
}

/* Whether it is a tracepoint or a switch record, as opposed to a sample or another record. */
static inline bool weft_script_is_event(const WeftScriptHead *head)
{
    return head->system.size > 0 || weft_script_is_switch_record(head);
}
