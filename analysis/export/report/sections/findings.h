/* Writes an array of WeftFinding, for `report`, `scale` and `compare`. */
#pragma once

#include "analysis/diagnose/finding.h"
#include "analysis/export/report/json.h"
#include "analysis/export/report/text/terminal.h"

#define WEFT_NO_FINDINGS                                                                           \
    "No findings in this one run. `weft scale` can tell more, by comparing thread counts."

/* The first `limit`, numbered, with no heading. `trace` is the one that they were found in. With
 * `has_evidence`, each also gets its stack and the options that show a typical stretch of it. */
void weft_findings_write(const WeftTrace *trace, const GArray *findings, uint32_t limit,
                         bool has_evidence, WeftTerminal *terminal);

/* What it costs and what mending it would gain, in a sentence or two. */
char *weft_findings_describe_cost(const WeftTrace *trace, const WeftFinding *finding);

/* The member `name`, with `cause` as the name of the limit's cause. */
void weft_limit_add(const WeftTrace *trace, const WeftLimit *limit, const char *name,
                    const char *cause, WeftJson *json);

/* The member `findings`. */
void weft_findings_add(const WeftTrace *trace, const GArray *findings, WeftJson *json);
