/* Gives threads the intervals that an export states, in place of those that its events imply. */
#include "analysis/import/machine/passes/stated_intervals.h"

#include "analysis/import/machine/wakeups.h"

#include <string.h>

static const uint8_t states[] = {
    [WEFT_FOUND_UNKNOWN] = WEFT_STATE_UNKNOWN,
    [WEFT_FOUND_RUNNING] = WEFT_STATE_RUNNING,
    [WEFT_FOUND_WOKEN] = WEFT_STATE_WOKEN,
    [WEFT_FOUND_PREEMPTED] = WEFT_STATE_PREEMPTED,
    [WEFT_FOUND_SLEEPING] = WEFT_STATE_SLEEPING,
    [WEFT_FOUND_UNINTERRUPTIBLE] = WEFT_STATE_UNINTERRUPTIBLE,
};

/* A name that a later version has added counts as an unknown reason. */
static WeftReason parse_reason(const char *name)
{
    if (!name || !*name)
        return WEFT_REASON_NONE;
    for (WeftReason reason = WEFT_REASON_UNKNOWN; reason < WEFT_REASON_COUNT; reason++) {
        const char *candidate = weft_reason_name(reason);
        if (*candidate == *name && strcmp(candidate, name) == 0)
            return reason;
    }
    return WEFT_REASON_UNKNOWN;
}

static WeftWakerKind parse_waker(const char *name)
{
    for (WeftWakerKind kind = WEFT_WAKER_THREAD; kind <= WEFT_WAKER_IRQ; kind++)
        if (g_strcmp0(weft_waker_kind_name(kind), name) == 0)
            return kind;
    return WEFT_WAKER_NONE;
}

static const char *intern_unless_empty(WeftTrace *trace, const char *text)
{
    return text && *text ? weft_trace_intern(trace, text) : NULL;
}

void weft_stated_lock_add(WeftMachine *machine, const WeftLockRecord *record)
{
    const WeftLock lock = {
        .kind = MAX(parse_reason(record->kind), WEFT_REASON_UNKNOWN),
        .name = intern_unless_empty(machine->trace, record->name),
        .inside = intern_unless_empty(machine->trace, record->inside),
        .address = record->address,
        .process = WEFT_NONE,
        .region = record->region > WEFT_REGION_SHARED ? WEFT_REGION_UNKNOWN : record->region,
    };
    if (record->id == machine->stated_locks->len + 1)
        g_array_append_val(machine->stated_locks, lock);
}

void weft_stated_interval_add(WeftMachine *machine, const WeftIntervalRecord *record)
{
    const uint32_t stack_count = machine->trace->stacks.stack_count;
    const WeftWakerKind waker_kind = parse_waker(record->waker);
    const bool has_device = waker_kind == WEFT_WAKER_IRQ && record->device && *record->device;
    const uint32_t stack = record->stack < stack_count ? record->stack : WEFT_STACK_NONE;
    const uint32_t waker_stack =
        record->waker_stack < stack_count ? record->waker_stack : WEFT_STACK_NONE;
    const StatedInterval stated = {
        .range = {record->time, record->time + record->duration},
        .tid = record->tid,
        .waker_tid = record->waker_tid,
        .state = record->state < G_N_ELEMENTS(states) ? states[record->state] : WEFT_STATE_UNKNOWN,
        .reason = (uint8_t)parse_reason(record->reason),
        .cpu = (uint16_t)MIN(record->cpu, WEFT_NO_CPU),
        .wait =
            {
                .stack = WEFT_WAIT_STACK(stack),
                .waker = has_device ? weft_machine_device(machine, record->device) : WEFT_NONE,
                .waker_stack = WEFT_WAIT_STACK(waker_stack),
                .lock = record->lock <= machine->stated_locks->len ? record->lock - 1 : WEFT_NONE,
                .waker_kind = WEFT_WAIT_WAKER(waker_kind),
                .flags = (record->flags & WEFT_INTERVAL_SAMPLED ? WEFT_WAIT_SAMPLED : 0) |
                         (record->flags & WEFT_INTERVAL_ESTIMATED ? WEFT_WAIT_ESTIMATED : 0),
            },
    };
    g_array_append_val(machine->stated_intervals, stated);
}

static uint32_t append_wait(WeftTrace *trace, WeftThread *thread, const StatedInterval *stated)
{
    WeftWait *wait = &thread->waits[thread->wait_count];
    *wait = stated->wait;
    wait->interval = thread->track.count;
    if (wait->waker_kind == WEFT_WAKER_THREAD) {
        wait->waker = weft_trace_find_thread(trace, stated->waker_tid, stated->range.to);
        if (wait->waker == WEFT_NONE)
            wait->waker_kind = WEFT_WAKER_NONE;
    }
    if (weft_stack_has_frame(wait->stack))
        trace->contents |= WEFT_HAS_WAIT_STACKS;
    if (wait->waker_kind != WEFT_WAKER_NONE)
        trace->contents |= WEFT_HAS_WAKEUPS;
    if (wait->lock != WEFT_NONE && trace->locks[wait->lock].process == WEFT_NONE)
        trace->locks[wait->lock].process = thread->process;
    if (wait->lock != WEFT_NONE && trace->locks[wait->lock].address)
        trace->contents |= WEFT_HAS_FUTEXES;
    return thread->wait_count++;
}

/* Whatever the file says, the track stays gapless, inside the trace and consistent. */
static void append_interval(WeftTrace *trace, WeftThread *thread, const StatedInterval *stated)
{
    WeftTrack *track = &thread->track;
    const uint32_t index = track->count;
    WeftState state = stated->state;
    WeftReason reason = stated->reason;
    uint32_t detail = stated->cpu < trace->cpu_count ? stated->cpu : WEFT_NO_CPU;
    if (state == WEFT_STATE_RUNNING && detail == WEFT_NO_CPU)
        state = WEFT_STATE_UNKNOWN;
    if (weft_state_is_blocked(state)) {
        detail = append_wait(trace, thread, stated);
        if (reason == WEFT_REASON_NONE || reason == WEFT_REASON_THROTTLED)
            reason = WEFT_REASON_UNKNOWN;
    } else if (!weft_state_is_runnable(state) || reason != WEFT_REASON_THROTTLED) {
        reason = WEFT_REASON_NONE;
    }
    if (state != WEFT_STATE_UNKNOWN)
        trace->contents |= WEFT_HAS_SWITCHES;

    if (index == 0)
        weft_starts_put(&track->starts, 0,
                        CLAMP(stated->range.from, trace->range.from, trace->range.to));
    const int64_t start = weft_track_time(track, index);
    weft_starts_put(&track->starts, index + 1, CLAMP(stated->range.to, start, trace->range.to));
    track->state[index] = (uint8_t)state;
    track->reason[index] = (uint8_t)reason;
    track->detail[index] = (uint16_t)detail;
    track->count++;
}

/* A damaged file may lack some of a thread's intervals. */
static void append_gap(WeftTrace *trace, WeftThread *thread, int64_t end)
{
    const WeftTrack *track = &thread->track;
    if (track->count > 0 && MIN(end, trace->range.to) > weft_track_time(track, track->count))
        append_interval(
            trace, thread,
            &(StatedInterval){.range = {0, end}, .state = WEFT_STATE_UNKNOWN, .cpu = WEFT_NO_CPU});
}

typedef struct {
    uint32_t intervals;
    uint32_t waits;
    int64_t end; /* of those so far */
} Needs;

static void add_needs(Needs *needs, const StatedInterval *stated)
{
    needs->intervals += 1U + (needs->intervals > 0 && stated->range.from > needs->end);
    needs->waits += weft_state_is_blocked(stated->state);
    needs->end = MAX(needs->end, stated->range.to);
}

static void make_room(WeftThread *thread, Needs needs)
{
    if (needs.intervals == 0) {
        /* These still index the futex calls, which no pass will now turn into locks. */
        for (uint32_t i = 0; i < thread->wait_count; i++)
            thread->waits[i].lock = WEFT_NONE;
        return;
    }
    WeftTrack *track = &thread->track;
    weft_track_resize(track, needs.intervals);
    thread->waits = g_renew(WeftWait, thread->waits, needs.waits);
    track->count = thread->wait_count = 0;
}

void weft_pass_apply_stated_intervals(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    if (trace->thread_count == 0)
        return;
    const StatedInterval *intervals = (const StatedInterval *)machine->stated_intervals->data;
    g_autofree uint32_t *owners = g_new(uint32_t, machine->stated_intervals->len);
    g_autofree Needs *needs = g_new0(Needs, trace->thread_count);
    for (guint i = 0; i < machine->stated_intervals->len; i++) {
        owners[i] = weft_trace_find_thread(trace, intervals[i].tid, intervals[i].range.from);
        if (owners[i] != WEFT_NONE)
            add_needs(&needs[owners[i]], &intervals[i]);
    }
    for (uint32_t i = 0; i < trace->thread_count; i++)
        make_room(&trace->threads[i], needs[i]);

    trace->lock_count = machine->stated_locks->len;
    trace->locks = g_array_steal(machine->stated_locks, NULL);
    for (guint i = 0; i < machine->stated_intervals->len; i++) {
        if (owners[i] == WEFT_NONE)
            continue;
        append_gap(trace, &trace->threads[owners[i]], intervals[i].range.from);
        append_interval(trace, &trace->threads[owners[i]], &intervals[i]);
    }
    /* Only a damaged file has a lock that nobody waited on. */
    for (uint32_t i = 0; i < trace->lock_count; i++)
        if (trace->locks[i].process == WEFT_NONE)
            trace->locks[i].process = 0;
}
