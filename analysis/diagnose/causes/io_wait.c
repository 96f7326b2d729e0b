/* Blocked on storage, or on a pipe or socket whose other end is outside the program. */
#include "analysis/diagnose/account/prose.h"
#include "analysis/diagnose/run/objects.h"

enum {
    STORAGE,
    STREAM
};

static bool claim(const WeftStudy *study, const void *state, const WeftStep *step,
                  WeftCharge *charge)
{
    (void)state;
    if (!weft_step_is_of_wait(step) || step->kind == WEFT_STEP_AWAIT)
        return false;
    charge->object = step->reason;
    if (step->reason == WEFT_REASON_DISK || step->reason == WEFT_REASON_PAGE_FAULT) {
        charge->detail = STORAGE;
        return true;
    }
    const bool is_outside =
        step->wait->waker_kind != WEFT_WAKER_THREAD || !study->scope->has_thread[step->wait->waker];
    /* In one trace alone, waiting for input cannot be told from having nothing to do. */
    charge->detail = STREAM;
    return is_outside && study->is_whole && (study->kind != WEFT_STUDY_ALONE || study->cpus > 1) &&
           (step->reason == WEFT_REASON_PIPE || step->reason == WEFT_REASON_SOCKET ||
            step->reason == WEFT_REASON_POLL || step->reason == WEFT_REASON_TERMINAL);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_place(study, finding->stack, "The program");
    const char *call = weft_prose_call(study, finding->stack);
    const WeftReason reason = (WeftReason)weft_shares_top(found->objects, WEFT_REASON_DISK);
    const WeftMainObject object =
        weft_main_object_of_function(study->scope, finding->function, reason);
    g_autofree char *where = weft_main_object_describe(object);
    finding->object = g_strdup(object.name);
    finding->summary =
        g_strdup_printf("%s waits for I/O (%s%s%s%s), which leaves %s of the CPUs' time unused.",
                        place, weft_reason_label(reason), call ? ", in " : "", call ? call : "",
                        where, weft_prose_share_of_cpus(study, found).text);
    finding->advice = g_strdup(found->detail == STORAGE
                                   ? "Read and write in larger pieces, sync less often, or overlap "
                                     "the I/O with the computing."
                                   : "More threads cannot help until the other end is faster. "
                                     "Batch the requests, or keep several in flight.");
}

const WeftCauseRules weft_cause_io_wait = {
    .cause = WEFT_CAUSE_IO_WAIT,
    .is_by_function = true,
    .claim = claim,
    .describe = describe,
};
