/* What stood between a thread and its CPU. */
#pragma once

#include "analysis/model/trace.h"

typedef enum {
    WEFT_DELAY_THREAD,  /* `thread` ran; `name` is its work item, if it is a kernel worker */
    WEFT_DELAY_IRQ,     /* the handler of the interrupt `name` ran */
    WEFT_DELAY_SOFTIRQ, /* the softirq `name` ran */
    WEFT_DELAY_IDLE,    /* the CPU was leaving the idle state `name`, or else its idle loop */
    WEFT_DELAY_THROTTLED,
    WEFT_DELAY_UNKNOWN,
} WeftDelayKind;

typedef struct {
    WeftDelayKind kind;
    uint32_t thread;  /* or WEFT_NONE */
    const char *name; /* or NULL */
    int64_t time;
} WeftDelayPart;

/* Returns WeftDelayPart, longest first. They sum to the time in `range` for which the thread was
 * runnable. Takes time in proportion to what its CPUs did meanwhile. */
GArray *weft_delay_split(const WeftTrace *trace, uint32_t thread, WeftRange range);

/* The same for all that one CPU did in `range`, such as while a timer was overdue. */
GArray *weft_delay_split_cpu(const WeftTrace *trace, uint32_t cpu, WeftRange range);

/* The names used in JSON: "thread", "softirq". */
const char *weft_delay_kind_name(WeftDelayKind kind);

/* A phrase such as "cc1 812", "the NET_RX softirq" or "leaving idle (C6)". */
char *weft_delay_part_describe(const WeftTrace *trace, const WeftDelayPart *part);
