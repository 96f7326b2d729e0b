/* Applies what an export states of its waits, in place of working it out from stacks and calls. */
#include "analysis/import/machine/verdicts.h"

#include "analysis/import/machine/repaint.h"
#include "analysis/import/machine/wakeups.h"

#include <string.h>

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

void weft_verdicts_add_lock(WeftMachine *machine, const WeftLockRecord *record)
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

void weft_verdicts_add(WeftMachine *machine, const WeftVerdictRecord *record)
{
    const uint32_t stack_count = machine->trace->stacks.stack_count;
    const WeftWakerKind waker_kind = parse_waker(record->waker);
    const bool has_device = waker_kind == WEFT_WAKER_IRQ && record->device && *record->device;
    const Verdict verdict = {
        .range = {record->time, record->time + record->duration},
        .tid = record->tid,
        .waker_tid = record->waker_tid,
        .reason = parse_reason(record->reason),
        .wait =
            {
                .stack = record->stack < stack_count ? record->stack : WEFT_STACK_NONE,
                .waker = has_device ? weft_machine_device(machine, record->device) : WEFT_NONE,
                .waker_stack =
                    record->waker_stack < stack_count ? record->waker_stack : WEFT_STACK_NONE,
                .lock = record->lock <= machine->stated_locks->len ? record->lock - 1 : WEFT_NONE,
                .waker_kind = (uint8_t)waker_kind,
                .flags = (record->flags & WEFT_VERDICT_SAMPLED ? WEFT_WAIT_SAMPLED : 0) |
                         (record->flags & WEFT_VERDICT_ESTIMATED ? WEFT_WAIT_ESTIMATED : 0),
            },
    };
    g_array_append_val(machine->verdicts, verdict);
}

static void paint(WeftMachine *machine, WeftReason reason, Paint paint)
{
    g_autoptr(GArray) stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
    for (guint i = 0; i < machine->verdicts->len; i++) {
        const Verdict *verdict = &g_array_index(machine->verdicts, Verdict, i);
        if (verdict->reason != reason)
            continue;
        const Stretch stretch = {
            weft_trace_find_thread(machine->trace, verdict->tid, verdict->range.from),
            verdict->range};
        if (stretch.thread != WEFT_NONE)
            g_array_append_val(stretches, stretch);
    }
    weft_repaint_stretches(machine->trace, stretches, paint);
}

static void set_wait(WeftTrace *trace, WeftThread *thread, WeftWait *wait, const Verdict *verdict)
{
    const uint32_t interval = wait->interval;
    *wait = verdict->wait;
    wait->interval = interval;
    thread->track.reason[interval] = (uint8_t)verdict->reason;
    if (wait->waker_kind == WEFT_WAKER_THREAD) {
        wait->waker = weft_trace_find_thread(trace, verdict->waker_tid, verdict->range.to);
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
}

/* A thread's verdicts come in the order of its waits, so one pass pairs them off. `next` holds each
 * thread's first wait that has none yet. */
static void apply_to_wait(WeftTrace *trace, const Verdict *verdict, uint32_t *next)
{
    const uint32_t index = weft_trace_find_thread(trace, verdict->tid, verdict->range.from);
    if (index == WEFT_NONE)
        return;
    WeftThread *thread = &trace->threads[index];
    for (; next[index] < thread->wait_count; next[index]++) {
        WeftWait *wait = &thread->waits[next[index]];
        const WeftRange span = weft_track_interval(&thread->track, wait->interval);
        if ((span.from == verdict->range.from && span.to == verdict->range.to) ||
            weft_range_length(weft_range_intersect(span, verdict->range)) > 0) {
            set_wait(trace, thread, wait, verdict);
            next[index]++;
            return;
        }
        if (span.to > verdict->range.from)
            return;
    }
}

void weft_pass_apply_verdicts(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    paint(machine, WEFT_REASON_NONE, PAINT_UNKNOWN);
    paint(machine, WEFT_REASON_THROTTLED, PAINT_THROTTLED);

    trace->lock_count = machine->stated_locks->len;
    trace->locks = g_array_steal(machine->stated_locks, NULL);
    for (uint32_t i = 0; i < trace->thread_count; i++)
        for (uint32_t wait = 0; wait < trace->threads[i].wait_count; wait++)
            trace->threads[i].waits[wait].lock = WEFT_NONE;
    g_autofree uint32_t *next = g_new0(uint32_t, trace->thread_count);
    for (guint i = 0; i < machine->verdicts->len; i++) {
        const Verdict *verdict = &g_array_index(machine->verdicts, Verdict, i);
        if (verdict->reason != WEFT_REASON_NONE && verdict->reason != WEFT_REASON_THROTTLED)
            apply_to_wait(trace, verdict, next);
    }
    /* Only a damaged file has a lock that nobody waited on. */
    for (uint32_t i = 0; i < trace->lock_count; i++)
        if (trace->locks[i].process == WEFT_NONE)
            trace->locks[i].process = 0;
    if (trace->process_count == 0)
        trace->lock_count = 0;
}
