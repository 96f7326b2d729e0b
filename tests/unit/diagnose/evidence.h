/* What every finding's evidence must be. */
#pragma once

#include "analysis/diagnose/finding.h"

/* Each finding's interval must be of its cause, and be whole and wide enough in its stretch. */
void assert_evidence(const WeftTrace *trace, const GArray *findings);
