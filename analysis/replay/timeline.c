/* A replay shares the CPUs evenly among the threads that want one, so it has no instant at which a
 * thread is preempted. Here those threads take turns, and no more run at once than there are CPUs.
 */
#include "analysis/replay/timeline.h"

#include "analysis/model/index/track_columns.h"

#include <math.h>

/* About a time slice of the kernel's. Turns are shorter where a few of them would not share the
 * CPUs evenly, and longer where there would be too many of them. */
#define TURN_NS 3e6
#define FEWEST_TURNS 250
#define MOST_TURNS 200000

typedef struct {
    int64_t start;
    const WeftStep *step; /* the first of those that it stands for */
    uint8_t state;
    uint8_t reason;
} Interval;

typedef struct {
    GList link;    /* its data is the pen */
    GQueue *queue; /* that the link is in; NULL while the thread wants no CPU */
    const WeftStep *step;
    int64_t since;
    GArray *intervals; /* NULL until the thread is born */
    GArray *samples;
} Pen;

typedef struct {
    const WeftGraph *graph;
    uint32_t cpus;
    Pen *pens;      /* by thread */
    GQueue on_cpus; /* the one that has been there longest first */
    GQueue waiting;
    int64_t origin;
    double scale;
    int64_t next_turn;
    int64_t turn_gap;
} Drawing;

static Interval *last_interval(const Pen *pen)
{
    const guint count = pen->intervals->len;
    return count > 0 ? &g_array_index(pen->intervals, Interval, count - 1) : NULL;
}

/* What the thread is doing, by its step and by whether it has a CPU. */
static Interval describe(const Drawing *drawing, const Pen *pen, int64_t time)
{
    const WeftStep *step = pen->step;
    Interval now = {time, step, WEFT_STATE_UNKNOWN, WEFT_REASON_NONE};
    if (pen->queue == &drawing->on_cpus && step->kind != WEFT_STEP_DENIED) {
        now.state = WEFT_STATE_RUNNING;
    } else if (pen->queue) {
        now.state = WEFT_STATE_PREEMPTED;
        now.reason = step->denial == WEFT_DENIAL_QUOTA ? WEFT_REASON_THROTTLED : WEFT_REASON_NONE;
    } else if (step && (step->wait || step->kind != WEFT_STEP_DELAY)) {
        now.state = WEFT_STATE_SLEEPING;
        now.reason = step->kind == WEFT_STEP_ACQUIRE
                         ? (uint8_t)drawing->graph->trace->locks[step->target].kind
                         : MAX(step->reason, WEFT_REASON_UNKNOWN);
    }
    return now;
}

static bool continues(const Interval *last, const Interval *next)
{
    return last->state == next->state && last->reason == next->reason &&
           (!weft_state_is_blocked(next->state) ||
            (last->step->wait == next->step->wait &&
             weft_step_lock(last->step) == weft_step_lock(next->step)));
}

/* Gives the piece of a run that ends now the sample of its step. */
static void lift(Pen *pen, int64_t time)
{
    const Interval *last = last_interval(pen);
    if (time > pen->since && last && last->state == WEFT_STATE_RUNNING && pen->step->sample) {
        WeftSample sample = *pen->step->sample;
        sample.time = pen->since + (time - pen->since) / 2;
        sample.interval = pen->intervals->len - 1;
        sample.weight = (uint32_t)MIN(time - pen->since, UINT32_MAX);
        g_array_append_val(pen->samples, sample);
    }
    pen->since = time;
}

static void draw(const Drawing *drawing, Pen *pen, int64_t time)
{
    if (last_interval(pen) && last_interval(pen)->start == time)
        g_array_set_size(pen->intervals, pen->intervals->len - 1);
    const Interval next = describe(drawing, pen, time);
    if (!last_interval(pen) || !continues(last_interval(pen), &next))
        g_array_append_val(pen->intervals, next);
}

static void move(Drawing *drawing, Pen *pen, GQueue *queue, int64_t time)
{
    lift(pen, time);
    if (pen->queue)
        g_queue_unlink(pen->queue, &pen->link);
    pen->queue = queue;
    if (queue)
        g_queue_push_tail_link(queue, &pen->link);
    draw(drawing, pen, time);
}

static void take_turns(Drawing *drawing, int64_t until)
{
    for (; drawing->next_turn < until; drawing->next_turn += drawing->turn_gap) {
        if (drawing->waiting.length == 0)
            continue;
        move(drawing, drawing->on_cpus.head->data, &drawing->waiting, drawing->next_turn);
        move(drawing, drawing->waiting.head->data, &drawing->on_cpus, drawing->next_turn);
    }
}

static bool wants_cpu(const WeftStep *step)
{
    return step && (step->kind == WEFT_STEP_WORK || step->kind == WEFT_STEP_DENIED ||
                    step->kind == WEFT_STEP_SPIN);
}

static void observe(void *observer, const WeftChain *chain, uint32_t index, double replay_time)
{
    Drawing *drawing = observer;
    const uint32_t thread = drawing->graph->steps[chain->steps.first].thread;
    const WeftStep *step = index == WEFT_NONE ? NULL : &drawing->graph->steps[index];
    const int64_t time = drawing->origin + llround(replay_time * drawing->scale);
    Pen *pen = &drawing->pens[thread];
    take_turns(drawing, time);
    if (!pen->intervals) {
        if (!step || (!wants_cpu(step) && !step->wait && step->denial == WEFT_DENIAL_NONE))
            return;
        *pen = (Pen){.link.data = pen,
                     .intervals = g_array_new(FALSE, FALSE, sizeof(Interval)),
                     .samples = g_array_new(FALSE, FALSE, sizeof(WeftSample))};
    }
    lift(pen, time);
    pen->step = step;
    if (wants_cpu(step) == (pen->queue != NULL))
        draw(drawing, pen, time);
    else
        move(drawing, pen, pen->queue ? NULL : &drawing->on_cpus, time);

    /* A thread that wakes runs at once, so that a short burst is never only a wait. */
    if (drawing->on_cpus.length > drawing->cpus)
        move(drawing, drawing->on_cpus.head->data, &drawing->waiting, time);
    else if (drawing->on_cpus.length < drawing->cpus && drawing->waiting.length > 0)
        move(drawing, drawing->waiting.head->data, &drawing->on_cpus, time);
}

/* A replay grants a lock in an order of its own, so the recorded waker no longer holds for one. */
static WeftWait wait_of(const WeftStep *step, uint32_t interval)
{
    WeftWait wait = step->wait ? *step->wait : (WeftWait){.waker = WEFT_NONE};
    wait.interval = interval;
    wait.lock = weft_step_lock(step);
    if (step->kind == WEFT_STEP_ACQUIRE)
        wait.waker_kind = WEFT_WAKER_NONE;
    return wait;
}

/* The pen's last interval is the time after the thread's end. */
static void fill_thread(WeftThread *thread, Pen *pen, int64_t origin)
{
    const uint32_t count = pen->intervals ? pen->intervals->len - 1 : 0;
    WeftTrack *track = &thread->track;
    *track = (WeftTrack){.count = count};
    weft_track_resize(track, count);
    thread->waits = g_new(WeftWait, count);
    for (uint32_t i = 0; i < count; i++) {
        const Interval *interval = &g_array_index(pen->intervals, Interval, i);
        const bool is_woken = interval->state == WEFT_STATE_PREEMPTED && i > 0 &&
                              weft_state_is_blocked(track->state[i - 1]);
        weft_starts_put(&track->starts, i, interval->start);
        track->state[i] = is_woken ? WEFT_STATE_WOKEN : interval->state;
        track->reason[i] = interval->reason;
        track->detail[i] =
            (uint16_t)(weft_state_is_blocked(interval->state) ? thread->wait_count : WEFT_NO_CPU);
        if (weft_state_is_blocked(interval->state))
            thread->waits[thread->wait_count++] = wait_of(interval->step, i);
    }
    weft_starts_put(&track->starts, count, pen->intervals ? last_interval(pen)->start : origin);
    weft_track_index(track, WEFT_STRIDE_FINE);
    if (!pen->intervals)
        return;
    thread->sample_count = pen->samples->len;
    thread->samples = (WeftSample *)g_array_free(pen->samples, FALSE);
    g_array_unref(pen->intervals);
}

static WeftTrace *create_like(const WeftTrace *recorded, WeftRange range, uint32_t cpus)
{
    WeftTrace *trace = weft_trace_create();
    trace->format = recorded->format;
    trace->range = (WeftRange){recorded->range.from, range.to};
    trace->contents = recorded->contents & ~(uint32_t)WEFT_HAS_ALL_TASKS;
    trace->sample_period = recorded->sample_period;
    trace->cpu_count = cpus;
    trace->cpus = g_new0(WeftCpu, cpus);
    trace->thread_count = recorded->thread_count;
    trace->threads = g_new(WeftThread, trace->thread_count);
    trace->is_target = g_new0(bool, trace->thread_count);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *model = &recorded->threads[i];
        trace->threads[i] = (WeftThread){.tid = model->tid,
                                         .process = model->process,
                                         .creator = model->creator,
                                         .name = model->name};
    }
    weft_stacks_deinit(&trace->stacks);
    trace->stacks = recorded->stacks;
    trace->processes = recorded->processes;
    trace->process_count = recorded->process_count;
    trace->locks = recorded->locks;
    trace->lock_count = recorded->lock_count;
    return trace;
}

WeftTrace *weft_replayed_trace_create(const WeftGraph *graph, const WeftReplayOptions *options,
                                      WeftRange range)
{
    const double length = (double)weft_range_length(range);
    const uint32_t cpus = (uint32_t)MAX(ceil(options->cpus), 1);
    Drawing drawing = {
        .graph = graph,
        .cpus = cpus,
        .pens = g_new0(Pen, graph->trace->thread_count),
        .origin = range.from,
        .scale = length / (double)MAX(weft_replay(graph, options, NULL), 1),
        .next_turn = range.from,
        .turn_gap = 1 + (int64_t)CLAMP(TURN_NS / cpus, length / MOST_TURNS, length / FEWEST_TURNS),
    };
    WeftReplayOptions observed = *options;
    observed.observe = observe;
    observed.observer = &drawing;
    weft_replay(graph, &observed, NULL);

    WeftTrace *trace = create_like(graph->trace, range, cpus);
    for (uint32_t i = 0; i < trace->thread_count; i++)
        fill_thread(&trace->threads[i], &drawing.pens[i], range.from);
    g_free(drawing.pens);
    return trace;
}

void weft_replayed_trace_destroy(WeftTrace *trace)
{
    weft_stacks_init(&trace->stacks);
    trace->processes = NULL;
    trace->process_count = 0;
    trace->locks = NULL;
    weft_trace_destroy(trace);
}
