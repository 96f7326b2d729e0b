/* Waiting for a timer. */
#include "analysis/diagnose/account/prose.h"
#include "analysis/query/latency/pace.h"

static bool has_frames(const WeftZones *zones)
{
    for (guint i = 0; i < zones->rows->len; i++) {
        if (weft_zones_row(zones, i)->zones->is_frame)
            return true;
    }
    return false;
}

/* By thread: whether its sleeps count. By itself, a program that paces one thread, its frames or a
 * periodic or real-time thread with sleeps does as it was told. */
static void *prepare(const WeftStudy *study)
{
    const bool is_alone = study->kind == WEFT_STUDY_ALONE;
    if (!study->is_whole || (is_alone && (study->cpus <= 1 || has_frames(&study->trace->zones))))
        return NULL;
    bool *counts = g_new0(bool, study->trace->thread_count + 1);
    for (uint32_t i = 0; i < study->scope->thread_count; i++) {
        const uint32_t thread = study->scope->threads[i];
        WeftPace pace;
        counts[thread] = !is_alone || !(weft_pace_find_periodic(study->scope, thread, &pace) ||
                                        weft_pace_is_real_time(&pace));
    }
    return counts;
}

static bool claim(const WeftStudy *study, const void *state, const WeftStep *step,
                  WeftCharge *charge)
{
    (void)charge;
    const bool is_timers =
        weft_step_is_of_wait(step) &&
        (step->kind != WEFT_STEP_AWAIT || study->is_worker[step->thread]) &&
        (step->reason == WEFT_REASON_TIMER ||
         (step->wait->waker_kind == WEFT_WAKER_TIMER &&
          (weft_reason_is_futex(step->reason) || step->reason == WEFT_REASON_POLL)));
    return is_timers && ((const bool *)state)[step->thread];
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_place(study, finding->stack, "The program");
    const char *call = weft_prose_call(study, finding->stack);
    finding->summary = g_strdup_printf(
        "%s sleeps%s%s while there is work to do, which leaves %s of the "
        "CPUs' time unused.",
        place, call ? " in " : "", call ? call : "", weft_prose_share_of_cpus(study, found).text);
    finding->advice = g_strdup("Drop the sleep, or wait for the event itself, such as on a "
                               "condition variable, instead of polling.");
}

const WeftCauseRules weft_cause_sleep = {
    .cause = WEFT_CAUSE_SLEEP,
    .is_by_function = true,
    .prepare = prepare,
    .claim = claim,
    .describe = describe,
};
