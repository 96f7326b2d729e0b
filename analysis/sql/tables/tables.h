/* The tables. Each is listed in analysis/sql/table.c, and described in docs/query.md. */
#pragma once

#include "analysis/sql/table.h"

extern const WeftSqlTable weft_sql_trace, weft_sql_processes, weft_sql_threads, weft_sql_spans,
    weft_sql_wakeups, weft_sql_priorities, weft_sql_locks, weft_sql_holds, weft_sql_samples,
    weft_sql_stacks, weft_sql_frames, weft_sql_zones, weft_sql_counters, weft_sql_cpus,
    weft_sql_cpu_spans, weft_sql_track_spans, weft_sql_track_values, weft_sql_findings,
    weft_sql_events, weft_sql_columns;
