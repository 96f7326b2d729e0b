/* Folds any number of threads into the few rows that a picture has room for. */
#pragma once

#include "analysis/query/scope.h"

typedef struct {
    char *name;      /* such as "worker", or "worker-* (16)" for several */
    GArray *threads; /* uint32_t */
    WeftShares shares;
} WeftReportLane;

/* At most `limit` lanes, which cover every thread that is alive in the scope. Each
 * thread has its own if they fit. Otherwise threads whose names differ only in a number share one,
 * the busiest come first, and the last takes all that are left. */
GArray *weft_report_lanes_create(const WeftScope *scope, uint32_t limit);
