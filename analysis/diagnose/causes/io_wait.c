/* Blocked on storage, or on a pipe or socket whose other end is outside the program. */
#include "analysis/diagnose/prose.h"

enum {
    STORAGE,
    STREAM
};

static bool claim_absence(const WeftStudy *study, const WeftPresence *waiter, WeftCharge *charge)
{
    const WeftPresence origin = weft_presence_origin(study, waiter);
    const WeftPresence *absent = &origin;
    if (!absent->wait || weft_presence_awaits_peer(study, absent))
        return false;
    charge->thread = absent->thread;
    charge->stack = absent->wait->stack;
    charge->object = absent->reason;
    if (absent->reason == WEFT_REASON_DISK || absent->reason == WEFT_REASON_PAGE_FAULT) {
        charge->detail = STORAGE;
        return true;
    }
    /* In one trace alone, waiting for input cannot be told from having nothing to do. */
    charge->detail = STREAM;
    return study->is_whole && (!study->is_alone || study->cpus > 1) &&
           (absent->reason == WEFT_REASON_PIPE || absent->reason == WEFT_REASON_SOCKET ||
            absent->reason == WEFT_REASON_POLL || absent->reason == WEFT_REASON_TERMINAL);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_place(study, finding->stack, "The program");
    const char *call = weft_prose_call(study, finding->stack);
    finding->summary = g_strdup_printf(
        "%s waits for I/O (%s%s%s), which leaves %s of the CPUs' time unused.", place,
        weft_reason_label((WeftReason)weft_shares_top(found->objects, WEFT_REASON_DISK)),
        call ? ", in " : "", call ? call : "",
        weft_prose_share_of_run(study, found->time, study->cpus).text);
    finding->advice = g_strdup(found->detail == STORAGE
                                   ? "Read and write in larger pieces, sync less often, or overlap "
                                     "the I/O with the computing."
                                   : "More threads cannot help until the other end is faster. "
                                     "Batch the requests, or keep several in flight.");
}

const WeftCauseRules weft_cause_io_wait = {
    .cause = WEFT_CAUSE_IO_WAIT,
    .claim_absence = claim_absence,
    .spreads_work = true,
    .describe = describe,
};
