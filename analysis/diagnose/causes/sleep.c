/* Waiting for a timer. */
#include "analysis/diagnose/prose.h"

static bool has_frames(const WeftZones *zones)
{
    for (guint i = 0; i < zones->rows->len; i++) {
        if (weft_zones_row(zones, i)->zones->is_frame)
            return true;
    }
    return false;
}

static bool claim_absence(const WeftStudy *study, const WeftPresence *waiter, WeftCharge *charge)
{
    const WeftPresence origin = weft_presence_origin(study, waiter);
    const WeftPresence *absent = &origin;
    /* By itself, a program that paces one thread or its frames with sleeps does as it was told. */
    if (!absent->wait || !study->is_whole ||
        (study->is_alone && (study->cpus == 1 || has_frames(&study->trace->zones))))
        return false;
    charge->thread = absent->thread;
    charge->stack = absent->wait->stack;
    return absent->reason == WEFT_REASON_TIMER ||
           (absent->wait->waker_kind == WEFT_WAKER_TIMER &&
            (weft_reason_is_futex(absent->reason) || absent->reason == WEFT_REASON_POLL));
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_place(study, finding->stack, "The program");
    const char *call = weft_prose_call(study, finding->stack);
    finding->summary =
        g_strdup_printf("%s sleeps%s%s while there is work to do, which leaves %s of the "
                        "CPUs' time unused.",
                        place, call ? " in " : "", call ? call : "",
                        weft_prose_share_of_run(study, found->time, study->cpus).text);
    finding->advice = g_strdup("Drop the sleep, or wait for the event itself, such as on a "
                               "condition variable, instead of polling.");
}

const WeftCauseRules weft_cause_sleep = {
    .cause = WEFT_CAUSE_SLEEP,
    .claim_absence = claim_absence,
    .spreads_work = true,
    .describe = describe,
};
