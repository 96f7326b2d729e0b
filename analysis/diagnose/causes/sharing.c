#include "analysis/diagnose/causes/sharing.h"

#include "analysis/diagnose/prose.h"

/* The data under a lock that has waiters for this share of the run moves with the lock, and is
 * cured with it. */
#define MIN_CONTENDED_SHARE 0.05

bool weft_sharing_claim(const WeftStudy *study, const WeftSampleView *view, WeftSharing sharing,
                        WeftCharge *charge)
{
    const WeftLockUse *use =
        study->lock_of_function[weft_study_culprit(study, view->sample->stack)];
    charge->object = view->line;
    return weft_cache_line_sharing(study->lines, view->line) == sharing &&
           !study->is_under_lock[view->sample->stack] &&
           !(use && (double)use->contended_time > MIN_CONTENDED_SHARE * (double)study->wall);
}

void weft_sharing_describe(const WeftStudy *study, const WeftCase *found, const char *fault,
                           WeftFinding *finding)
{
    const uint32_t line = weft_shares_top(found->objects, 0);
    g_autofree char *place = weft_prose_place(study, finding->stack, "a runtime library");
    g_autofree char *bytes = weft_cache_line_describe(study->lines, line);
    finding->object = weft_cache_line_name(study->lines, line);
    finding->summary =
        g_strdup_printf("In %s, threads %s %s, so the line keeps moving between CPUs: %s.", place,
                        fault, finding->object, bytes);
}
