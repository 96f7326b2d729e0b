/* Judges Weft's diagnosis of a simulated program against what its fixes truly save. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"
#include "tests/simulator/program.h"

typedef enum {
    GRADE_RIGHT,
    GRADE_MINOR, /* the fixes save too little for a miss to count, and nothing false comes first */
    GRADE_MISSED,
    GRADE_WRONG_CAUSE,
    GRADE_WRONG_ORDER, /* the first finding is true, but another matters more */
    GRADE_WRONG_FUNCTION,
    GRADE_FALSE_ALARM, /* on a healthy program */
} Grade;

typedef struct {
    const Pattern *pattern;
    uint32_t stage;
    int64_t fixed_wall; /* with this fix alone */
    bool may_be_first;
} Fault;

typedef struct {
    Cell cell;
    Outcome base; /* the traces of these two belong to `runs` */
    Outcome full;
    Fault faults[MAX_STAGES]; /* the one whose fix saves most is first */
    uint32_t fault_count;
    bool matters; /* there are faults, and fixing all of them saves enough */

    WeftRuns *runs;
    WeftComparison *comparison;
    GArray *findings; /* WeftFinding: those that were judged */
    Grade grade;
    uint32_t false_findings;
    const Fault *predicted_fault; /* that of the first finding if it may be first, else faults[0] */
    int64_t predicted_wall;       /* -1 with no prediction for it */
} Trial;

/* With `is_single`, judges what the full run's trace shows alone, as `weft report` does. */
Trial *trial_create(const Cell *cell, bool is_single);
void trial_destroy(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_destroy)

/* The function that a finding names, or "". */
const char *trial_function(const Trial *trial, const WeftFinding *finding);
/* Whether the cause is there at all. */
bool trial_has_cause(const Trial *trial, const char *cause);
bool trial_needs_prediction(const Trial *trial);
/* Relative and signed; 1 where the prediction is missing. */
double trial_prediction_error(const Trial *trial);

/* The CPU time that the full run lost to a cause, beyond what the base did: in truth, and by Weft's
 * account. Weft's unexplained time stands for LOSS_OVERHEAD. */
int64_t trial_true_loss(const Trial *trial, Loss loss);
int64_t trial_accounted_loss(const Trial *trial, Loss loss);

/* A loss has the name of its cause. */
const char *loss_name(Loss loss);
const char *setting_name(Setting setting);
const char *grade_name(Grade grade);
