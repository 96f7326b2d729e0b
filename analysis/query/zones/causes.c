/* Why one zone was slow, and whom it waited for. */
#include "analysis/query/zones/parts.h"

/* How many threads deep a wait is followed. */
#define MAX_HANDOVERS 8

/* A second cause matters if it has this share of the first one's extra time. */
#define MIN_SECOND_SHARE 0.25

static uint32_t costliest(const WeftTally *tally, uint32_t fallback)
{
    WeftShare best = {.index = fallback};
    for (guint i = 0; i < tally->rows.rows->len; i++) {
        const WeftShare *share = &g_array_index(tally->rows.rows, WeftShare, i);
        best = share->time > best.time ? *share : best;
    }
    return best.index;
}

static WeftZoneStep step_of(const WeftZoneAccount *account, const Entry *entry)
{
    const uint32_t stack = costliest(&entry->stacks, WEFT_STACK_NONE);
    const WeftStacks *stacks = &account->trace->stacks;
    uint32_t blamed = weft_stack_blamed_part(stacks, stack);
    while (is_inlined(stacks, blamed) &&
           weft_stack_blamed_part(stacks, stacks->stacks[blamed].caller))
        blamed = weft_stack_blamed_part(stacks, stacks->stacks[blamed].caller);
    const uint32_t other = costliest(&entry->others, WEFT_NONE);
    return (WeftZoneStep){entry->share, blamed ? blamed : stack,
                          other == WEFT_CPU_IDLE ? WEFT_NONE : other};
}

/* Adds what a blocked interval's waker did during `part`. Returns false if no thread is known. */
static bool follow_wait(WeftZoneAccount *path, const WeftWait *wait, WeftRange part, int handovers)
{
    if (wait->waker_kind != WEFT_WAKER_THREAD || handovers == MAX_HANDOVERS)
        return false;
    const WeftThread *waker = &path->trace->threads[wait->waker];
    const WeftSlice slice = weft_track_slice(&waker->track, part);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftRange inner = part_of(waker, i, part);
        if (!weft_state_is_blocked(waker->track.state[i]) ||
            !follow_wait(path, weft_thread_wait(waker, i), inner, handovers + 1))
            weft_zone_account_add_part(path, waker, i, inner, wait->waker);
    }
    return true;
}

static void find_path(const WeftTrace *trace, const WeftZone *zone,
                      WeftZoneExplanation *explanation)
{
    g_autoptr(WeftZoneAccount) path = weft_zone_account_create_empty(trace, 1);
    const WeftThread *thread = &trace->threads[zone->thread];
    const WeftSlice waits = weft_thread_waits(thread, zone->range);
    for (uint32_t w = waits.first; w < waits.end; w++) {
        const WeftWait *wait = &thread->waits[w];
        if (thread->track.reason[wait->interval] == explanation->cause.activity.reason &&
            wait->lock == explanation->cause.activity.lock)
            follow_wait(path, wait, part_of(thread, wait->interval, zone->range), 0);
    }
    while (explanation->step_count < WEFT_MAX_ZONE_STEPS) {
        Entry *largest = NULL;
        for (guint i = 0; i < path->entries.rows->len; i++) {
            if (entry_at(path, i)->share.time > (largest ? largest->share.time : 0))
                largest = entry_at(path, i);
        }
        if (!largest)
            break;
        explanation->path[explanation->step_count++] = step_of(path, largest);
        largest->share.time = 0;
    }
}

static void find_holders(const WeftTrace *trace, const WeftZone *zone,
                         WeftZoneExplanation *explanation)
{
    const WeftActivityShare *waiting = &explanation->cause.activity;
    if (!weft_reason_is_lock(waiting->reason) || waiting->lock == WEFT_NONE)
        return;
    g_autoptr(GArray) holders =
        weft_thread_lock_holders(trace, zone->thread, waiting->lock, zone->range);
    if (!holders || holders->len == 0)
        return;
    explanation->holder_count = holders->len;
    explanation->unknown_holder_time = waiting->time;
    for (guint i = 0; i < holders->len; i++) {
        explanation->unknown_holder_time -= g_array_index(holders, WeftHolder, i).time;
        if (i < WEFT_MAX_ZONE_HOLDERS)
            explanation->holders[i] = g_array_index(holders, WeftHolder, i);
    }
    explanation->cause.other = explanation->holders->thread;
    explanation->waker_stack = explanation->holders->stack;
}

/* On a busy machine, running for longer means queueing for longer too. This much of the extra
 * queueing is put down to the running. */
static int64_t induced_queueing(const WeftZoneAccount *own, const WeftZoneAccount *typical)
{
    const WeftActivityShare queued = {WEFT_ACTIVITY_QUEUED, WEFT_REASON_NONE, WEFT_NONE, WEFT_NONE,
                                      0};
    const int64_t usual_running = typical->running / typical->zone_count;
    const int64_t usual = mean_activity(typical, &queued);
    const double expected =
        (double)usual * (double)(own->running - usual_running) / (double)MAX(usual_running, 1);
    return (int64_t)MAX(MIN(expected, (double)(mean_activity(own, &queued) - usual)), 0);
}

/* The entry with the most extra time, other than `taken`; or NULL. */
static const Entry *find_cause(const WeftZoneAccount *own, const WeftZoneAccount *typical,
                               const Entry *taken, int64_t *most)
{
    const int64_t induced = taken ? 0 : induced_queueing(own, typical);
    const Entry *cause = NULL;
    for (guint i = 0; i < own->entries.rows->len; i++) {
        const Entry *entry = entry_at(own, i);
        int64_t extra = entry->share.time - mean_activity(typical, &entry->share);
        if (entry->share.kind == WEFT_ACTIVITY_RUNNING)
            extra += induced;
        else if (entry->share.kind == WEFT_ACTIVITY_QUEUED && !entry->share.reason)
            extra -= induced;
        if (entry != taken && (!cause || extra > *most)) {
            cause = entry;
            *most = extra;
        }
    }
    return cause;
}

static WeftZoneStep own_step(const WeftZoneAccount *own, const WeftZoneAccount *typical,
                             const Entry *entry)
{
    WeftZoneStep step = step_of(own, entry);
    if (step.activity.kind == WEFT_ACTIVITY_RUNNING)
        step.stack = weft_zone_accounts_find_culprit(own, typical);
    return step;
}

void weft_zone_explain(const WeftZone *zone, const WeftZoneAccount *typical,
                       WeftZoneExplanation *explanation)
{
    g_autoptr(WeftZoneAccount) own = weft_zone_account_create_empty(typical->trace, 1);
    weft_zone_account_add(own, zone);
    const WeftZoneStep none = {{WEFT_ACTIVITY_UNKNOWN, WEFT_REASON_NONE, WEFT_NONE, WEFT_NONE, 0},
                               WEFT_STACK_NONE,
                               WEFT_NONE};
    *explanation = (WeftZoneExplanation){.cause = none, .second = none};
    int64_t most = 0;
    int64_t next = 0;
    const Entry *cause = find_cause(own, typical, NULL, &most);
    if (!cause)
        return;
    explanation->cause = own_step(own, typical, cause);
    explanation->typical_time = mean_activity(typical, &cause->share);
    explanation->waker_stack = costliest(&cause->waker_stacks, WEFT_STACK_NONE);
    const Entry *second = find_cause(own, typical, cause, &next);
    if (second && next > 0 && (double)next >= (double)most * MIN_SECOND_SHARE)
        explanation->second = own_step(own, typical, second);
    if (cause->share.kind != WEFT_ACTIVITY_BLOCKED)
        return;
    find_holders(typical->trace, zone, explanation);
    find_path(typical->trace, zone, explanation);
}
