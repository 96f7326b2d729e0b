/* Turns the results of queries into arrays of public rows, which depend only on the trace.
 * Unreferencing an array frees all that its rows own. */
#pragma once

#include "analysis/diagnose/finding.h"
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

/* One allocation, for g_free(). `cause` is the name of its cause. */
LibweftLimit *weft_public_limit(const WeftTrace *trace, const WeftLimit *limit, const char *cause);

/* The threads and the range that a public scope has chosen. */
const WeftScope *weft_public_scope_model(const LibweftScope *scope);
