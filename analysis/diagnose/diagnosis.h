/* One run, studied and accounted for. */
#pragma once

#include "analysis/diagnose/account/account.h"

/* Takes the replayed and the recorded wall time. */
#define WEFT_ROUGH_REPLAY                                                                          \
    "Replayed with no change, the run takes %s where it really took %s, so the predictions are "   \
    "rough."

typedef struct WeftDiagnosis WeftDiagnosis;

struct WeftDiagnosis {
    const WeftDiagnosis *base; /* or NULL */
    WeftStudy *study;
    WeftLedger *ledger;
    WeftAccount *account;
};

/* The figures of one repeat, by row of weft_cause_rules. */
typedef struct {
    uint32_t cpus;
    int64_t wall;
    int64_t quiet; /* the wall time less what others took, the recorder too */
    /* How much of the time that its threads would run side by side on a quiet machine they really
     * did, from 0 to 1. */
    double overlap;
    int64_t gain; /* the wall time that running side by side would save there */
    int64_t sample_time;
    int64_t running[WEFT_RULES_COUNT]; /* the time of its claims that is spent on a CPU */
    int64_t costs[WEFT_RULES_COUNT];   /* in CPU time, less the base's */
    int64_t worths[WEFT_RULES_COUNT];  /* the same, or more where other causes hide it less alone */
    int64_t savings[WEFT_RULES_COUNT]; /* of its best suspect, as is the next */
    int64_t predicted[WEFT_RULES_COUNT]; /* -1 with none */
} WeftOutcome;

/* `threads` is as for weft_study_create(). The base, which may be NULL, must outlive the result. */
WeftDiagnosis *weft_diagnosis_create(const WeftScope *scope, WeftStudyKind kind, uint32_t threads,
                                     const WeftDiagnosis *base);
/* The same from a study of that base, which it takes over. */
WeftDiagnosis *weft_diagnosis_of_study(WeftStudy *study, const WeftDiagnosis *base);
void weft_diagnosis_destroy(WeftDiagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftDiagnosis, weft_diagnosis_destroy)

WeftOutcome weft_diagnosis_outcome(const WeftDiagnosis *diagnosis);

/* Makes it that of a repeat which does this many times the work. */
void weft_outcome_scale(WeftOutcome *outcome, double factor);

/* Whether the unchanged replay misses the recorded time by so much that predictions are rough. */
bool weft_diagnosis_is_rough(const WeftDiagnosis *diagnosis);

/* The tried suspect of a row that saves most but no more than `below`, which is WEFT_NONE at first;
 * or WEFT_NONE. */
uint32_t weft_account_next_best(const WeftAccount *account, uint32_t row, uint32_t below);

/* The suspect that stands for this one. A cause that has both is described by its steps, and not by
 * its gaps. */
const WeftSuspect *weft_account_described(const WeftAccount *account, uint32_t index);

/* A suspect in words, with no predictions. Free it with weft_finding_deinit(). */
WeftFinding weft_account_describe(const WeftAccount *account, uint32_t index, int64_t cost);
void weft_finding_deinit(WeftFinding *finding);

/* The same in short. The caller owns its object. */
WeftLimit weft_account_limit(const WeftAccount *account, uint32_t suspect);
