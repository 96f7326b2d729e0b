/* Which suspect answers for which steps of one run. */
#pragma once

#include "analysis/diagnose/account/cause.h"

/* A cause in one place. */
typedef struct {
    uint32_t row;       /* in weft_cause_rules */
    uint32_t function;  /* 0 unless its cause goes by function */
    uint32_t is_gap;    /* its charges are for work to share out, and not for steps to remove */
    GArray *charges;    /* WeftCharge */
    bool is_shared_out; /* a gap that the user supposes to be cured */
} WeftSuspect;

typedef struct {
    const WeftStudy *study;
    void *states[WEFT_RULES_COUNT];
    WeftRowSet suspects; /* WeftSuspect */
    float *unclaimed;    /* by step, as a share of it */
    /* Threads take work as they come free, so a change to one of them does not leave it behind. */
    bool is_self_balancing;
    double full_speed_cpus; /* what all its CPUs together are worth, in the base's */
    int64_t undecided;      /* extra CPU time that may be either more work or memory */
} WeftLedger;

/* Puts each step to the causes. The study must outlive the ledger. */
WeftLedger *weft_ledger_create(const WeftStudy *study);
void weft_ledger_destroy(WeftLedger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftLedger, weft_ledger_destroy)

/* Once all else is charged: puts the work that leaves CPUs idle even then to the causes. */
void weft_ledger_charge_gaps(WeftLedger *ledger);

/* The index of a cause's suspect in this function, which is added if need be. */
uint32_t weft_ledger_find(WeftLedger *ledger, const WeftCauseRules *rules, uint32_t function);
void weft_ledger_charge(WeftLedger *ledger, uint32_t suspect, const WeftCharge *charge);

/* Leaves a part of a charge unclaimed again. The part is held to the range from 0 to 1. */
void weft_ledger_return(WeftLedger *ledger, WeftCharge *charge, double part);

/* The index of the suspect of a cause that does not go by function; or WEFT_NONE. */
uint32_t weft_ledger_lookup(const WeftLedger *ledger, const WeftCauseRules *rules, bool is_gap);

static inline uint32_t weft_ledger_size(const WeftLedger *ledger)
{
    return ledger->suspects.rows->len;
}

static inline const WeftSuspect *weft_ledger_suspect(const WeftLedger *ledger, uint32_t index)
{
    return &g_array_index(ledger->suspects.rows, WeftSuspect, index);
}

static inline const WeftCauseRules *weft_ledger_rules(const WeftLedger *ledger, uint32_t index)
{
    return weft_cause_rules[weft_ledger_suspect(ledger, index)->row];
}

/* Whether a gap's work is spread over the idle CPUs in every replay. */
static inline bool weft_ledger_shares_out(const WeftLedger *ledger, uint32_t index)
{
    const WeftSuspect *suspect = weft_ledger_suspect(ledger, index);
    return suspect->is_shared_out ||
           (suspect->is_gap && ledger->is_self_balancing &&
            weft_ledger_rules(ledger, index) == &weft_cause_load_imbalance);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `charge` is the name to declare */
#define WEFT_FOR_EACH_CHARGE(charge, suspect)                                                      \
    for (WeftCharge *charge = (WeftCharge *)(suspect)->charges->data,                              \
                    *charge##_end = charge + (suspect)->charges->len;                              \
         charge < charge##_end; charge++)
/* NOLINTEND(bugprone-macro-parentheses) */
