#include "tests/simulator/prospect.h"

#include "analysis/diagnose/compare/comparison.h"

#define SMALL_MACHINE 2

bool prospect_applies(const Program *program)
{
    for (uint32_t i = 0; i < MAX_STAGES && program->stages[i].pattern; i++) {
        if (program->stages[i].pattern->prepare)
            return false;
    }
    return program->threads == 0;
}

Prospect prospect_judge(const Program *program, uint32_t cpus, uint32_t seed)
{
    const Cell large = {program, cpus, SETTING_PLAIN, seed};
    const Cell small = {program, SMALL_MACHINE, SETTING_PLAIN, seed, .sized_for = cpus};
    g_autoptr(WeftRuns) runs = weft_runs_create();
    for (uint32_t threads = 1; threads <= SMALL_MACHINE; threads++)
        weft_runs_add(runs, "run", cell_run(&small, threads, 0, true).trace)->threads = threads;
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
    const double truth =
        (double)cell_run(&large, 1, 0, false).wall / (double)cell_run(&large, cpus, 0, false).wall;
    /* A program that ignores its thread count gets no forecast, and is told so. */
    if (!comparison->forecast)
        return (Prospect){1, truth, "none"};
    const WeftCeiling ceiling = weft_forecast_ceiling(comparison->forecast, cpus);
    return (Prospect){ceiling.speedup, truth,
                      ceiling.limit ? weft_cause_name(ceiling.limit->cause) : "cpu-bound"};
}
