#include "analysis/replay/replay.h"

#include "analysis/replay/agenda.h"

#include <math.h>
#include <string.h>

/* Integrals over the replay so far, of what WeftStepTiming has. */
typedef struct {
    double idle;
    double awaited_idle; /* which goes only to threads that others wait for */
    double jobless;
    double now;
    double company;
} Clocks;

typedef struct {
    uint32_t next;   /* step */
    uint32_t held;   /* lock, or WEFT_NONE */
    uint32_t behind; /* the chain after this one in a lock's queue, or among those that may go on */
    uint32_t *counted; /* the count that its present step is in, or NULL */
    float pace;        /* what is kept of its latest work */
    uint32_t hungry;   /* the workers that wait for it to hand them work */
    uint32_t feeder;   /* the chain for which it is one of those, or WEFT_NONE */
    Clocks since;
} Runner;

typedef struct {
    uint32_t first;
    uint32_t last;
} Queue;

typedef struct {
    const WeftGraph *graph;
    const WeftReplayOptions *options;
    WeftStepTiming *timings;
    Runner *runners;    /* by chain */
    uint32_t *missing;  /* by event: the signals that it still needs */
    uint32_t *awaiting; /* by event: its chain, or WEFT_NONE */
    bool *is_held;      /* by lock */
    Queue *queues;      /* by lock */
    uint32_t *chain_of; /* by thread, in this window */
    Queue ready;
    Agenda on_cpu; /* due on `service`, which runs slower than time when CPUs are short */
    Agenda delayed;
    double service;
    Clocks clocks;
    uint32_t working;
    uint32_t awaited; /* of those, the ones that workers are hungry for */
    uint32_t denied;
    uint32_t idling;   /* spinning for want of work */
    uint32_t spinning; /* for anything else, such as a lock */
    uint32_t stalled;  /* workers in a delay or waiting for a lock, and threads of unknown state */
} Replay;

static void enqueue(Replay *replay, Queue *queue, uint32_t chain)
{
    replay->runners[chain].behind = WEFT_NONE;
    *(queue->first == WEFT_NONE ? &queue->first : &replay->runners[queue->last].behind) = chain;
    queue->last = chain;
}

static uint32_t dequeue(Replay *replay, Queue *queue)
{
    const uint32_t chain = queue->first;
    if (chain != WEFT_NONE)
        queue->first = replay->runners[chain].behind;
    return chain;
}

static void release(Replay *replay, Runner *runner)
{
    if (runner->held == WEFT_NONE)
        return;
    const uint32_t heir = dequeue(replay, &replay->queues[runner->held]);
    replay->is_held[runner->held] = heir != WEFT_NONE;
    if (heir != WEFT_NONE) {
        replay->runners[heir].held = runner->held;
        enqueue(replay, &replay->ready, heir);
    }
    runner->held = WEFT_NONE;
}

/* A thread holds one lock at most, and none while it waits for another thread, so no order of
 * grants can deadlock. Returns whether it must wait. */
static bool acquire(Replay *replay, uint32_t chain, uint32_t lock)
{
    Runner *runner = &replay->runners[chain];
    if (runner->held == lock)
        return false;
    release(replay, runner);
    if (replay->is_held[lock]) {
        enqueue(replay, &replay->queues[lock], chain);
        return true;
    }
    replay->is_held[lock] = true;
    runner->held = lock;
    return false;
}

static void signal_event(Replay *replay, uint32_t event)
{
    if (replay->missing[event] > 0 && --replay->missing[event] == 0 &&
        replay->awaiting[event] != WEFT_NONE)
        enqueue(replay, &replay->ready, replay->awaiting[event]);
}

/* Adds the time since the last call to the timing of a chain's step of work. */
static void book(Replay *replay, Runner *runner)
{
    const Clocks *now = &replay->clocks;
    if (runner->counted == &replay->working && replay->timings) {
        WeftStepTiming *timing = &replay->timings[runner->next - 1];
        timing->idle +=
            (float)(now->idle - runner->since.idle +
                    (runner->hungry ? now->awaited_idle - runner->since.awaited_idle : 0));
        timing->jobless += (float)(now->jobless - runner->since.jobless);
        timing->elapsed += (float)(now->now - runner->since.now);
        timing->company += (float)(now->company - runner->since.company);
    }
    runner->since = *now;
}

/* Puts a chain into the counts of its present step, or with -1 takes it out of them. */
static void count(Replay *replay, Runner *runner, int change)
{
    book(replay, runner);
    if (runner->counted)
        *runner->counted += (uint32_t)change;
    if (runner->counted == &replay->working && runner->hungry > 0)
        replay->awaited += (uint32_t)change;
}

static void change_hunger(Replay *replay, uint32_t feeder, int change)
{
    count(replay, &replay->runners[feeder], -1);
    replay->runners[feeder].hungry += (uint32_t)change;
    count(replay, &replay->runners[feeder], 1);
}

/* Whether a thread that has waited for a lock is next seen holding it. If not, it either found it
 * taken again or let it go unseen. */
static bool goes_on_to_hold(const WeftStep *step, const WeftStep *end)
{
    const WeftStep *next = step + 1;
    while (next < end && next->kind == WEFT_STEP_DENIED)
        next++;
    return next < end && next->kind == WEFT_STEP_ACQUIRE && !next->wait &&
           next->target == step->target;
}

/* Returns whether the step takes time, and then sets the count that it is in. */
static bool begin_step(Replay *replay, uint32_t chain, const WeftStep *step, float kept)
{
    Runner *runner = &replay->runners[chain];
    uint32_t *stalled = weft_graph_chain(replay->graph, chain)->is_worker ? &replay->stalled : NULL;
    double duration = (double)step->duration * kept;
    switch ((WeftStepKind)step->kind) {
    case WEFT_STEP_WORK:
    case WEFT_STEP_DENIED:
        /* Less work gives others less chance to take the CPU away. */
        if (step->kind == WEFT_STEP_WORK)
            runner->pace = kept;
        else if (step->denial != WEFT_DENIAL_WAKEUP)
            duration *= runner->pace;
        runner->counted = step->kind == WEFT_STEP_WORK ? &replay->working : &replay->denied;
        if (duration > 0)
            agenda_add(&replay->on_cpu, replay->service + duration, chain);
        return duration > 0;
    case WEFT_STEP_DELAY:
        runner->counted = step->denial ? &replay->stalled : step->wait ? stalled : NULL;
        if (duration > 0)
            agenda_add(&replay->delayed, replay->clocks.now + duration, chain);
        return duration > 0;
    case WEFT_STEP_AWAIT:
    case WEFT_STEP_SPIN:
        if (kept <= 0 || replay->missing[step->target] == 0)
            return false;
        release(replay, runner);
        replay->awaiting[step->target] = chain;
        if (stalled && step->batch > 0 && weft_reason_passes_work(step->reason))
            runner->feeder = replay->chain_of[step->wait->waker];
        if (step->kind == WEFT_STEP_SPIN)
            runner->counted =
                step->reason == WEFT_REASON_BARRIER ? &replay->idling : &replay->spinning;
        else
            runner->counted = weft_reason_is_lock(step->reason) ? stalled : NULL;
        return true;
    case WEFT_STEP_SIGNAL:
        signal_event(replay, step->target);
        return false;
    case WEFT_STEP_ACQUIRE:
        runner->counted = stalled;
        return kept > 0 && acquire(replay, chain, step->target);
    case WEFT_STEP_RELEASE:
        if (runner->held == step->target)
            release(replay, runner);
        return false;
    }
    g_assert_not_reached();
}

static void report(const Replay *replay, uint32_t chain, uint32_t step)
{
    const WeftReplayOptions *options = replay->options;
    if (options->observe)
        options->observe(options->observer, weft_graph_chain(replay->graph, chain), step,
                         replay->clocks.now);
}

/* Ends a chain's present step, and takes the next ones until one of them takes time. */
static void go_on(Replay *replay, uint32_t chain)
{
    Runner *runner = &replay->runners[chain];
    count(replay, runner, -1);
    runner->counted = NULL;
    if (runner->feeder != WEFT_NONE)
        change_hunger(replay, runner->feeder, -1);
    runner->feeder = WEFT_NONE;

    const WeftStep *steps = replay->graph->steps;
    const WeftSlice own = weft_graph_chain(replay->graph, chain)->steps;
    for (;; runner->next++) {
        const WeftStep *step = &steps[runner->next];
        if (runner->held != WEFT_NONE && step[-1].kind == WEFT_STEP_ACQUIRE && step[-1].wait &&
            !goes_on_to_hold(step - 1, &steps[own.end]))
            release(replay, runner);
        if (runner->next == own.end)
            break;
        if (begin_step(replay, chain, step, replay->options->kept[runner->next])) {
            report(replay, chain, runner->next++);
            count(replay, runner, 1);
            if (runner->feeder != WEFT_NONE)
                change_hunger(replay, runner->feeder, 1);
            return;
        }
    }
    runner->counted = NULL;
    release(replay, runner);
    report(replay, chain, WEFT_NONE);
}

/* Moves the clocks to the end of the next step, and returns its chain. */
static uint32_t advance(Replay *replay)
{
    const WeftReplayOptions *options = replay->options;
    const double busy = replay->working + replay->denied;
    const double rate = MIN(options->cpus / MAX(busy + replay->idling + replay->spinning, 1), 1);
    const double to_work =
        replay->on_cpu.count ? (replay->on_cpu.entries->due - replay->service) / rate : INFINITY;
    const double to_delay =
        replay->delayed.count ? replay->delayed.entries->due - replay->clocks.now : INFINITY;
    const double time = MAX(MIN(to_work, to_delay), 0);
    replay->clocks.now += time;
    replay->service += time * rate;
    if (replay->working > 0) {
        const double jobless = MAX(options->threads - busy - replay->stalled - replay->spinning, 0);
        const double idle = MIN(options->cpus, options->threads) - MIN(busy, options->cpus);
        if (replay->awaited > 0)
            replay->clocks.awaited_idle += time * MIN(idle, jobless) / replay->awaited;
        else
            replay->clocks.idle += time * MIN(idle, jobless) / busy;
        replay->clocks.jobless += time * jobless / busy;
        replay->clocks.company += time * (replay->working - 1);
    }
    return agenda_take(to_work <= to_delay ? &replay->on_cpu : &replay->delayed);
}

/* Skewed clocks can make threads await each other in a circle. Returns whether any did. */
static bool break_circles(Replay *replay, WeftSlice chains)
{
    for (uint32_t chain = chains.first; chain < chains.end; chain++) {
        const uint32_t next = replay->runners[chain].next;
        const WeftStep *step = &replay->graph->steps[next - 1];
        if ((step->kind == WEFT_STEP_AWAIT || step->kind == WEFT_STEP_SPIN) &&
            replay->missing[step->target] > 0 && replay->awaiting[step->target] == chain) {
            replay->missing[step->target] = 1;
            signal_event(replay, step->target);
        }
    }
    return replay->ready.first != WEFT_NONE;
}

static void replay_window(Replay *replay, WeftSlice chains)
{
    memset(replay->chain_of, 0xff, replay->graph->trace->thread_count * sizeof(uint32_t));
    for (uint32_t chain = chains.first; chain < chains.end; chain++) {
        replay->runners[chain] = (Runner){
            .next = weft_graph_chain(replay->graph, chain)->steps.first,
            .held = WEFT_NONE,
            .feeder = WEFT_NONE,
            .pace = 1,
        };
        replay->chain_of[replay->graph->steps[replay->runners[chain].next].thread] = chain;
        enqueue(replay, &replay->ready, chain);
    }
    for (;;) {
        if (replay->ready.first != WEFT_NONE)
            go_on(replay, dequeue(replay, &replay->ready));
        else if (replay->on_cpu.count > 0 || replay->delayed.count > 0)
            go_on(replay, advance(replay));
        else if (!break_circles(replay, chains))
            return;
    }
}

/* An array whose every uint32_t is WEFT_NONE. */
static void *create_empty(size_t count, size_t size)
{
    return memset(g_malloc_n(count + 1, size), 0xff, count * size);
}

int64_t weft_replay(const WeftGraph *graph, const WeftReplayOptions *options,
                    WeftStepTiming *timings)
{
    const uint32_t chains = graph->chains->len;
    Replay replay = {
        .graph = graph,
        .options = options,
        .timings = timings,
        .runners = g_new(Runner, chains + 1),
        .missing = g_memdup2(graph->signals->data, graph->signals->len * sizeof(uint32_t)),
        .awaiting = create_empty(graph->signals->len, sizeof(uint32_t)),
        .is_held = g_new0(bool, graph->trace->lock_count + 1),
        .queues = create_empty(graph->trace->lock_count, sizeof(Queue)),
        .chain_of = g_new(uint32_t, graph->trace->thread_count + 1),
        .ready = {WEFT_NONE, WEFT_NONE},
        .on_cpu.entries = g_new(AgendaEntry, chains + 1),
        .delayed.entries = g_new(AgendaEntry, chains + 1),
    };
    if (timings)
        memset(timings, 0, graph->step_count * sizeof *timings);
    for (guint i = 0; i < graph->windows->len; i++)
        replay_window(&replay, g_array_index(graph->windows, WeftSlice, i));
    g_free(replay.runners);
    g_free(replay.missing);
    g_free(replay.awaiting);
    g_free(replay.is_held);
    g_free(replay.queues);
    g_free(replay.chain_of);
    g_free(replay.on_cpu.entries);
    g_free(replay.delayed.entries);
    return llround(replay.clocks.now);
}
