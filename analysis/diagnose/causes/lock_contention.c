/* Waiting for a lock in user space, with the futex calls and switches that it brings. */
#include "analysis/classify/names.h"
#include "analysis/diagnose/prose.h"

#include <string.h>

enum {
    WAITING,
    CALLS
};

/* A view of this many mean waits shows threads taking turns. */
#define WAITS_IN_VIEW 60
#define SHORTEST_WAIT_IN_VIEW 1000 /* nanoseconds */

/* A function stands out if it has over a third of the holders' samples, and this many. */
#define MIN_HELD_SAMPLES 5

static void blame_holder(const WeftLockUse *use, WeftCharge *charge)
{
    charge->object = use->lock;
    charge->thread = weft_shares_top(use->holder_threads, charge->thread);
    charge->stack =
        weft_shares_top(use->holder_stacks, weft_shares_top(use->waiter_stacks, charge->stack));
}

static bool claim_absence(const WeftStudy *study, const WeftPresence *absent, WeftCharge *charge)
{
    if (!absent->wait || absent->reason == WEFT_REASON_KERNEL_LOCK)
        return false;
    const WeftLockUse *use =
        absent->wait->lock == WEFT_NONE ? NULL : study->use_of_lock[absent->wait->lock];
    if (use)
        blame_holder(use, charge);
    charge->detail = WAITING;
    return use || weft_reason_is_lock(absent->reason);
}

/* The lock whose own word a sample touches while other threads do, as a library's inlined locking
 * code does; or NULL. */
static const WeftLockUse *find_touched_lock(const WeftStudy *study, const WeftSampleView *view)
{
    if (weft_cache_line_sharing(study->lines, view->line) != WEFT_SHARING_TRUE)
        return NULL;
    const WeftLockUse *use =
        g_hash_table_lookup(study->use_at_address, &view->sample->access_address);
    const uint32_t process = study->trace->threads[view->thread].process;
    return use && study->trace->locks[use->lock].process == process ? use : NULL;
}

static bool claim_sample(const WeftStudy *study, const WeftSampleView *view, WeftCharge *charge)
{
    charge->detail = CALLS;
    const WeftLockUse *touched = find_touched_lock(study, view);
    if (touched) {
        blame_holder(touched, charge);
        return true;
    }
    const bool is_locking = view->operations & WEFT_OP_LOCKING;
    const bool is_futex = view->operations & WEFT_OP_FUTEX;
    if (!is_locking && !is_futex)
        return false;
    const uint32_t function = weft_study_culprit(study, view->sample->stack);
    const WeftLockUse *use = study->lock_of_function[function];
    const WeftWait *nearby =
        weft_study_nearby_wait(study, view->thread, view->sample->time, is_locking);
    const WeftLockUse *nearby_use =
        nearby && nearby->lock != WEFT_NONE ? study->use_of_lock[nearby->lock] : NULL;
    /* A futex call that its frames do not explain goes by what the thread last waited for. */
    if (!is_locking && !nearby_use)
        return false;
    if (!is_locking && (view->operations & (WEFT_OP_SIGNALLING | WEFT_OP_BARRIER)) &&
        study->trace->locks[nearby_use->lock].kind != WEFT_REASON_SEMAPHORE &&
        !study->trace->locks[nearby_use->lock].name)
        return false;
    if (is_futex && (!use || !is_locking))
        use = nearby_use;
    /* Taking a lock that nobody waits for is ordinary work. */
    if (!use && !is_futex && !study->contends_in[function] &&
        !(view->sample->access & WEFT_ACCESS_WAIT_LOOP))
        return false;
    if (use)
        blame_holder(use, charge);
    return true;
}

/* The function in which the holder spends most of the time that others wait, if one stands out. */
static uint32_t find_held_work(const WeftStudy *study, const WeftLockUse *use)
{
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(WeftShare));
    uint64_t samples = 0;
    for (guint i = 0; i < use->holder_work->len; i++) {
        const WeftShare *share = &g_array_index(use->holder_work, WeftShare, i);
        samples += share->count;
        if (!(study->operations[share->index] & (WEFT_OP_LOCKING | WEFT_OP_FUTEX)))
            g_array_append_vals(work, share, 1);
    }
    g_autoptr(GArray) by_function = weft_shares_by_culprit(&study->trace->stacks, work);
    const bool stands_out =
        by_function->len > 0 &&
        g_array_index(by_function, WeftShare, 0).count >= MAX(samples / 3 + 1, MIN_HELD_SAMPLES);
    return stands_out ? weft_shares_top(by_function, 0) : WEFT_STACK_NONE;
}

static char *advise(const WeftLock *lock, bool has_held_work, bool does_holder_wait)
{
    const char *known = weft_lock_known_advice(lock);
    if (known)
        return g_strdup(known);
    if (lock->inside)
        return g_strdup_printf(
            "Call %s less often, or use a form of it that keeps its state per thread.",
            lock->inside);
    if (does_holder_wait)
        return g_strdup("Release the lock before waiting.");
    return g_strdup(has_held_work
                        ? "Do that work outside the lock, or shard the lock."
                        : "Take the lock less often, by batching or by giving each thread "
                          "its own copy of the data, or shard it.");
}

static WeftReason holder_wait(const WeftLockUse *use)
{
    for (int reason = WEFT_REASON_MUTEX; reason < WEFT_REASON_COUNT; reason++) {
        if (use->holder_states.reason[reason] > weft_shares_total(&use->holder_states) / 2)
            return (WeftReason)reason;
    }
    return WEFT_REASON_NONE;
}

static void describe_use(const WeftStudy *study, const WeftCase *found, const WeftLockUse *use,
                         WeftFinding *finding)
{
    const WeftLock *lock = &study->trace->locks[use->lock];
    g_autofree char *label = weft_lock_label(lock);
    g_autofree char *place = weft_prose_place(study, finding->stack, NULL);
    GString *text = g_string_new(NULL);
    if (lock->inside)
        g_string_append_printf(text, "Threads queue for a lock inside %s", lock->inside);
    else
        g_string_append_printf(text, "Threads queue for %s", label);
    if (place)
        g_string_append_printf(text,
                               lock->inside              ? ", called from %s"
                               : use->holder_stacks->len ? ", which %s holds"
                                                         : " in %s",
                               place);
    g_string_append_printf(text, ": %s wait%s, %s in all.",
                           weft_format_count(use->waits.count).text, weft_plural(use->waits.count),
                           weft_format_duration(use->waits.total).text);

    const uint32_t work = lock->inside ? WEFT_STACK_NONE : find_held_work(study, use);
    const uint32_t function = weft_study_culprit(study, work);
    if (holder_wait(use) != WEFT_REASON_NONE)
        g_string_append_printf(text, " While they wait, the holder is mostly waiting itself (%s).",
                               weft_reason_label(holder_wait(use)));
    else if (function)
        g_string_append_printf(text, " While they wait, the holder is mostly in %s.",
                               study->trace->stacks.functions[function].name);
    if (found->details[CALLS] > found->time / 2)
        g_string_append(text, " Most of the cost is in handing the lock over.");

    finding->summary = g_string_free(text, FALSE);
    finding->advice = advise(lock, function != 0, holder_wait(use) != WEFT_REASON_NONE);
    finding->object = g_strdup(lock->name ? lock->name : label);
    finding->lock = use->lock;
    const int64_t middle = finding->range.from + weft_range_length(finding->range) / 2;
    const int64_t reach = MAX(use->waits.total / (int64_t)use->waits.count, SHORTEST_WAIT_IN_VIEW) *
                          WAITS_IN_VIEW / 2;
    finding->range =
        weft_range_intersect(finding->range, (WeftRange){middle - reach, middle + reach});
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    const uint32_t lock = weft_shares_top(found->objects, WEFT_NONE);
    if (lock != WEFT_NONE) {
        describe_use(study, found, study->use_of_lock[lock], finding);
        return;
    }
    g_autofree char *place = weft_prose_place(study, finding->stack, "code without symbols");
    finding->summary = g_strdup_printf("Threads compete for a lock that they take in %s.", place);
    finding->advice = g_strdup("Do less while holding it, take it less often, or shard it.");
}

const WeftCauseRules weft_cause_lock_contention = {
    .cause = WEFT_CAUSE_LOCK_CONTENTION,
    .claim_sample = claim_sample,
    .claim_absence = claim_absence,
    .is_by_function = true,
    .spreads_work = true,
    .describe = describe,
};
