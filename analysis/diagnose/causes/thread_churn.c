/* Creating and ending many short threads. */
#include "analysis/diagnose/prose.h"
#include "analysis/model/index/search.h"

/* About the time from clone to a new thread's first instruction, or from exit to the joiner's. */
#define TURNOVER_TIME (INT64_C(150) * 1000)

static bool is_near_turnover(const WeftStudy *study, int64_t time)
{
    const int64_t *times = (const int64_t *)study->turnover->data;
    const uint32_t passed =
        weft_times_count_until(times, study->turnover->len, time + TURNOVER_TIME);
    return passed > 0 && times[passed - 1] >= time - TURNOVER_TIME;
}

static bool claim_sample(const WeftStudy *study, const WeftSampleView *view, WeftCharge *charge)
{
    (void)charge;
    /* A thread that is being set up or torn down has none of the program's code on its stack. */
    return study->turnover->len > 0 && ((view->operations & WEFT_OP_THREAD_LIFE) ||
                                        weft_study_culprit(study, view->sample->stack) == 0);
}

static bool claim_absence(const WeftStudy *study, const WeftPresence *absent, WeftCharge *charge)
{
    const bool is_new =
        absent->moment.interval == 0 && study->trace->threads[absent->thread].was_born;
    charge->stack = WEFT_STACK_NONE;
    return study->turnover->len > 0 && weft_state_is_runnable(absent->moment.state) &&
           (is_new || absent->reason == WEFT_REASON_JOIN ||
            (!absent->wait && is_near_turnover(study, absent->moment.range.from)));
}

static bool claim_gap(const WeftStudy *study, const WeftGap *gap, WeftCharge *charge)
{
    charge->stack = WEFT_STACK_NONE;
    return is_near_turnover(study, gap->time);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    (void)found;
    g_autofree char *place = weft_prose_place(study, finding->stack, "The program");
    finding->summary =
        g_strdup_printf("%s starts %s short threads. Starting, ending and waiting for them "
                        "takes much of the run.",
                        place, weft_format_count(study->short_threads).text);
    finding->advice = g_strdup("Start the threads once and hand them the work, as a pool does.");
}

const WeftCauseRules weft_cause_thread_churn = {
    .cause = WEFT_CAUSE_THREAD_CHURN,
    .claim_sample = claim_sample,
    .claim_absence = claim_absence,
    .claim_gap = claim_gap,
    .spreads_work = true,
    .describe = describe,
};
