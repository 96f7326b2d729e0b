/* The same work on slower CPUs: a lower clock, an efficiency core, a shared SMT core, or time taken
 * by interrupts or the hypervisor. The recorded machine must show it; slowness alone is no
 * evidence. The machine sets the most that each step can have lost, and the functions that both
 * runs have say what part of that was really lost. */
#include "analysis/diagnose/account/growth.h"
#include "analysis/diagnose/account/prose.h"
#include "analysis/diagnose/run/cpu_speeds.h"

/* That part where the runs cannot tell. With it, busy SMT siblings run at 0.65 each. */
#define USUAL_PART 0.7

/* Of the functions that did not grow beyond what the machine allows. */
static double measure_part(const WeftLedger *ledger, const WeftGrowths *growths, const double *most)
{
    const double doubt = WEFT_NOTICEABLE / 2 * (double)ledger->study->cpu;
    double lost = USUAL_PART * doubt;
    double possible = doubt;
    for (uint32_t function = 1; function + 1 < growths->count; function++) {
        const WeftGrowth *row = &growths->rows[function];
        const double least = row->other.time - most[function];
        if (row->base.time <= 0 || row->is_contended ||
            least - row->base.time >
                WEFT_NOTICEABLE * least +
                    weft_sampling_noise(row->base.time, least, growths->sample_time))
            continue;
        lost += row->other.time - row->base.time;
        possible += most[function];
    }
    return CLAMP(lost / MAX(possible, 1), 0, 1);
}

/* The same cycles in more time are a slower clock, whatever the machine says of its clocks. */
static double count_slowness(const WeftGrowth *row)
{
    return weft_growth_counter_evidence(row) == WEFT_COUNTS_SAME_CYCLES
               ? 1 - row->base.time / MAX(row->other.time, row->base.time)
               : 0;
}

void weft_charge_slower_cpus(WeftLedger *ledger, const WeftGrowths *growths)
{
    const WeftStudy *study = ledger->study;
    const WeftGraph *graph = study->graph;
    g_autoptr(WeftCpuSpeeds) speeds = weft_cpu_speeds_create(study);
    g_autofree double *most = g_new0(double, growths->count);
    double part = 0;
    for (int pass = 0; pass < 2; pass++) {
        part = pass == 0 ? 0 : measure_part(ledger, growths, most);
        for (uint32_t i = 0; i < graph->step_count; i++) {
            const uint32_t function = weft_plain_work_function(ledger, i);
            WeftSlowness why = WEFT_SLOW_CLOCK;
            const double loss =
                function == WEFT_NONE ? 0 : weft_cpu_speeds_loss(speeds, &graph->steps[i], &why);
            const double counted =
                function == WEFT_NONE ? 0 : count_slowness(&growths->rows[function]);
            if (loss > 0 && pass == 0)
                most[function] += loss * (double)graph->steps[i].duration * ledger->unclaimed[i];
            else if (pass > 0 && MAX(loss * part, counted) > 0)
                weft_ledger_charge(
                    ledger, weft_ledger_find(ledger, &weft_cause_slower_cpu, 0),
                    &(WeftCharge){i, (float)MAX(loss * part, counted) * ledger->unclaimed[i],
                                  WEFT_STACK_NONE, WEFT_NONE, (uint8_t)why, false});
        }
    }
    ledger->full_speed_cpus =
        MAX(ledger->full_speed_cpus - part * weft_cpu_speeds_full_loss(speeds), 1);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    static const char *const why[] = {
        [WEFT_SLOW_CLOCK] = "they run at a lower clock or on slower cores",
        [WEFT_SLOW_SIBLING] = "they share physical cores (SMT)",
        [WEFT_SLOW_TAKEN] = "interrupts or the hypervisor take part of their CPUs",
    };
    finding->summary = g_strdup_printf(
        "With more threads, the same code takes %s longer because %s.",
        weft_format_whole_percent(found->time, study->cpu - found->time).text, why[found->detail]);
    finding->advice =
        g_strdup("This part of the loss is the machine's doing, and not the program's.");
}

const WeftCauseRules weft_cause_slower_cpu = {
    .cause = WEFT_CAUSE_SLOWER_CPU,
    .role = WEFT_ROLE_MACHINE,
    .describe = describe,
};
