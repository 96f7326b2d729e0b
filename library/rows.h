/* Turns the results of queries into arrays of public rows, which depend only on the trace.
 * Unreferencing an array frees all that its rows own. */
#pragma once

#include "analysis/query/profile/profile.h"
#include "library/trace.h"

/* Elements that start with a LibweftWakeups. */
GArray *weft_public_wakeups(const LibweftTrace *trace, const WeftScope *scope);
/* LibweftFunction */
GArray *weft_public_functions(const WeftScope *scope, WeftProfileKind kind);
/* LibweftLock */
GArray *weft_public_locks(const LibweftTrace *trace, const WeftScope *scope);
/* LibweftFinding, from an array of WeftFinding. */
GArray *weft_public_findings(const LibweftTrace *trace, const GArray *findings);
