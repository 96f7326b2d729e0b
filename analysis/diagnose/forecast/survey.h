/* The parts of a shape, each from a file of its own. */
#pragma once

#include "analysis/diagnose/forecast/shape.h"
#include "analysis/query/profile/units.h"

typedef enum {
    WEFT_DUTY_NONE,   /* no part of the job */
    WEFT_DUTY_SHARED, /* other threads do the same kind of work */
    WEFT_DUTY_OWN,    /* no other thread does it, but others work meanwhile */
    WEFT_DUTY_SERIAL,
} WeftDuty;

/* The steps of one run, as parts of its job. */
typedef struct {
    const WeftDiagnosis *diagnosis;
    const WeftStudy *study;
    uint8_t *duties; /* WeftDuty, by step */
    float *times;    /* by step: how much of the job it is */
    double job;
    bool *is_in_pool; /* by thread: it is one of those that share the main work */
    uint32_t pool_size;
} WeftSurvey;

/* Without `has_ends`, the time before the second thread starts and after it ends is left out. */
void weft_survey_init(WeftSurvey *survey, const WeftDiagnosis *diagnosis, bool has_ends);
void weft_survey_deinit(WeftSurvey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftSurvey, weft_survey_deinit)

/* A bottleneck with no time yet. */
#define WEFT_NO_BOTTLENECK                                                                         \
    ((WeftBottleneck){.range = {INT64_MAX, INT64_MIN}, .limit.cause = WEFT_CAUSE_UNEXPLAINED})

/* Adds time to a bottleneck, and widens its range to take in a step. */
void weft_bottleneck_add(WeftBottleneck *bottleneck, const WeftStep *step, double time);
void weft_bottleneck_deinit(WeftBottleneck *bottleneck);

/* Ends a tally of stacks. Returns the stack to name for it, or WEFT_STACK_NONE. */
uint32_t weft_survey_main_stack(const WeftSurvey *survey, WeftTally *stacks);

/* A time as a share of the job, "10%". */
WeftFigure weft_survey_share(const WeftSurvey *survey, double time);

/* These append WeftBottleneck rows. */
void weft_find_lock_bottlenecks(const WeftSurvey *survey, GArray *found);
void weft_find_piece_bottleneck(const WeftSurvey *survey, const WeftSurvey *base, GArray *found);

/* How many threads had the job's work, if that is fewer than were asked for; otherwise 0. */
uint32_t weft_survey_working_threads(const WeftSurvey *survey, const WeftSurvey *base);
