/* Explains the waits of Go's threads. A lock parks a goroutine and not its thread, which goes idle
 * only when it has no other to run. So an idle wait counts as one for a lock if goroutines are
 * parked on it meanwhile. docs/internals/go.md gives the rule in full. */
#include "analysis/classify/runtimes/go.h"
#include "analysis/import/machine/passes/parked.h"
#include "analysis/import/machine/passes/passes.h"

/* The part of an idle wait for which the thread could have been running a parked goroutine. */
#define MIN_PARKED_SHARE 0.5

/* Go wakes the thread that went idle last, so shorter waits are the first to be considered. */
static const int64_t longest_waits[] = {2 * MILLISECOND, 20 * MILLISECOND, INT64_MAX};

typedef struct {
    WeftTrace *trace;
    uint8_t *idling;         /* by stack: one more than its WeftGoIdling, or 0 until first needed */
    uint32_t first_lock;     /* of those that goroutines park on */
    const ParkEvent *events; /* of the process at hand */
    uint32_t event_count;
    GArray *spans; /* their goroutines and processors are those that no thread stands for yet */
} Pass;

static WeftGoIdling idling_of(Pass *pass, uint32_t stack)
{
    if (pass->idling[stack] == 0)
        pass->idling[stack] = (uint8_t)(1 + weft_go_classify_idling(&pass->trace->stacks, stack));
    return (WeftGoIdling)(pass->idling[stack] - 1);
}

/* How a thread may sleep for the scheduler. A wait for a disk or a page is real anywhere. */
static bool can_be_idle(WeftReason reason)
{
    return weft_reason_is_futex(reason) || reason == WEFT_REASON_TIMER ||
           reason == WEFT_REASON_POLL || reason == WEFT_REASON_UNKNOWN;
}

static bool runs_go(Pass *pass, const WeftProcess *process)
{
    for (uint32_t i = 0; i < process->thread_count; i++) {
        const WeftThread *thread = &pass->trace->threads[process->threads[i]];
        for (uint32_t k = 0; k < thread->wait_count; k++) {
            if (idling_of(pass, thread->waits[k].stack) != WEFT_GO_NOT_IDLE)
                return true;
        }
    }
    return false;
}

/* Go code sleeps and waits on futexes only through the scheduler. So such a wait without a stack is
 * idle too, unless the thread is seen to wait for the same reason elsewhere, as C code may. */
static void mark_idle_waits(Pass *pass, WeftThread *thread)
{
    bool is_real[WEFT_REASON_COUNT] = {0};
    uint32_t lent[WEFT_REASON_COUNT] = {0};
    for (uint32_t i = thread->wait_count; i-- > 0;) {
        const WeftWait *wait = &thread->waits[i];
        const uint8_t reason = thread->track.reason[wait->interval];
        if (idling_of(pass, wait->stack) != WEFT_GO_NOT_IDLE)
            lent[reason] = wait->stack;
        else if (wait->stack != WEFT_STACK_NONE)
            is_real[reason] = true;
    }
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        WeftWait *wait = &thread->waits[i];
        uint8_t *reason = &thread->track.reason[wait->interval];
        if (wait->stack == WEFT_STACK_NONE && !is_real[*reason] &&
            (*reason == WEFT_REASON_FUTEX || *reason == WEFT_REASON_TIMER)) {
            wait->stack = WEFT_WAIT_STACK(lent[*reason]);
            wait->flags |= wait->stack ? WEFT_WAIT_ESTIMATED : 0;
        } else if (!can_be_idle(*reason) || idling_of(pass, wait->stack) == WEFT_GO_NOT_IDLE) {
            continue;
        }
        *reason = WEFT_REASON_IDLE;
        wait->lock = WEFT_NONE;
    }
}

static ParkedSpan *span_at(const Pass *pass, guint index)
{
    return &g_array_index(pass->spans, ParkedSpan, index);
}

/* The spans from `first` on that overlap `range`. */
static WeftSlice find_spans(const Pass *pass, guint first, WeftRange range)
{
    while (first < pass->spans->len && span_at(pass, first)->range.to <= range.from)
        first++;
    guint end = first;
    while (end < pass->spans->len && span_at(pass, end)->range.from < range.to)
        end++;
    return (WeftSlice){first, end};
}

/* The span that speaks for a wait, which is of the lock with a majority of its time if one has; or
 * NULL if too few goroutines were parked. */
static const ParkedSpan *choose_span(const Pass *pass, WeftSlice spans, WeftRange wait)
{
    const ParkedSpan *chosen = NULL;
    double lead = 0;
    double parked = 0;
    for (guint i = spans.first; i < spans.end; i++) {
        const ParkedSpan *span = span_at(pass, i);
        const double time = CLAMP(MIN(span->count, span->processors), 0, 1) *
                            (double)weft_range_length(weft_range_intersect(span->range, wait));
        parked += time;
        if (chosen && chosen->lock == span->lock) {
            lead += time;
            chosen = chosen->stack == WEFT_STACK_NONE ? span : chosen;
        } else {
            chosen = time >= lead ? span : chosen;
            lead = ABS(time - lead);
        }
    }
    return parked >= MIN_PARKED_SHARE * (double)weft_range_length(wait) ? chosen : NULL;
}

/* The stack in which the lock was released during a wait, or WEFT_STACK_NONE. A thread may be woken
 * by the release itself, or by another thread that the release woke. */
static uint32_t find_release(const Pass *pass, const WeftWait *wait, WeftRange range)
{
    const ParkEvent *events = pass->events;
    for (uint32_t end = WEFT_BISECT(i, pass->event_count, events[i].time <= range.to);
         end > 0 && events[end - 1].time >= range.from; end--) {
        if (events[end - 1].is_release && events[end - 1].lock == wait->lock)
            return events[end - 1].stack;
    }
    return weft_go_classify_semaphore(&pass->trace->stacks, wait->waker_stack).is_release
               ? wait->waker_stack
               : WEFT_STACK_NONE;
}

static void mark_lock_wait(Pass *pass, WeftThread *thread, WeftWait *wait, const ParkedSpan *span)
{
    thread->track.reason[wait->interval] = (uint8_t)pass->trace->locks[span->lock].kind;
    wait->lock = span->lock;
    wait->stack = WEFT_WAIT_STACK(span->stack);
    wait->flags = span->is_estimated ? WEFT_WAIT_SAMPLED | WEFT_WAIT_ESTIMATED : 0;
    if (wait->waker_kind != WEFT_WAKER_THREAD)
        return;
    const uint32_t release =
        find_release(pass, wait, weft_track_interval(&thread->track, wait->interval));
    wait->waker_stack = WEFT_WAIT_STACK(release);
}

static void mark_lock_waits(Pass *pass, WeftThread *thread, int64_t longest)
{
    WeftSlice spans = {0};
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        WeftWait *wait = &thread->waits[i];
        const WeftRange range = weft_track_interval(&thread->track, wait->interval);
        if (thread->track.reason[wait->interval] != WEFT_REASON_IDLE ||
            weft_range_length(range) > longest)
            continue;
        spans = find_spans(pass, spans.first, range);
        const ParkedSpan *chosen = choose_span(pass, spans, range);
        if (chosen)
            mark_lock_wait(pass, thread, wait, chosen);
    }
}

/* A thread that is awake has one of the processors. One that waits for a lock stands for a
 * processor and a goroutine, so the threads never wait longer than the goroutines did. A `sign` of
 * -1 takes these from the spans, and 1 gives them back. */
static void reserve(Pass *pass, const WeftThread *thread, double sign)
{
    const WeftTrack *track = &thread->track;
    WeftSlice spans = {0};
    for (uint32_t i = 0; i < track->count; i++) {
        const bool is_blocked = weft_state_is_blocked(track->state[i]);
        const uint32_t lock = is_blocked ? weft_thread_wait(thread, i)->lock : WEFT_NONE;
        if (is_blocked && (lock == WEFT_NONE || lock < pass->first_lock))
            continue;
        const WeftRange range = weft_track_interval(track, i);
        spans = find_spans(pass, spans.first, range);
        for (guint k = spans.first; k < spans.end; k++) {
            ParkedSpan *span = span_at(pass, k);
            const double share =
                (double)weft_range_length(weft_range_intersect(span->range, range)) /
                (double)weft_range_length(span->range);
            span->processors += sign * share;
            span->count += is_blocked ? sign * share : 0;
        }
    }
}

static bool is_helper(Pass *pass, const WeftThread *thread)
{
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        if (idling_of(pass, thread->waits[i].stack) == WEFT_GO_IDLE_HELPER)
            return true;
    }
    return false;
}

typedef struct {
    int64_t idleness; /* its running time, negated */
    uint32_t thread;
} Rank;

/* Go keeps more threads than it lets run. Those that work most are the ones that would have run
 * the parked goroutines. */
static GArray *rank_threads(Pass *pass, const WeftProcess *process)
{
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(Rank));
    for (uint32_t i = 0; i < process->thread_count; i++) {
        const WeftThread *thread = &pass->trace->threads[process->threads[i]];
        const WeftTrack *track = &thread->track;
        if (is_helper(pass, thread))
            continue;
        Rank rank = {0, process->threads[i]};
        for (uint32_t k = 0; k < track->count; k++) {
            if (track->state[k] == WEFT_STATE_RUNNING)
                rank.idleness -= weft_range_length(weft_track_interval(track, k));
        }
        g_array_append_val(ranks, rank);
    }
    g_array_sort(ranks, weft_compare_times);
    return ranks;
}

static void charge_locks(Pass *pass, const WeftProcess *process, const GArray *watches)
{
    g_autoptr(GArray) spans = weft_parked_spans_create(pass->events, pass->event_count, watches);
    pass->spans = spans;
    g_autoptr(GArray) ranks = rank_threads(pass, process);
    for (guint i = 0; i < ranks->len; i++)
        reserve(pass, &pass->trace->threads[g_array_index(ranks, Rank, i).thread], -1);
    /* A processor is idle when a goroutine is parked, and not at random. So a mean of less than one
     * still explains the idle time if it is about as large. */
    for (guint i = 0; i < spans->len; i++) {
        ParkedSpan *span = span_at(pass, i);
        if (span->is_estimated && span->count >= MIN_PARKED_SHARE * span->processors)
            span->count = MAX(span->count, 1);
    }
    for (size_t round = 0; round < G_N_ELEMENTS(longest_waits); round++) {
        for (guint i = 0; i < ranks->len; i++) {
            WeftThread *thread = &pass->trace->threads[g_array_index(ranks, Rank, i).thread];
            reserve(pass, thread, 1);
            mark_lock_waits(pass, thread, longest_waits[round]);
            reserve(pass, thread, -1);
        }
    }
}

void weft_pass_explain_go_waits(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    if (!(trace->contents & WEFT_HAS_WAIT_STACKS) || !weft_go_has_runtime(&trace->stacks))
        return;
    const uint32_t first_lock = trace->lock_count;
    g_array_sort(machine->parks, weft_compare_times);
    g_autoptr(GArray) events = weft_park_events_create(machine);
    g_autoptr(GArray) watches = weft_park_watches_create(machine);
    g_autofree uint8_t *idling = g_new0(uint8_t, trace->stacks.stack_count);
    Pass pass = {.trace = trace, .idling = idling, .first_lock = first_lock};
    for (uint32_t index = 0, next = 0; index < trace->process_count; index++) {
        const WeftProcess *process = &trace->processes[index];
        const uint32_t first = next;
        while (next < events->len && g_array_index(events, ParkEvent, next).process == index)
            next++;
        if (first == next && !runs_go(&pass, process))
            continue;
        for (uint32_t i = 0; i < process->thread_count; i++)
            mark_idle_waits(&pass, &trace->threads[process->threads[i]]);
        if (first == next)
            continue;
        pass.events = &g_array_index(events, ParkEvent, first);
        pass.event_count = next - first;
        charge_locks(&pass, process, watches);
    }
}
