/* The CPUs that a thread may use. */
#pragma once

#include "analysis/query/scope.h"

/* Sets the flags, one for each CPU of the trace, of the online CPUs in a list such as 0-3,8. A NULL
 * list has them all. */
void weft_cpus_add(const WeftTrace *trace, const char *list, bool *has_cpu);

uint32_t weft_cpus_count(const WeftTrace *trace, const char *list);
