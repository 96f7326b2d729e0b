#include "analysis/query/zone_account.h"

#include <string.h>

/* How many threads deep a wait is followed. */
#define MAX_HANDOVERS 8

/* A function stands for its caller if it has this share of the caller's extra time. */
#define MIN_CALLEE_SHARE 0.8

/* A second cause matters if it has this share of the first one's extra time. */
#define MIN_SECOND_SHARE 0.25

/* Deeper frames are not looked at, which bounds the work that a damaged file can cause. */
#define MAX_STACK_DEPTH 4096

typedef struct {
    WeftActivityShare share;
    WeftTally stacks; /* while running, by count */
    WeftTally others;
    WeftTally waker_stacks;
} Entry;

/* What a function and its callees were seen in. */
typedef struct {
    uint32_t function;
    uint32_t stack; /* up to the function, in the last sample that had it */
    uint64_t samples;
    uint64_t last_sample;
} Presence;

struct WeftZoneAccount {
    const WeftTrace *trace;
    WeftRowSet entries;   /* Entry, with total times */
    WeftRowSet functions; /* Presence, in the zones' own threads */
    uint64_t samples;
    int64_t running;
    int64_t zone_count;
};

static WeftActivityShare activity_of(const WeftThread *thread, uint32_t interval, uint32_t owner)
{
    const WeftState state = thread->track.state[interval];
    WeftActivityShare share = {WEFT_ACTIVITY_UNKNOWN, thread->track.reason[interval], WEFT_NONE,
                               owner, 0};
    if (state == WEFT_STATE_RUNNING) {
        share.kind = WEFT_ACTIVITY_RUNNING;
    } else if (weft_state_is_runnable(state)) {
        share.kind = WEFT_ACTIVITY_QUEUED;
    } else if (weft_state_is_blocked(state)) {
        share.kind = WEFT_ACTIVITY_BLOCKED;
        share.lock = weft_thread_wait(thread, interval)->lock;
    }
    return share;
}

static Entry *entry_for(WeftZoneAccount *account, WeftActivityShare share)
{
    const guint count = account->entries.rows->len;
    Entry *entry = weft_row_set_get(&account->entries, &(Entry){.share = share});
    if (account->entries.rows->len > count) {
        weft_tally_init(&entry->stacks);
        weft_tally_init(&entry->others);
        weft_tally_init(&entry->waker_stacks);
    }
    return entry;
}

static void add_sample(WeftZoneAccount *account, uint32_t stack)
{
    const WeftStacks *stacks = &account->trace->stacks;
    account->samples++;
    for (int depth = 0; weft_stack_has_frame(stack) && depth < MAX_STACK_DEPTH;
         stack = stacks->stacks[stack].caller, depth++) {
        if (weft_stack_function(stacks, stack)->is_runtime)
            continue;
        Presence *presence =
            weft_row_set_get(&account->functions,
                             &(Presence){.function = weft_stack_frame(stacks, stack)->function});
        presence->samples += presence->last_sample != account->samples;
        presence->last_sample = account->samples;
        presence->stack = stack;
    }
}

static void add_cpu_holders(Entry *entry, const WeftCpuTrack *track, WeftRange queued)
{
    const WeftSlice slice = weft_cpu_track_slice(track, queued);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftRange run = {track->start[i], track->start[i + 1]};
        if (track->thread[i] != WEFT_CPU_UNKNOWN)
            weft_tally_add(&entry->others, track->thread[i],
                           weft_range_length(weft_range_intersect(run, queued)), 1);
    }
}

/* `owner` is as `thread` in WeftActivityShare. */
static void add_interval(WeftZoneAccount *account, const WeftThread *thread, uint32_t interval,
                         WeftRange part, uint32_t owner)
{
    const WeftTrace *trace = account->trace;
    const int64_t length = weft_range_length(part);
    Entry *entry = entry_for(account, activity_of(thread, interval, owner));
    entry->share.time += length;
    if (entry->share.kind == WEFT_ACTIVITY_RUNNING) {
        const WeftSlice samples = weft_thread_samples(thread, part);
        account->running += length;
        for (uint32_t i = samples.first; i < samples.end; i++) {
            weft_tally_add(&entry->stacks, thread->samples[i].stack, 1, 1);
            add_sample(account, thread->samples[i].stack);
        }
    } else if (entry->share.kind == WEFT_ACTIVITY_BLOCKED) {
        const WeftWait *wait = weft_thread_wait(thread, interval);
        weft_tally_add(&entry->stacks, wait->stack, length, 1);
        weft_tally_add(&entry->waker_stacks, wait->waker_stack, length, 1);
        weft_tally_add(&entry->others,
                       wait->waker_kind == WEFT_WAKER_THREAD ? wait->waker : WEFT_NONE, length, 1);
    } else if (entry->share.kind == WEFT_ACTIVITY_QUEUED &&
               entry->share.reason != WEFT_REASON_THROTTLED &&
               thread->track.detail[interval] < trace->cpu_count) {
        add_cpu_holders(entry, &trace->cpus[thread->track.detail[interval]].track, part);
    }
}

static WeftZoneAccount *account_create(const WeftTrace *trace, guint zone_count)
{
    WeftZoneAccount *account = g_new0(WeftZoneAccount, 1);
    account->trace = trace;
    account->zone_count = MAX(zone_count, 1);
    weft_row_set_init(&account->entries, sizeof(Entry), offsetof(WeftActivityShare, time));
    weft_row_set_init(&account->functions, sizeof(Presence), sizeof(uint32_t));
    return account;
}

static WeftRange part_of(const WeftThread *thread, uint32_t interval, WeftRange range)
{
    return weft_range_intersect(weft_track_interval(&thread->track, interval), range);
}

static void add_zone(WeftZoneAccount *account, const WeftZone *zone)
{
    const WeftThread *thread = &account->trace->threads[zone->thread];
    const WeftSlice slice = weft_track_slice(&thread->track, zone->range);
    for (uint32_t i = slice.first; i < slice.end; i++)
        add_interval(account, thread, i, part_of(thread, i, zone->range), WEFT_NONE);
}

WeftZoneAccount *weft_zone_account_create(const WeftTrace *trace, const GPtrArray *zones)
{
    WeftZoneAccount *account = account_create(trace, zones->len);
    for (guint i = 0; i < zones->len; i++)
        add_zone(account, zones->pdata[i]);
    return account;
}

static Entry *entry_at(const WeftZoneAccount *account, guint index)
{
    return &g_array_index(account->entries.rows, Entry, index);
}

void weft_zone_account_destroy(WeftZoneAccount *account)
{
    for (guint i = 0; i < account->entries.rows->len; i++) {
        weft_row_set_deinit(&entry_at(account, i)->stacks.rows);
        weft_row_set_deinit(&entry_at(account, i)->others.rows);
        weft_row_set_deinit(&entry_at(account, i)->waker_stacks.rows);
    }
    weft_row_set_deinit(&account->entries);
    weft_row_set_deinit(&account->functions);
    g_free(account);
}

static int64_t mean_activity(const WeftZoneAccount *account, const WeftActivityShare *share)
{
    const uint32_t row = weft_row_set_find(&account->entries, share);
    return row == WEFT_NONE ? 0 : entry_at(account, row)->share.time / account->zone_count;
}

static int64_t mean_function(const WeftZoneAccount *account, uint32_t function)
{
    const uint32_t row = weft_row_set_find(&account->functions, &function);
    if (row == WEFT_NONE)
        return 0;
    const uint64_t samples = g_array_index(account->functions.rows, Presence, row).samples;
    return (int64_t)((double)account->running * (double)samples / (double)account->samples) /
           account->zone_count;
}

static int64_t extra_time(const WeftZoneAccount *slow, const WeftZoneAccount *typical,
                          uint32_t function)
{
    return mean_function(slow, function) - mean_function(typical, function);
}

static bool is_inlined(const WeftStacks *stacks, uint32_t stack)
{
    return weft_stack_frame(stacks, stack)->flags & WEFT_FRAME_INLINED;
}

static int compare_differences(gconstpointer a, gconstpointer b)
{
    const WeftZoneDifference *left = a;
    const WeftZoneDifference *right = b;
    const int64_t lead =
        (left->slow_time - left->typical_time) - (right->slow_time - right->typical_time);
    return (lead < 0) - (lead > 0);
}

/* Where a callee has its caller's extra time, one of them is enough: not an inlined one, and else
 * the one that typical zones spend less in. */
static GHashTable *find_echoes(const WeftZoneAccount *slow, const WeftZoneAccount *typical)
{
    const WeftStacks *stacks = &slow->trace->stacks;
    GHashTable *echoes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < slow->functions.rows->len; i++) {
        const Presence *callee = &g_array_index(slow->functions.rows, Presence, i);
        const uint32_t above = weft_stack_blamed_part(stacks, stacks->stacks[callee->stack].caller);
        const uint32_t caller = weft_stack_frame(stacks, above)->function;
        if (!above || caller == callee->function ||
            (double)extra_time(slow, typical, callee->function) <
                (double)extra_time(slow, typical, caller) * MIN_CALLEE_SHARE)
            continue;
        const bool is_helper =
            is_inlined(stacks, callee->stack) ||
            mean_function(typical, callee->function) > mean_function(typical, caller);
        g_hash_table_add(echoes, GUINT_TO_POINTER(is_helper ? callee->function : caller));
    }
    return echoes;
}

GArray *weft_zone_accounts_compare(const WeftZoneAccount *slow, const WeftZoneAccount *typical)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(WeftZoneDifference));
    for (guint i = 0; i < slow->entries.rows->len; i++) {
        const WeftActivityShare *share = &entry_at(slow, i)->share;
        const WeftZoneDifference row = {WEFT_NONE, *share, mean_activity(slow, share),
                                        mean_activity(typical, share)};
        if (row.slow_time > row.typical_time &&
            (share->kind != WEFT_ACTIVITY_RUNNING || !slow->samples))
            g_array_append_val(rows, row);
    }
    g_autoptr(GHashTable) echoes = find_echoes(slow, typical);
    for (guint i = 0; i < slow->functions.rows->len; i++) {
        const uint32_t function = g_array_index(slow->functions.rows, Presence, i).function;
        const WeftZoneDifference row = {function,
                                        {.lock = WEFT_NONE, .thread = WEFT_NONE},
                                        mean_function(slow, function),
                                        mean_function(typical, function)};
        if (row.slow_time > row.typical_time &&
            !g_hash_table_contains(echoes, GUINT_TO_POINTER(function)))
            g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_differences);
    return rows;
}

static uint32_t costliest(const WeftTally *tally, uint32_t fallback)
{
    WeftShare best = {.index = fallback};
    for (guint i = 0; i < tally->rows.rows->len; i++) {
        const WeftShare *share = &g_array_index(tally->rows.rows, WeftShare, i);
        best = share->time > best.time ? *share : best;
    }
    return best.index;
}

/* Of the functions that have most of the extra time, the one that typical zones spend the least in.
 * That is neither their common caller nor a helper that all of them use. Between equals it is the
 * innermost that is not inlined. */
static uint32_t find_culprit(const WeftZoneAccount *slow, const WeftZoneAccount *typical)
{
    const WeftStacks *stacks = &slow->trace->stacks;
    const Presence *all = (const Presence *)slow->functions.rows->data;
    int64_t most = 1;
    for (guint i = 0; i < slow->functions.rows->len; i++)
        most = MAX(most, extra_time(slow, typical, all[i].function));
    uint32_t best = WEFT_STACK_NONE;
    int64_t best_rank[3] = {INT64_MAX};
    for (guint i = 0; i < slow->functions.rows->len; i++) {
        if ((double)extra_time(slow, typical, all[i].function) < (double)most * MIN_CALLEE_SHARE)
            continue;
        /* A stack's index is greater than its caller's. */
        const int64_t rank[] = {mean_function(typical, all[i].function),
                                is_inlined(stacks, all[i].stack), -(int64_t)all[i].stack};
        size_t k = 0;
        while (k + 1 < G_N_ELEMENTS(rank) && rank[k] == best_rank[k])
            k++;
        if (rank[k] < best_rank[k]) {
            best = all[i].stack;
            memcpy(best_rank, rank, sizeof rank);
        }
    }
    return best;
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
            add_interval(path, waker, i, inner, wait->waker);
    }
    return true;
}

static void find_path(const WeftTrace *trace, const WeftZone *zone, WeftZoneVerdict *verdict)
{
    g_autoptr(WeftZoneAccount) path = account_create(trace, 1);
    const WeftThread *thread = &trace->threads[zone->thread];
    const WeftSlice waits = weft_thread_waits(thread, zone->range);
    for (const WeftWait *wait = thread->waits + waits.first; wait < thread->waits + waits.end;
         wait++) {
        if (thread->track.reason[wait->interval] == verdict->cause.activity.reason &&
            wait->lock == verdict->cause.activity.lock)
            follow_wait(path, wait, part_of(thread, wait->interval, zone->range), 0);
    }
    while (verdict->step_count < WEFT_MAX_ZONE_STEPS) {
        Entry *largest = NULL;
        for (guint i = 0; i < path->entries.rows->len; i++) {
            if (entry_at(path, i)->share.time > (largest ? largest->share.time : 0))
                largest = entry_at(path, i);
        }
        if (!largest)
            break;
        verdict->path[verdict->step_count++] = step_of(path, largest);
        largest->share.time = 0;
    }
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
        step.stack = find_culprit(own, typical);
    return step;
}

void weft_zone_explain(const WeftZone *zone, const WeftZoneAccount *typical,
                       WeftZoneVerdict *verdict)
{
    g_autoptr(WeftZoneAccount) own = account_create(typical->trace, 1);
    add_zone(own, zone);
    const WeftZoneStep none = {{WEFT_ACTIVITY_UNKNOWN, WEFT_REASON_NONE, WEFT_NONE, WEFT_NONE, 0},
                               WEFT_STACK_NONE,
                               WEFT_NONE};
    *verdict = (WeftZoneVerdict){.cause = none, .second = none};
    int64_t most = 0;
    int64_t next = 0;
    const Entry *cause = find_cause(own, typical, NULL, &most);
    if (!cause)
        return;
    verdict->cause = own_step(own, typical, cause);
    verdict->typical_time = mean_activity(typical, &cause->share);
    verdict->waker_stack = costliest(&cause->waker_stacks, WEFT_STACK_NONE);
    const Entry *second = find_cause(own, typical, cause, &next);
    if (second && next > 0 && (double)next >= (double)most * MIN_SECOND_SHARE)
        verdict->second = own_step(own, typical, second);
    if (cause->share.kind == WEFT_ACTIVITY_BLOCKED)
        find_path(typical->trace, zone, verdict);
}

const char *weft_activity_name(const WeftActivityShare *activity)
{
    if (activity->reason != WEFT_REASON_NONE)
        return activity->reason == WEFT_REASON_UNKNOWN ? "blocked"
                                                       : weft_reason_name(activity->reason);
    return activity->kind == WEFT_ACTIVITY_RUNNING  ? "running"
           : activity->kind == WEFT_ACTIVITY_QUEUED ? "preempted"
                                                    : "unknown";
}
