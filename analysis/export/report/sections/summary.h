/* The sentences that open a report, for every output that has them. The caller owns each result. */
#pragma once

#include "analysis/query/scope.h"

/* The command, or else the process or processes that the threads belong to. */
char *weft_summary_title(const WeftScope *scope);

/* How many threads there were, for how long, and where their time went. */
char *weft_summary_sentences(const WeftScope *scope);

/* That much of the trace's CPU time is in processes outside the scope; NULL if little is. */
char *weft_summary_omission(const WeftScope *scope);

/* The reason with the most blocked time, or WEFT_REASON_NONE with none. */
WeftReason weft_summary_main_reason(const WeftShares *shares);

/* The scope's threads (uint32_t) that were alive or sampled in its range, by process. */
GArray *weft_summary_threads(const WeftScope *scope);

/* A wait in a few words: "mutex cache_lock", "disk /var/db", "timer", "blocked". `lock` may be
 * WEFT_NONE, and `object` NULL. */
char *weft_summary_describe_wait(const WeftTrace *trace, WeftReason reason, uint32_t lock,
                                 const char *object);
