/* Busy-waiting in user space. */
#include "analysis/diagnose/prose.h"

enum {
    LOOP,
    CALL
};

static bool claim_sample(const WeftStudy *study, const WeftSampleView *view, WeftCharge *charge)
{
    const bool is_on_spin_line =
        weft_cache_line_sharing(study->lines, view->line) == WEFT_SHARING_SPIN;
    charge->object = is_on_spin_line ? view->line : WEFT_NONE;
    charge->detail = view->operations & WEFT_OP_SPIN_CALL ? CALL : LOOP;
    return is_on_spin_line || charge->detail == CALL ||
           (view->sample->access & WEFT_ACCESS_WAIT_LOOP);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    const uint32_t line = weft_shares_top(found->objects, WEFT_NONE);
    if (line != WEFT_NONE)
        finding->object = weft_cache_line_name(study->lines, line);
    g_autofree char *place = weft_prose_place(study, finding->stack, "a runtime library");
    const char *call = found->detail == CALL ? weft_prose_call(study, finding->stack) : NULL;
    g_autofree char *what = finding->object ? g_strconcat(" on ", finding->object, NULL)
                            : call          ? g_strconcat(" with ", call, NULL)
                                            : g_strdup("");
    finding->summary = g_strdup_printf(
        "Threads busy-wait%s in %s. That looks like work, and takes %s of their CPU time.", what,
        place, weft_format_whole_percent(MIN(found->cpu_time, study->cpu), study->cpu).text);
    finding->advice =
        g_strdup(study->operations[finding->stack] & WEFT_OP_OPENMP
                     ? "Give each parallel region more work, so that there are fewer barriers."
                     : "Shorten what they wait for, or need it less often. If the wait must stay, "
                       "block on a mutex or condition variable, which frees the CPU.");
}

const WeftCauseRules weft_cause_spinning = {
    .cause = WEFT_CAUSE_SPINNING,
    .claim_sample = claim_sample,
    .is_by_function = true,
    .spreads_work = true,
    .describe = describe,
};
