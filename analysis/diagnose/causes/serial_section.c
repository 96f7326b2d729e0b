/* A phase in which only one thread has work. */
#include "analysis/diagnose/account/prose.h"
#include "analysis/diagnose/run/workers.h"

enum {
    ALONE,
    ONE_AT_A_TIME
};

typedef struct {
    uint32_t awaited_at_once; /* threads */
} State;

static void *prepare(const WeftStudy *study)
{
    State *state = g_new0(State, 1);
    for (uint32_t i = 0; i < study->scope->thread_count; i++)
        state->awaited_at_once +=
            weft_thread_awaited_at_once(study->trace, study->scope->threads[i]) != NULL;
    return state;
}

/* Work that no other thread does is serial too if it goes on once they have finished theirs. */
static bool claim_gap(const WeftStudy *study, const void *state, const WeftGap *gap,
                      WeftCharge *charge)
{
    const bool is_left_over =
        !gap->shares_work && !gap->is_stage && gap->is_alone && gap->step->sample;
    if (!gap->is_serial && !gap->is_outside_region && !is_left_over)
        return false;
    charge->is_surely_alone = gap->is_outside_region;
    const WeftWait *wait = ((const State *)state)->awaited_at_once > 2
                               ? weft_thread_awaited_at_once(study->trace, gap->step->thread)
                               : NULL;
    if (wait) {
        charge->detail = ONE_AT_A_TIME;
        charge->stack = wait->stack;
    }
    return true;
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    if (found->detail == ONE_AT_A_TIME) {
        g_autofree char *place = weft_prose_place(study, finding->stack, "The program");
        finding->summary = g_strdup_printf(
            "%s starts a thread and at once waits for it, %s times, so only one runs at a time.",
            place, weft_format_count(((const State *)found->state)->awaited_at_once).text);
        finding->advice =
            g_strdup("Start them all before waiting for any. The future that std::async "
                     "returns waits when it is destroyed, so keep it.");
        return;
    }
    g_autofree char *place = weft_prose_mostly_in(study, found, finding->stack);
    const int64_t alone = found->cost / MAX(study->cpus - 1, 1);
    finding->summary = g_strdup_printf(
        "For %s of the run only one thread has work, %s.",
        weft_format_whole_percent(CLAMP(alone, 0, study->wall), study->wall).text, place);
    finding->advice = g_strdup(
        "Spread that work over the threads, overlap it with the parallel part, or make it faster.");
}

const WeftCauseRules weft_cause_serial_section = {
    .cause = WEFT_CAUSE_SERIAL_SECTION,
    .names_majority = true,
    .prepare = prepare,
    .claim_gap = claim_gap,
    .describe = describe,
};
