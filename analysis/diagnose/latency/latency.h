/* Findings about delays, as against throughput. They come from the trace itself, with no replay. */
#pragma once

#include "analysis/diagnose/finding.h"
#include "analysis/diagnose/run/study.h"
#include "analysis/query/latency/pace.h"
#include "analysis/query/latency/stalls.h"

/* Adds them to the findings of one trace, and drops those about a throughput that a clock sets. */
void weft_findings_add_latency(const WeftStudy *study, GArray *findings);

/* The rest is for this folder. */

/* What its parts know of the program. */
typedef struct {
    const WeftStudy *study;
    WeftStalls *stalls;
    GArray *findings;
    bool is_paced;       /* periodic threads, and those that they feed, do most of its work */
    bool is_mostly_idle; /* it leaves even one CPU idle for most of the time */
    bool *is_inverted;   /* by lock: it has a finding of priority inversion */
    bool *is_outranked;  /* by thread: it is the holder in one */
} WeftLatencyCase;

void weft_find_inversions(WeftLatencyCase *found);
void weft_find_late_cycles(WeftLatencyCase *found, const WeftPace *pace);

/* A finding with all but its cause, words and threads. */
WeftFinding weft_latency_finding(const WeftStudy *study, const WeftStall *stall, WeftRange worst);
