/* How many of a scope's threads ran at once. */
#pragma once

#include "analysis/query/scope.h"

/* int64_t rows: row k is the time for which exactly k threads were running. The last is not 0. */
GArray *weft_scope_parallelism(const WeftScope *scope);

/* The mean numbers of running and of runnable threads in each of `count` equal parts of the range.
 */
void weft_scope_parallelism_over_time(const WeftScope *scope, uint32_t count, double *running,
                                      double *runnable);
