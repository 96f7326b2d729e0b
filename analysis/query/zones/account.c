#include "analysis/query/zones/parts.h"

/* Deeper frames are not looked at, which bounds the work that a damaged file can cause. */
#define MAX_STACK_DEPTH 4096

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

static void add_sample(WeftZoneAccount *account, const WeftSample *sample)
{
    const WeftStacks *stacks = &account->trace->stacks;
    uint32_t stack = sample->stack;
    account->sampled += sample->weight;
    for (int depth = 0; weft_stack_has_frame(stack) && depth < MAX_STACK_DEPTH;
         stack = stacks->stacks[stack].caller, depth++) {
        if (weft_stack_function(stacks, stack)->is_runtime)
            continue;
        FunctionSamples *seen = weft_row_set_get(
            &account->functions,
            &(FunctionSamples){.function = weft_stack_frame(stacks, stack)->function});
        seen->sampled += seen->last_sample != account->sampled ? sample->weight : 0;
        seen->last_sample = account->sampled;
        seen->stack = stack;
    }
}

static void add_cpu_holders(Entry *entry, const WeftCpuTrack *track, WeftRange queued)
{
    const WeftSlice slice = weft_cpu_track_slice(track, queued);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftRange run = weft_cpu_track_interval(track, i);
        if (track->thread[i] != WEFT_CPU_UNKNOWN)
            weft_tally_add(&entry->others, track->thread[i],
                           weft_range_length(weft_range_intersect(run, queued)), 1);
    }
}

void weft_zone_account_add_part(WeftZoneAccount *account, const WeftThread *thread,
                                uint32_t interval, WeftRange part, uint32_t owner)
{
    const WeftTrace *trace = account->trace;
    const int64_t length = weft_range_length(part);
    Entry *entry = entry_for(account, activity_of(thread, interval, owner));
    entry->share.time += length;
    if (entry->share.kind == WEFT_ACTIVITY_RUNNING) {
        const WeftSlice samples = weft_thread_samples(thread, part);
        account->running += length;
        for (uint32_t i = samples.first; i < samples.end; i++) {
            weft_tally_add(&entry->stacks, thread->samples[i].stack, thread->samples[i].weight, 1);
            add_sample(account, &thread->samples[i]);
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

WeftZoneAccount *weft_zone_account_create_empty(const WeftTrace *trace, guint zone_count)
{
    WeftZoneAccount *account = g_new0(WeftZoneAccount, 1);
    account->trace = trace;
    account->zone_count = MAX(zone_count, 1);
    weft_row_set_init(&account->entries, sizeof(Entry), offsetof(WeftActivityShare, time));
    weft_row_set_init(&account->functions, sizeof(FunctionSamples), sizeof(uint32_t));
    return account;
}

void weft_zone_account_add(WeftZoneAccount *account, const WeftZone *zone)
{
    const WeftThread *thread = &account->trace->threads[zone->thread];
    const WeftSlice slice = weft_track_slice(&thread->track, zone->range);
    for (uint32_t i = slice.first; i < slice.end; i++)
        weft_zone_account_add_part(account, thread, i, part_of(thread, i, zone->range), WEFT_NONE);
}

WeftZoneAccount *weft_zone_account_create(const WeftTrace *trace, const GPtrArray *zones)
{
    WeftZoneAccount *account = weft_zone_account_create_empty(trace, zones->len);
    for (guint i = 0; i < zones->len; i++)
        weft_zone_account_add(account, zones->pdata[i]);
    return account;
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

const char *weft_activity_name(const WeftActivityShare *activity)
{
    if (activity->reason != WEFT_REASON_NONE)
        return activity->reason == WEFT_REASON_UNKNOWN ? "blocked"
                                                       : weft_reason_name(activity->reason);
    return activity->kind == WEFT_ACTIVITY_RUNNING  ? "running"
           : activity->kind == WEFT_ACTIVITY_QUEUED ? "preempted"
                                                    : "unknown";
}
