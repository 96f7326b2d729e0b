/* Turns a study's ledger into findings. */
#pragma once

#include "analysis/diagnose/study.h"

/* `net` is what each cause costs, once what it also costs a run with fewer threads is taken off. A
 * finding must cost at least `least`. */
GArray *weft_findings_create(const WeftStudy *study, const int64_t net[WEFT_CAUSE_COUNT],
                             int64_t least);
