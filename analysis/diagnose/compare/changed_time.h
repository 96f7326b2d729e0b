/* Which profile shows best how two runs differ. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"
#include "analysis/query/profile/profile.h"

/* CPU or waiting time, whichever changed more and has stacks. */
WeftProfileKind weft_comparison_changed_time(const WeftComparison *comparison);
