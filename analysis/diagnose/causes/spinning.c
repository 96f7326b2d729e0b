/* Busy-waiting in user space. */
#include "analysis/diagnose/account/prose.h"

enum {
    LOOP,
    CALL,
    TEAM
};

/* A team that waits for a late thread is in the runtime's other code for far less than one part in
 * this many of the time that it spins. */
#define OVERHEAD_PARTS 3

typedef struct {
    /* A team spins for the barriers' own sake, and not for want of work. The runtime then
     * spends much time in its other code too. */
    bool are_regions_tiny;
} State;

static void *prepare(const WeftStudy *study)
{
    int64_t waiting = 0;
    int64_t other = 0;
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        const uint16_t operations = weft_study_operations(study, step);
        if ((operations & WEFT_OP_TEAM) && !(operations & (WEFT_OP_LOCKING | WEFT_OP_THREAD_LIFE)))
            *(weft_study_is_spin(study, step) ? &waiting : &other) += step->duration;
    }
    return g_memdup2(&(State){other > waiting / OVERHEAD_PARTS}, sizeof(State));
}

static bool claim(const WeftStudy *study, const void *state, const WeftStep *step,
                  WeftCharge *charge)
{
    const uint16_t operations = weft_study_operations(study, step);
    if (!step->sample || (operations & WEFT_OP_IDLING))
        return false;
    if (operations & WEFT_OP_TEAM) {
        charge->detail = TEAM;
        return ((const State *)state)->are_regions_tiny && weft_study_is_spin(study, step);
    }
    const uint32_t line = weft_cache_lines_find(study->lines, step->thread, step->sample);
    if (weft_cache_line_sharing(study->lines, line) == WEFT_SHARING_SPIN)
        charge->object = line;
    charge->detail = operations & WEFT_OP_SPIN_CALL ? CALL : LOOP;
    return charge->object != WEFT_NONE || weft_study_is_spin(study, step);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    const uint32_t line = weft_shares_top(found->objects, WEFT_NONE);
    if (line != WEFT_NONE)
        finding->object = weft_cache_line_name(study->lines, line);
    g_autofree char *place = weft_prose_place(study, finding->stack, "a runtime library");
    const char *call =
        found->detail == CALL ? weft_prose_call(study, weft_shares_top(found->stacks, 0)) : NULL;
    g_autofree char *what = finding->object ? g_strconcat(" on ", finding->object, NULL)
                            : call          ? g_strconcat(" with ", call, NULL)
                                            : g_strdup("");
    finding->summary = g_strdup_printf(
        "Threads busy-wait%s in %s. That looks like work, and takes %s of their CPU time.", what,
        place,
        weft_format_whole_percent(MIN(found->details[found->detail], study->cpu), study->cpu).text);
    finding->advice =
        g_strdup(found->detail == TEAM
                     ? "Give each parallel region more work, so that there are fewer barriers."
                     : "Shorten what they wait for, or need it less often. If the wait must stay, "
                       "block on a mutex or condition variable, which frees the CPU.");
}

const WeftCauseRules weft_cause_spinning = {
    .cause = WEFT_CAUSE_SPINNING,
    .is_by_function = true,
    .side_effect = 1,
    .prepare = prepare,
    .claim = claim,
    .describe = describe,
};
