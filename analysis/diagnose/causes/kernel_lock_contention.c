/* Waiting or spinning for another thread inside the kernel. */
#include "analysis/diagnose/prose.h"

enum {
    OTHER,
    MEMORY
};

static bool claim_absence(const WeftStudy *study, const WeftPresence *absent, WeftCharge *charge)
{
    if (absent->reason != WEFT_REASON_KERNEL_LOCK)
        return false;
    const uint32_t lock = absent->wait->lock;
    const WeftLockUse *use = lock == WEFT_NONE ? NULL : study->use_of_lock[lock];
    charge->stack = absent->wait->stack;
    if (use) {
        charge->object = lock;
        charge->stack = weft_shares_top(use->holder_stacks, charge->stack);
    }
    charge->detail = study->operations[charge->stack] & WEFT_OP_MEMORY ? MEMORY : OTHER;
    return true;
}

static bool claim_sample(const WeftStudy *study, const WeftSampleView *view, WeftCharge *charge)
{
    if (view->operations & WEFT_OP_FUTEX)
        return false;
    charge->detail = view->operations & WEFT_OP_MEMORY ? MEMORY : OTHER;
    /* Only a second run can show how much of the memory calls' time is due to the other threads. */
    return (view->operations & WEFT_OP_KERNEL_SPIN) ||
           (charge->detail == MEMORY && study->has_memory_contention && !study->is_alone);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    finding->lock = weft_shares_top(found->objects, WEFT_NONE);
    if (finding->lock != WEFT_NONE)
        finding->object = weft_lock_label(&study->trace->locks[finding->lock]);
    g_autofree char *place = weft_prose_place(study, finding->stack, "the program");
    const char *call = weft_prose_call(study, finding->stack);
    g_autofree char *through = call ? g_strdup_printf(", through %s", call) : g_strdup("");
    g_autofree char *which =
        finding->object ? g_strdup_printf(" (%s)", finding->object) : g_strdup("");
    if (found->detail == MEMORY) {
        finding->summary = g_strdup_printf(
            "Threads hold each other up in the kernel%s, because they share one address space and "
            "%s keeps changing it or faulting pages in%s.",
            which, place, through);
        finding->advice =
            g_strdup("Reuse memory instead of returning it to the kernel. For malloc, raising "
                     "M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD with mallopt does that.");
    } else {
        finding->summary = g_strdup_printf(
            "Threads queue for a lock in the kernel%s, which %s needs%s.", which, place, through);
        finding->advice = g_strdup(
            "Make fewer and larger system calls, or give each thread a file or socket of its own.");
    }
}

const WeftCauseRules weft_cause_kernel_lock_contention = {
    .cause = WEFT_CAUSE_KERNEL_LOCK_CONTENTION,
    .claim_sample = claim_sample,
    .claim_absence = claim_absence,
    .spreads_work = true,
    .describe = describe,
};
