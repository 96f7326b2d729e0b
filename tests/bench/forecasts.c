/* Scores forecasts from 1 and 2 threads against the simulator's truth on larger machines. */
#include "analysis/diagnose/spread.h"
#include "tests/simulator/prospect.h"

#include <stdio.h>

#define MOST_MEDIAN_ERROR 0.25
/* A ceiling may be far too high, but one that the program passes by this much is wrong. */
#define MOST_EXCESS 1.25

static void score(uint32_t cpus, const char *pattern)
{
    g_autoptr(GArray) errors = g_array_new(FALSE, FALSE, sizeof(double));
    uint32_t passed = 0;
    uint32_t close = 0;
    printf("%-24s %4s %8s %6s %6s  %s\n", "program", "CPUs", "forecast", "truth", "error", "limit");
    for (const Program *program = programs(); program->name; program++) {
        if (!prospect_applies(program) || !g_pattern_match_simple(pattern, program->name))
            continue;
        const Prospect prospect = prospect_judge(program, cpus, 1);
        const double error = fabs(prospect_error(prospect));
        g_array_append_val(errors, error);
        passed += prospect.truth > MOST_EXCESS * prospect.forecast;
        close += error <= MOST_MEDIAN_ERROR;
        printf("%-24s %4u %8.2f %6.2f %+5.0f%%  %s\n", program->name, cpus, prospect.forecast,
               prospect.truth, 100 * prospect_error(prospect), prospect.cause);
    }
    if (errors->len == 0)
        return;
    const double median = weft_spread_of((double *)errors->data, errors->len).median;
    printf("\nAt %u CPUs the median error is %.1f%%, target at most %.0f%%: %s\n", cpus,
           100 * median, 100 * MOST_MEDIAN_ERROR, median <= MOST_MEDIAN_ERROR ? "holds" : "MISSES");
    printf("%u of %u are within that, and %u pass their ceiling by more than a quarter.\n\n", close,
           errors->len, passed);
}

/* The argument, if any, is a pattern for the programs' names. */
int main(int argc, char **argv)
{
    score(16, argc > 1 ? argv[1] : "*");
    score(64, argc > 1 ? argv[1] : "*");
    return 0;
}
