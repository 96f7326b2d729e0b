/* What each suspect costs a run, and what curing it would save, found by replaying the run.
 *
 * The causes are taken out one after another, and each is charged the CPUs' time that its removal
 * saves. The CPUs that still stand idle then are charged to the work that runs meanwhile. */
#pragma once

#include "analysis/diagnose/account/ledger.h"

/* The run that is accounted for: the recorded one, or one that the user has changed. */
typedef struct {
    const float *kept; /* by step; NULL keeps everything */
    uint32_t cpus;     /* 0 for those that it had */
} WeftVariant;

typedef struct {
    int64_t time;      /* of its steps as recorded, or of the CPUs that they leave idle */
    int64_t cost;      /* in CPU time */
    int64_t predicted; /* the wall time with it cured; -1 for one too small to have been tried */
    int64_t saving;    /* in wall time, by that cure alone */
} WeftWorth;

typedef struct {
    const WeftLedger *ledger;
    WeftVariant variant;
    uint32_t cpus;    /* that it could keep busy */
    int64_t replayed; /* the wall time */
    int64_t quiet;    /* the same without other processes and the recorder */
    int64_t costs[WEFT_RULES_COUNT];
    WeftWorth *worths;       /* by suspect */
    WeftStepTiming *timings; /* by step, once only the gaps are left */
} WeftAccount;

/* The ledger and the variant's array must outlive the account. */
WeftAccount *weft_account_create(const WeftLedger *ledger, WeftVariant variant);
void weft_account_destroy(WeftAccount *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftAccount, weft_account_destroy)

/* Whether the trace has what it takes to name a row of weft_cause_rules. */
bool weft_account_knows(const WeftAccount *account, uint32_t row);

/* Fills in the predictions and savings. */
void weft_account_predict(WeftAccount *account);

/* The suspect whose cure would save most once `cured` is cured, if it would save much; or
 * WEFT_NONE. It needs the predictions. */
uint32_t weft_account_next_limit(const WeftAccount *account, uint32_t cured);

/* The wall time of a variant, with nothing cured. */
int64_t weft_variant_wall(const WeftLedger *ledger, WeftVariant variant);

/* How much a charge counts for, in nanoseconds. */
double weft_account_weigh(const WeftAccount *account, const WeftSuspect *suspect,
                          const WeftCharge *charge);
