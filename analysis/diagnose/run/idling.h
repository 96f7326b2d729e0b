/* How many workers had nothing to do at each time of the recording itself. */
#pragma once

#include "analysis/diagnose/run/study.h"

GArray *weft_idling_create(const WeftStudy *study);

/* A step's share of their time, as in WeftStepTiming.jobless. */
double weft_idling_during(const GArray *idling, const WeftStep *step);
