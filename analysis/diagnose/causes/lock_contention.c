/* Waiting for a lock in user space, with the futex calls and switches that it brings. Locks that
 * are taken in one function make one finding. */
#include "analysis/classify/names.h"

#include "analysis/classify/runtimes/go.h"
#include "analysis/diagnose/account/prose.h"
#include "analysis/diagnose/run/objects.h"
#include "analysis/model/index/search.h"
#include "analysis/model/text.h"

enum {
    WAITING,
    CALLS
};

/* A view of this many mean waits shows threads taking turns. */
#define WAITS_IN_VIEW 60

/* How far to look, each way, for a thread's wait on a held lock. */
#define NEARBY_WAITS 8

typedef struct {
    uint32_t usual_site;                /* a stack, for the locks none of whose waits has one */
    const WeftLockUse *goroutines_lock; /* the costliest that goroutines park on; or NULL */
    bool contends_in[]; /* by function: its samples show a contended lock, waits or no waits */
} State;

static const WeftLockUse *use_of(const WeftStudy *study, uint32_t lock)
{
    return lock == WEFT_NONE || study->trace->locks[lock].kind == WEFT_REASON_KERNEL_LOCK
               ? NULL
               : study->locks->use_of_lock[lock];
}

static void *prepare(const WeftStudy *study)
{
    State *state = g_malloc0(sizeof *state + study->trace->stacks.function_count * sizeof(bool));
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        if (weft_study_operations(study, step) & WEFT_OP_CONTENDED)
            state->contends_in[weft_study_inner_function(study, step->sample->stack)] = true;
    }
    WeftTally tally;
    weft_tally_init(&tally);
    for (guint i = 0; i < study->locks->uses->len; i++) {
        const WeftLockUse *use = &g_array_index(study->locks->uses, WeftLockUse, i);
        if (use_of(study, use->lock) && weft_lock_use_site(use))
            weft_tally_add(&tally, weft_lock_use_site(use), 1, 1);
        const uint32_t waiter = weft_shares_top(use->waiter_stacks, WEFT_STACK_NONE);
        if (!state->goroutines_lock && waiter &&
            weft_go_classify_semaphore(&study->trace->stacks, waiter).kind != WEFT_REASON_NONE)
            state->goroutines_lock = use;
    }
    /* Only a site with many locks is likely to have those others too. */
    g_autoptr(GArray) sites = weft_tally_finish(&tally);
    if (sites->len > 0 && g_array_index(sites, WeftShare, 0).count > 2)
        state->usual_site = weft_shares_top(sites, WEFT_STACK_NONE);
    return state;
}

static uint32_t site_of(const State *state, const WeftLockUse *use)
{
    return weft_lock_use_site(use) ? weft_lock_use_site(use) : state->usual_site;
}

/* The lock of the thread's latest wait, or with `reach` of the nearest among that many each way. */
static const WeftLockUse *find_nearby_lock(const WeftStudy *study, const WeftStep *step,
                                           uint32_t reach)
{
    const WeftThread *thread = &study->trace->threads[step->thread];
    const uint32_t passed =
        MAX(weft_thread_waits(thread, (WeftRange){INT64_MIN, step->range.to}).end, 1);
    for (uint32_t i = 0; i <= 2 * reach; i++) {
        const uint32_t index = i % 2 ? passed + i / 2 : passed - 1 - i / 2;
        const WeftLockUse *use =
            index < thread->wait_count ? use_of(study, thread->waits[index].lock) : NULL;
        if (use)
            return use;
    }
    return NULL;
}

/* The lock whose own word a sample touches, as a library's inlined locking code does, or whose data
 * moves between CPUs along with it; or NULL. */
static const WeftLockUse *find_moving_lock(const WeftStudy *study, const WeftStep *step)
{
    const WeftSample *sample = step->sample;
    const WeftSharing sharing = weft_cache_line_sharing(
        study->lines, weft_cache_lines_find(study->lines, step->thread, sample));
    if (sharing != WEFT_SHARING_TRUE && sharing != WEFT_SHARING_FALSE)
        return NULL;
    const WeftLockUse *use =
        g_hash_table_lookup(study->locks->use_at_address, &sample->access_address);
    if (use && sharing == WEFT_SHARING_TRUE &&
        study->trace->locks[use->lock].process == study->trace->threads[step->thread].process)
        return use;
    use = use_of(study, study->locks->lock_around[sample->stack]);
    if (use)
        return use;
    use = study->locks->use_of_function[weft_study_inner_function(study, sample->stack)];
    return use && (double)use->contended_time > WEFT_NOTICEABLE * (double)study->wall ? use : NULL;
}

static bool claim_work(const WeftStudy *study, const State *state, const WeftStep *step,
                       const WeftLockUse **use)
{
    const uint16_t operations = weft_study_operations(study, step);
    const uint32_t function = weft_study_inner_function(study, step->sample->stack);
    const bool is_futex = operations & WEFT_OP_FUTEX;
    *use = find_moving_lock(study, step);
    if (*use)
        return true;
    if (operations & WEFT_OP_LOCKING) {
        *use = study->locks->use_of_function[function];
        *use = *use || !is_futex ? *use : find_nearby_lock(study, step, NEARBY_WAITS);
        /* Taking a lock that nobody waits for is ordinary work. */
        return *use || is_futex || (operations & WEFT_OP_SPIN_CALL) ||
               state->contends_in[function] || (step->sample->access & WEFT_ACCESS_WAIT_LOOP);
    }
    /* A stripped allocator spins for its own lock in a function without a name. */
    *use = study->locks->use_of_function[function];
    if (*use && study->trace->locks[(*use)->lock].inside && weft_study_is_spin(study, step) &&
        weft_stack_function(&study->trace->stacks, step->sample->stack)->is_runtime &&
        !(operations & (WEFT_OP_TEAM | WEFT_OP_IDLING)))
        return true;
    /* A futex call that its frames do not explain goes by what the thread last waited for. */
    *use = is_futex ? find_nearby_lock(study, step, 0) : NULL;
    if (!*use || !(operations & (WEFT_OP_SIGNALLING | WEFT_OP_BARRIER | WEFT_OP_TEAM)))
        return *use;
    const WeftLock *lock = &study->trace->locks[(*use)->lock];
    return lock->kind == WEFT_REASON_SEMAPHORE || (lock->name && weft_lock_known_advice(lock));
}

static bool claim(const WeftStudy *study, const void *state, const WeftStep *step,
                  WeftCharge *charge)
{
    const WeftLockUse *use = NULL;
    bool is_claimed = false;
    if (study->is_whole && weft_study_is_of_wakeups_mutex(study, step))
        return false;
    charge->detail = step->sample ? CALLS : WAITING;
    if (step->sample) {
        is_claimed = claim_work(study, state, step, &use);
    } else if (step->kind == WEFT_STEP_ACQUIRE || weft_step_is_of_wait(step)) {
        use = use_of(study, weft_step_lock(step));
        is_claimed = use || step->reason == WEFT_REASON_MUTEX || step->reason == WEFT_REASON_RWLOCK;
    }
    if (use) {
        charge->object = use->lock;
        charge->stack = site_of(state, use) ? site_of(state, use) : charge->stack;
    }
    return is_claimed;
}

/* A replay keeps work on the thread that ran it. But if goroutines were parked meanwhile, Go would
 * have run them on the idle threads, had they not needed the lock. */
static bool claim_gap(const WeftStudy *study, const void *state, const WeftGap *gap,
                      WeftCharge *charge)
{
    (void)study;
    const WeftLockUse *use = ((const State *)state)->goroutines_lock;
    if (!use)
        return false;
    const WeftHold *holds = (const WeftHold *)use->holds->data;
    const WeftRange range = gap->step->range;
    const uint32_t hold = WEFT_BISECT(n, use->holds->len, holds[n].range.to <= range.from);
    charge->object = use->lock;
    charge->stack = site_of(state, use);
    return hold < use->holds->len && holds[hold].range.from < range.to;
}

/* The library function that has most of the time of `function` in `work`; or 0. */
static uint32_t find_usual_call(const WeftStudy *study, const GArray *work, uint32_t function)
{
    WeftTally tally;
    weft_tally_init(&tally);
    int64_t total = 0;
    for (guint i = 0; i < work->len; i++) {
        const WeftShare *share = &g_array_index(work, WeftShare, i);
        if (weft_study_culprit(study, share->index) != function)
            continue;
        weft_tally_add(&tally, weft_stack_via_function(&study->trace->stacks, share->index),
                       share->time, 1);
        total += share->time;
    }
    g_autoptr(GArray) calls = weft_tally_finish(&tally);
    return calls->len > 0 && g_array_index(calls, WeftShare, 0).time > total / 2
               ? weft_shares_top(calls, 0)
               : 0;
}

/* The function in which the holder spends most of the time that others wait; or 0. */
static uint32_t find_held_work(const WeftStudy *study, const WeftLockUse *use, uint32_t holder)
{
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(WeftShare));
    uint64_t samples = 0;
    for (guint i = 0; i < use->holder_work->len; i++) {
        WeftShare share = g_array_index(use->holder_work, WeftShare, i);
        if (study->operations[share.index] & (WEFT_OP_LOCKING | WEFT_OP_FUTEX))
            share.index = WEFT_STACK_NONE;
        share.time = (int64_t)share.count;
        samples += share.count;
        g_array_append_val(work, share);
    }
    const WeftStacks *stacks = &study->trace->stacks;
    const uint32_t function = weft_study_culprit(study, weft_shares_majority(stacks, work));
    /* The holder's callers are no work that it could do elsewhere. */
    for (uint32_t frame = stacks->stacks[weft_stack_blamed_part(stacks, holder)].caller;
         weft_stack_has_frame(frame); frame = stacks->stacks[frame].caller) {
        if (weft_stack_frame(stacks, frame)->function == function)
            return 0;
    }
    if (samples < WEFT_MIN_SAMPLES)
        return 0;
    const uint32_t call =
        function == weft_study_culprit(study, holder) ? find_usual_call(study, work, function) : 0;
    return call ? call : function;
}

static char *advise(const WeftLock *lock, bool has_held_work, bool does_holder_wait)
{
    const char *known = weft_lock_known_advice(lock);
    if (known)
        return g_strdup(known);
    if (lock->taker)
        return g_strdup_printf(
            "The lock is not yours to shard. Give each thread its own instance of what it passes "
            "to %s, call that less often, or look for a setting of the library that avoids the "
            "lock.",
            lock->inside);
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

static void introduce(const WeftStudy *study, const WeftLockUse *use, uint32_t stack, GString *text)
{
    const WeftLock *lock = &study->trace->locks[use->lock];
    g_autofree char *label = weft_lock_label(lock);
    g_autofree char *library = weft_lock_library(lock);
    g_autofree char *place = weft_prose_place(study, stack, NULL);
    const char *via = weft_stack_via_name(&study->trace->stacks, stack);
    g_string_append(text, "Threads queue for ");
    if (lock->taker)
        g_string_append_printf(text, "%s's own lock", library ? library : "a library");
    else if (lock->inside)
        g_string_append_printf(text, "a lock inside %s", lock->inside);
    else
        g_string_append(text, label);
    if (!place)
        return;
    g_string_append_printf(text,
                           lock->taker               ? ", taken from %s"
                           : lock->inside            ? ", called from %s"
                           : use->holder_stacks->len ? ", which %s holds"
                                                     : " in %s",
                           place);
    if (via && (lock->taker || g_strcmp0(via, lock->inside) != 0))
        g_string_append_printf(text, ", in %s", via);
}

static void describe_one(const WeftStudy *study, const WeftLockUse *use, GString *text,
                         WeftFinding *finding)
{
    const WeftLock *lock = &study->trace->locks[use->lock];
    g_autofree char *label = weft_lock_label(lock);
    introduce(study, use, finding->stack, text);
    g_string_append_printf(text, ": %s wait%s, %s in all.",
                           weft_format_count(use->waits.count).text, weft_plural(use->waits.count),
                           weft_format_duration(use->waits.total).text);

    const uint32_t function = lock->inside ? 0 : find_held_work(study, use, finding->stack);
    g_autofree char *where =
        weft_main_object_describe(weft_main_object_of_holders(study->trace, use, holder_wait(use)));
    if (holder_wait(use) != WEFT_REASON_NONE)
        g_string_append_printf(text,
                               " While they wait, the holder is mostly waiting itself (%s%s).",
                               weft_reason_label(holder_wait(use)), where);
    else if (function)
        g_string_append_printf(text, " While they wait, the holder is mostly in %s.",
                               weft_text_short_name(study->trace->stacks.functions[function].name));
    /* A sync is part CPU time and part waiting, so it may have no majority of either. */
    const WeftMainObject file = weft_main_object_of_holders(study->trace, use, WEFT_REASON_DISK);
    if (holder_wait(use) == WEFT_REASON_NONE && file.name &&
        (double)file.total >= WEFT_NOTICEABLE * (double)weft_shares_total(&use->holder_states)) {
        g_autofree char *which = weft_main_object_describe(file);
        g_string_append_printf(text, " The holder waits for the disk for %s%s.",
                               weft_format_duration(file.total).text, which);
    }
    finding->advice = advise(lock, function != 0, holder_wait(use) != WEFT_REASON_NONE);
    finding->object = g_strdup(lock->name ? lock->name : label);
}

/* The locks of the finding's function, and the costliest of them. */
typedef struct {
    const WeftLockUse *top;
    uint32_t count;
    uint64_t waits;
    int64_t time;
} Group;

static Group find_group(const WeftStudy *study, const State *state, uint32_t function)
{
    Group group = {0};
    for (guint i = 0; i < study->locks->uses->len; i++) {
        const WeftLockUse *use = &g_array_index(study->locks->uses, WeftLockUse, i);
        if (!use_of(study, use->lock) || weft_study_culprit(study, site_of(state, use)) != function)
            continue;
        group = (Group){group.top ? group.top : use, group.count + 1,
                        group.waits + use->waits.count, group.time + use->waits.total};
    }
    return group;
}

/* One long wait does not make one. But it may have fewer waits than another that costs next to
 * nothing, as a Python lock has beside the GIL. */
static bool has_main_lock(const Group *group)
{
    return group->top->waits.total > group->time / 2 &&
           group->top->waits.count >= MIN(group->waits / group->count, WAITS_IN_VIEW);
}

static void describe_group(const WeftStudy *study, const Group *group, GString *text,
                           WeftFinding *finding)
{
    const WeftLock *lock = &study->trace->locks[group->top->lock];
    finding->stack = weft_shares_top(group->top->waiter_stacks, finding->stack);
    g_autofree char *place = weft_prose_place(study, finding->stack, "code without symbols");
    g_string_append_printf(
        text,
        "Threads queue for %s different locks%s%s, which are all taken in %s: %s waits, %s in all.",
        weft_format_count(group->count).text, lock->inside ? " inside " : "",
        lock->inside ? lock->inside : "", place, weft_format_count(group->waits).text,
        weft_format_duration(group->time).text);
    finding->advice = lock->inside
                          ? advise(lock, false, false)
                          : g_strdup("Do less while holding one, or divide the objects among the "
                                     "threads so that they do not want the same one at once.");
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    const Group group = find_group(study, found->state, finding->function);
    GString *text = g_string_new(NULL);
    if (!group.top) {
        g_autofree char *place =
            weft_prose_place_and_call(study, found, finding->stack, "code without symbols");
        g_string_printf(text, "Threads compete for a lock that they take in %s.", place);
        finding->advice = g_strdup("Do less while holding it, take it less often, or shard it.");
    } else {
        if (has_main_lock(&group))
            describe_one(study, group.top, text, finding);
        else
            describe_group(study, &group, text, finding);
        if (found->cpu_time > found->cost / 2)
            g_string_append(text, " Most of the cost is in handing the lock over.");
        finding->lock = group.top->lock;
        const int64_t middle = finding->range.from + weft_range_length(finding->range) / 2;
        const int64_t reach = (group.time / (int64_t)group.waits + 1) * WAITS_IN_VIEW / 2;
        finding->range =
            weft_range_intersect(finding->range, (WeftRange){middle - reach, middle + reach});
    }
    finding->summary = g_string_free(text, FALSE);
}

const WeftCauseRules weft_cause_lock_contention = {
    .cause = WEFT_CAUSE_LOCK_CONTENTION,
    .needs_overlap = true,
    .is_by_function = true,
    .side_effect = 1,
    .prepare = prepare,
    .claim = claim,
    .claim_gap = claim_gap,
    .describe = describe,
};
