/* Throttled by a cgroup's CPU limit. */
#include "analysis/diagnose/account/prose.h"

static bool claim(const WeftStudy *study, const void *state, const WeftStep *step,
                  WeftCharge *charge)
{
    (void)study, (void)state;
    charge->stack = WEFT_STACK_NONE;
    return step->denial == WEFT_DENIAL_QUOTA;
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    const GArray *quotas = study->trace->quotas;
    const WeftFigure share = weft_prose_share_of_cpus(study, found);
    finding->advice = g_strdup("Raise the limit (cpu.max, cpu.cfs_quota_us, or a container's CPU "
                               "limit), or use no more threads than it has CPUs' worth.");
    if (quotas->len == 0) {
        finding->summary = g_strdup_printf(
            "A cgroup's CPU quota stopped the threads for %s of the run.", share.text);
        return;
    }
    const WeftQuotaRecord *quota = &g_array_index(quotas, WeftQuotaRecord, quotas->len - 1);
    finding->object = *quota->cgroup ? g_strdup(quota->cgroup) : NULL;
    finding->summary = g_strdup_printf(
        "The CPU quota of the cgroup %s allows %s of CPU time in every %s. The threads used it up, "
        "and were stopped for %s of the run.",
        finding->object ? finding->object : "that it ran in",
        weft_format_duration(quota->quota).text, weft_format_duration(quota->period).text,
        share.text);
}

const WeftCauseRules weft_cause_cpu_quota = {
    .cause = WEFT_CAUSE_CPU_QUOTA,
    .claim = claim,
    .describe = describe,
};
