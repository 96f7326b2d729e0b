/* The CPU time of one run that was spent on, or left idle by, each cause. */
#pragma once

#include "analysis/diagnose/finding.h"
#include "analysis/model/row_set.h"

#define WEFT_DETAIL_COUNT 4
#define WEFT_LEDGER_BINS 64

typedef struct {
    WeftCause cause;
    uint32_t detail;   /* which of the cause's own kinds of evidence, below WEFT_DETAIL_COUNT */
    uint32_t stack;    /* of the culprit; or WEFT_STACK_NONE */
    uint32_t thread;   /* the culprit; or WEFT_NONE */
    uint32_t object;   /* the cause's own: a lock, a cache line, another thread; or WEFT_NONE */
    uint32_t spent_in; /* the function whose samples these are; or WEFT_NONE */
    uint32_t is_cpu;   /* time spent running, as against a CPU left idle */
    int64_t time;
} WeftCharge;

typedef struct {
    WeftRange range;
    WeftRowSet charges; /* WeftCharge */
    int64_t totals[WEFT_CAUSE_COUNT];
    int64_t bins[WEFT_CAUSE_COUNT][WEFT_LEDGER_BINS]; /* the totals over time */
} WeftLedger;

void weft_ledger_init(WeftLedger *ledger, WeftRange range);
void weft_ledger_deinit(WeftLedger *ledger);

/* `when` is outside the range for a charge that belongs to no one moment. */
void weft_ledger_add(WeftLedger *ledger, const WeftCharge *charge, int64_t when);

/* Whether threads get in each other's way on the CPUs, which slows the code around it too. */
static inline bool weft_cause_is_contention(WeftCause cause)
{
    return cause == WEFT_CAUSE_LOCK_CONTENTION || cause == WEFT_CAUSE_KERNEL_LOCK_CONTENTION ||
           cause == WEFT_CAUSE_SPINNING || cause == WEFT_CAUSE_FALSE_SHARING ||
           cause == WEFT_CAUSE_TRUE_SHARING;
}

/* The CPU time that such causes have claimed. */
int64_t weft_ledger_contended_time(const WeftLedger *ledger);

/* The stretch around the time at which a cause cost most. */
WeftRange weft_ledger_worst_stretch(const WeftLedger *ledger, WeftCause cause);
