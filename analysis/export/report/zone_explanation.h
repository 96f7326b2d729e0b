/* A slow zone in plain words, for the report and the viewer. Free the results with g_free(). */
#pragma once

#include "analysis/query/zones/account.h"

/* "running", "waiting for cache_mutex" */
char *weft_zone_activity_describe(const WeftTrace *trace, const WeftActivityShare *activity);

/* Such as "It spent 41.0 ms running in collect (heap.c:80); a typical one spends 5.00 ms." */
char *weft_zone_explanation_describe(const WeftTrace *trace,
                                     const WeftZoneExplanation *explanation);
