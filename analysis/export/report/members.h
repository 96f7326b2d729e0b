/* The groups of JSON members that several sections of a report have. */
#pragma once

#include "analysis/export/report/section.h"

/* The members `PREFIX_samples`, `PREFIX_ns` and, unless it is a CPU profile,
 * `PREFIX_estimated_ns`. */
void weft_report_add_weight(const WeftReport *report, WeftJson *json, const char *prefix,
                            const WeftWeight *weight);
/* The members `name` and `module`. */
void weft_report_add_function(const WeftReport *report, WeftJson *json, uint32_t function);
/* The total under the name given, the time in each state, and `blocked_by`. */
void weft_report_add_shares(WeftJson *json, const char *total_name, const WeftShares *shares);
/* An object from each reason for blocking to its time. */
void weft_report_add_reasons(WeftJson *json, const char *name,
                             const int64_t times[static WEFT_REASON_COUNT]);
/* The members `from_ns` and `to_ns`. */
void weft_report_add_range(const WeftReport *report, WeftJson *json, WeftRange range);
/* A stack, without its kernel frames unless it has no others. */
void weft_report_add_stack(const WeftReport *report, WeftJson *json, const char *name,
                           uint32_t stack);
/* The members `function`, the one to blame, `via` and `stack`. */
void weft_report_add_place(const WeftReport *report, WeftJson *json, uint32_t stack);
/* Arrays of WeftShare rows. */
void weft_report_add_stack_shares(const WeftReport *report, WeftJson *json, const char *name,
                                  const GArray *shares);
void weft_report_add_thread_shares(const WeftReport *report, WeftJson *json, const char *name,
                                   const GArray *shares);
