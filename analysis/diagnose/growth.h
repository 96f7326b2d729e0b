/* Explains why the same functions take more CPU time with more threads. It needs both runs. */
#pragma once

#include "analysis/diagnose/study.h"

/* One function's unclaimed samples in the two runs. */
typedef struct {
    uint32_t function; /* in the later run */
    WeftPlainWork base;
    WeftPlainWork other;
    int64_t base_time;
    int64_t time;
} WeftGrowth;

/* Adds to the ledger of `other`. Returns the extra time that may be either more work or memory. */
int64_t weft_charge_growth(const WeftStudy *base, WeftStudy *other);

/* The steps that belong to a cause. The first returns the factor by which the CPUs were slower. */
double weft_charge_slower_cpus(const WeftStudy *base, WeftStudy *other, const GArray *growths);
int64_t weft_charge_extra_work(const WeftStudy *base, WeftStudy *other, const GArray *growths,
                               double slowdown);
