/* Each watch is worked out by itself, since anything may have happened while the probes were out.
 * The gaps are then filled from the edges of the watches on both sides. */
#include "analysis/import/machine/passes/parked.h"

/* The part of a watch that speaks for the gap beside it: hundreds of events, at the rates that make
 * the recorder take its probes out. */
#define EDGE_TIME (5 * MILLISECOND)
/* The probes go in within a round of the recorder after a program has started. */
#define MAX_LEAD_TIME (50 * MILLISECOND)
/* The recorder leaves them out for no longer than this. */
#define MAX_GAP_TIME (700 * MILLISECOND)
/* A goroutine that is released has yet to get a thread, and no probe shows when it does. The thread
 * that is woken for it first sleeps for the timer's slack of 50 microseconds, and may be woken
 * twice. */
#define HANDOVER_TIME (200 * MICROSECOND)
/* A gap is cut into spans of this length, so that threads that take turns in it are told apart. */
#define SLICE_TIME (2 * MILLISECOND)

typedef struct {
    uint64_t number;
    int64_t count;
    int64_t fewest; /* while the start is worked out: the lowest that `count` has been */
    uint32_t lock;
    uint32_t stack; /* of its last park */
    bool is_stated;
    GList link; /* among those with waiters */
} Semaphore;

typedef struct {
    WeftRowSet semaphores;
    GQueue waited_on; /* the last to be parked on first */
    int64_t total;
    int64_t now;
    const Semaphore *released; /* by the last event; or NULL */
    uint32_t processors;
    GArray *spans;
} Sweep;

static Semaphore *semaphore_of(Sweep *sweep, const ParkEvent *event)
{
    return weft_row_set_get(&sweep->semaphores,
                            &(Semaphore){.number = event->semaphore, .lock = event->lock});
}

static void set_count(Sweep *sweep, Semaphore *semaphore, int64_t count)
{
    const bool has_grown = count > semaphore->count;
    if (semaphore->count > 0 && (has_grown || count == 0))
        g_queue_unlink(&sweep->waited_on, &semaphore->link);
    semaphore->link.data = semaphore;
    if (has_grown)
        g_queue_push_head_link(&sweep->waited_on, &semaphore->link);
    sweep->total += count - semaphore->count;
    semaphore->count = count;
}

/* A mutex's first event states how many were parked before it. Elsewhere, each release that no park
 * in the watch accounts for shows one. */
static void find_start(Sweep *sweep, const ParkEvent *events, const ParkEvent *end)
{
    for (const ParkEvent *event = events; event < end; event++) {
        Semaphore *semaphore = semaphore_of(sweep, event);
        const int change = event->is_release ? -1 : 1;
        if (!event->is_release && semaphore->stack == WEFT_STACK_NONE)
            semaphore->stack = event->stack;
        if (semaphore->is_stated)
            continue;
        semaphore->is_stated = event->waiters != WEFT_NONE;
        semaphore->count += change;
        semaphore->fewest = semaphore->is_stated ? MIN(change - (int64_t)event->waiters, 0)
                                                 : MIN(semaphore->fewest, semaphore->count);
    }
    for (guint i = 0; i < sweep->semaphores.rows->len; i++) {
        Semaphore *semaphore = &g_array_index(sweep->semaphores.rows, Semaphore, i);
        semaphore->count = 0;
        set_count(sweep, semaphore, -semaphore->fewest);
    }
}

static void advance(Sweep *sweep, int64_t time)
{
    const bool has_waiters = sweep->total > 0;
    const Semaphore *last = has_waiters ? g_queue_peek_head(&sweep->waited_on) : sweep->released;
    const int64_t end = has_waiters ? time : MIN(time, sweep->now + HANDOVER_TIME);
    if (last && end > sweep->now) {
        const ParkedSpan span = {{sweep->now, end}, (double)MAX(sweep->total, 1),
                                 sweep->processors, last->lock,
                                 last->stack,       false};
        g_array_append_val(sweep->spans, span);
    }
    sweep->now = time;
}

static GArray *sweep_watch(WeftRange watch, const ParkEvent *events, const ParkEvent *end)
{
    Sweep sweep = {.now = watch.from, .spans = g_array_new(FALSE, FALSE, sizeof(ParkedSpan))};
    weft_row_set_init(&sweep.semaphores, sizeof(Semaphore), offsetof(Semaphore, count));
    find_start(&sweep, events, end);
    for (const ParkEvent *event = events; event < end; event++) {
        sweep.processors = event->processors;
        advance(&sweep, event->time);
        Semaphore *semaphore = semaphore_of(&sweep, event);
        if (!event->is_release)
            semaphore->stack = event->stack;
        sweep.released = event->is_release ? semaphore : NULL;
        const int64_t counted = MAX(semaphore->count + (event->is_release ? -1 : 1), 0);
        set_count(&sweep, semaphore, event->waiters == WEFT_NONE ? counted : event->waiters);
    }
    advance(&sweep, watch.to);
    weft_row_set_deinit(&sweep.semaphores);
    return sweep.spans;
}

/* The mean count in a part of a watch, with the lock and the stack of its longest span. */
static ParkedSpan summarise(const GArray *spans, WeftRange watch, WeftRange part)
{
    part = weft_range_intersect(part, watch);
    ParkedSpan mean = {.is_estimated = true};
    int64_t longest = 0;
    for (guint i = 0; i < spans->len; i++) {
        const ParkedSpan *span = &g_array_index(spans, ParkedSpan, i);
        const int64_t length = weft_range_length(weft_range_intersect(span->range, part));
        if (length > 0)
            mean.count += span->count * (double)length / (double)weft_range_length(part);
        if (length > longest) {
            longest = length;
            mean.processors = span->processors;
            mean.lock = span->lock;
            mean.stack = span->stack;
        }
    }
    return mean;
}

static void add_estimate(GArray *spans, ParkedSpan estimate, WeftRange range)
{
    for (; estimate.count > 0 && range.from < range.to; range.from = estimate.range.to) {
        estimate.range = (WeftRange){range.from, MIN(range.from + SLICE_TIME, range.to)};
        g_array_append_val(spans, estimate);
    }
}

GArray *weft_parked_spans_create(const ParkEvent *events, size_t count, const GArray *watches)
{
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(ParkedSpan));
    const ParkEvent *next = events;
    ParkedSpan before = {0};
    int64_t gap_start = 0;
    for (guint i = 0; i < watches->len; i++) {
        const WeftRange watch = g_array_index(watches, WeftRange, i);
        while (next < events + count && next->time < watch.from)
            next++;
        const ParkEvent *first = next;
        while (next < events + count && next->time <= watch.to)
            next++;
        g_autoptr(GArray) own = sweep_watch(watch, first, next);
        const ParkedSpan after = summarise(own, watch, (WeftRange){0, watch.from + EDGE_TIME});
        if (spans->len == 0)
            add_estimate(spans, after,
                         (WeftRange){MAX(gap_start, watch.from - MAX_LEAD_TIME), watch.from});
        else if (watch.from - gap_start <= MAX_GAP_TIME)
            add_estimate(spans, before.count < after.count ? before : after,
                         (WeftRange){gap_start, watch.from});
        g_array_append_vals(spans, own->data, own->len);
        before = summarise(own, watch, (WeftRange){watch.to - EDGE_TIME, watch.to});
        gap_start = watch.to;
    }
    add_estimate(spans, before, (WeftRange){gap_start, gap_start + MAX_GAP_TIME});
    return spans;
}
