/* The best speedup that more threads can bring, on a machine with a full CPU for each. It is a
 * ceiling: contention that the recorded runs did not have is not in it. */
#pragma once

#include "analysis/diagnose/finding.h"

#define WEFT_MAX_FORECAST_THREADS 65536

/* For the ceiling that no number of threads can pass. */
#define WEFT_ANY_THREADS UINT32_MAX

/* It points into its forecast. */
typedef struct {
    uint32_t threads;
    double speedup;         /* against the base; the median of the repeats */
    const WeftTrace *trace; /* that the limit's function is of */
    /* What sets the ceiling, and the same as a clause. Both are NULL if only the CPUs do. */
    const WeftLimit *limit;
    const char *reason;
} WeftCeiling;

typedef struct WeftDiagnosis WeftDiagnosis;
typedef struct WeftForecast WeftForecast;

/* `is_steady` is for runs that are judged by a rate, or are of a server. They have no fixed job to
 * come in pieces, and their start and end do not count. */
WeftForecast *weft_forecast_create(uint32_t base_cpus, bool is_steady);
void weft_forecast_destroy(WeftForecast *forecast);

/* Takes in one repeat of the last run. If that had more threads than CPUs, which hides some locks,
 * add those of the largest run that had not. The trace must outlive the forecast. */
void weft_forecast_add_repeat(WeftForecast *forecast, const WeftDiagnosis *diagnosis, bool is_last);

/* No ceiling for this many CPUs or more is then lower than a speedup that was measured. */
void weft_forecast_add_measure(WeftForecast *forecast, uint32_t cpus, double speedup);

/* These need a repeat of the last run. */
WeftCeiling weft_forecast_ceiling(const WeftForecast *forecast, uint32_t threads);
/* How many threads had work, if most repeats had work for fewer than were asked for; or 0. */
uint32_t weft_forecast_working_threads(const WeftForecast *forecast);
