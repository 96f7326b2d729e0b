/* Creating and ending many short threads. */
#include "analysis/diagnose/account/prose.h"

/* Starting and ending a thread costs some tens of microseconds, which is much of a life as short as
 * this. Whatever keeps such threads from running side by side is then cured with them. */
#define SHORT_LIFE (INT64_C(1000) * 1000)

/* A pool that is started once, or once for each of a few phases, is no churn. */
#define MOST_PHASES 8

typedef struct {
    uint32_t count;
    bool are_short;
} State;

static void *prepare(const WeftStudy *study)
{
    State state = {0};
    int64_t time = 0;
    for (uint32_t i = 0; i < study->scope->thread_count; i++) {
        const uint32_t index = study->scope->threads[i];
        const WeftThread *thread = &study->trace->threads[index];
        if (!thread->was_born || !thread->has_ended || !study->is_worker[index] ||
            study->trace->processes[thread->process].threads[0] == index)
            continue;
        WeftShares shares;
        weft_track_shares(&thread->track, study->scope->range, &shares);
        time += shares.state[WEFT_STATE_RUNNING];
        state.count++;
    }
    state.are_short = time < SHORT_LIFE * state.count;
    return state.count > MOST_PHASES * study->threads ? g_memdup2(&state, sizeof state) : NULL;
}

static bool claim(const WeftStudy *study, const void *state, const WeftStep *step,
                  WeftCharge *charge)
{
    if (step->denial == WEFT_DENIAL_WAKEUP)
        return !step->wait || step->reason == WEFT_REASON_JOIN;
    if (weft_study_operations(study, step) & WEFT_OP_THREAD_LIFE)
        return true;
    /* A thread that is being set up or torn down has none of the program's code on its stack. */
    return ((const State *)state)->are_short && step->sample &&
           weft_study_culprit(study, charge->stack) == 0;
}

static bool claim_gap(const WeftStudy *study, const void *state, const WeftGap *gap,
                      WeftCharge *charge)
{
    charge->stack = WEFT_STACK_NONE;
    const WeftThread *thread = &study->trace->threads[gap->step->thread];
    const bool is_brief = weft_range_length(weft_thread_life(thread)) < 4 * SHORT_LIFE;
    return ((const State *)state)->are_short && (is_brief || !gap->is_serial);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_place(study, finding->stack, "The program");
    finding->summary =
        g_strdup_printf("%s starts %s short threads. Starting, ending and waiting for them "
                        "takes much of the run.",
                        place, weft_format_count(((const State *)found->state)->count).text);
    finding->advice = g_strdup("Start the threads once and hand them the work, as a pool does.");
}

const WeftCauseRules weft_cause_thread_churn = {
    .cause = WEFT_CAUSE_THREAD_CHURN,
    .side_effect = 2,
    .prepare = prepare,
    .claim = claim,
    .claim_gap = claim_gap,
    .describe = describe,
};
