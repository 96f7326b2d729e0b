/* Adds the dependencies that no wakeup shows.
 *
 * A thread that spins or polls goes on once the others have got far enough. So it is made to await
 * the worker that had then been at work for longest. Only what is left of its wait once no worker
 * is at work keeps its length. */
#include "analysis/classify/operations.h"
#include "analysis/model/index/search.h"
#include "analysis/replay/builder.h"

/* A worker's time from one wait for others to the next. */
typedef struct {
    WeftRange range;
    uint32_t thread;
} Stretch;

/* Those that end later than all that began before them, so that both ends rise. */
typedef struct {
    GArray *starts; /* int64_t */
    GArray *ends;
    GArray *threads; /* uint32_t */
} Stretches;

bool weft_sample_is_spin(const WeftSample *sample, uint16_t operations)
{
    if (operations & WEFT_OP_IDLING)
        return true;
    if (operations & (WEFT_OP_LOCKING | WEFT_OP_THREAD_LIFE | WEFT_OP_FUTEX))
        return false;
    /* A team's runtime that only reads is waiting, even in a loop too long to be recognised. */
    return (sample->access & WEFT_ACCESS_WAIT_LOOP) || (operations & WEFT_OP_SPIN_CALL) ||
           ((operations & WEFT_OP_TEAM) &&
            !(sample->access & (WEFT_ACCESS_STORE | WEFT_ACCESS_ATOMIC)));
}

static bool is_spin(const GraphBuilder *builder, const WeftStep *step)
{
    return step->kind == WEFT_STEP_WORK && step->sample &&
           weft_sample_is_spin(step->sample, builder->source->operations[step->sample->stack]);
}

static bool is_wait(const WeftStep *step)
{
    return weft_step_ends_burst(step) && step->kind != WEFT_STEP_SIGNAL;
}

/* Makes one step of each run of spinning, with the denials inside it. */
static void join_spins(GraphBuilder *builder)
{
    WeftStep *steps = (WeftStep *)builder->steps->data;
    guint kept = 0;
    guint spin = WEFT_NONE; /* among those kept, if only denials have followed it */
    for (guint i = 0; i < builder->steps->len; i++) {
        const WeftStep step = steps[i];
        const bool spins = is_spin(builder, &step);
        if (spins && spin != WEFT_NONE) {
            steps[spin].range.to = step.range.to;
            steps[spin].duration += step.duration;
            if (!steps[spin].sample->access_address)
                steps[spin].sample = step.sample;
            kept = spin + 1;
            continue;
        }
        if (step.kind != WEFT_STEP_DENIED)
            spin = spins ? kept : WEFT_NONE;
        steps[kept] = step;
        if (spins) {
            const bool is_teams = builder->source->operations[step.sample->stack] & WEFT_OP_TEAM;
            steps[kept].kind = WEFT_STEP_SPIN;
            steps[kept].reason = is_teams ? WEFT_REASON_BARRIER : WEFT_REASON_NONE;
        }
        kept++;
    }
    g_array_set_size(builder->steps, kept);
}

/* Whether the length of a delay follows from the others' work, and not from the outside. */
static bool is_poll(const GraphBuilder *builder, guint index)
{
    const WeftStep *step = builder_step(builder, index);
    if (step->kind != WEFT_STEP_DELAY || step->denial != WEFT_DENIAL_NONE)
        return false;
    if (!step->wait)
        return true;
    if (weft_reason_is_lock(step->reason) || step->reason == WEFT_REASON_DISK ||
        step->reason == WEFT_REASON_PAGE_FAULT)
        return false;
    if (step->wait->waker_kind == WEFT_WAKER_NONE &&
        (weft_reason_is_futex(step->reason) || weft_reason_is_join(step->reason) ||
         step->reason == WEFT_REASON_IDLE || step->reason == WEFT_REASON_UNKNOWN))
        return true;
    /* A worker's own sleep and I/O are part of its job, but not a wait for work that times out. */
    if (builder->source->is_worker[step->thread] &&
        (step->wait->waker_kind != WEFT_WAKER_TIMER || step->reason == WEFT_REASON_TIMER))
        return false;
    /* A thread that hands out work when it wakes sets the pace itself. */
    for (step++; step < builder_step(builder, builder->steps->len) && !is_wait(step); step++) {
        if (step->kind == WEFT_STEP_SIGNAL && !weft_reason_is_join(step->reason))
            return false;
    }
    return true;
}

static Stretches find_stretches(const GraphBuilder *builder)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Stretch));
    bool is_open = false;
    for (guint i = 0; i < builder->steps->len; i++) {
        const WeftStep *step = builder_step(builder, i);
        const bool is_work =
            step->kind == WEFT_STEP_WORK || step->kind == WEFT_STEP_DENIED ||
            (step->kind == WEFT_STEP_DELAY &&
             (step->reason == WEFT_REASON_DISK || step->reason == WEFT_REASON_PAGE_FAULT ||
              step->reason == WEFT_REASON_TIMER));
        if (is_work && is_open) {
            g_array_index(all, Stretch, all->len - 1).range.to = step->range.to;
        } else if (is_work && builder->source->is_worker[step->thread]) {
            const Stretch stretch = {step->range, step->thread};
            g_array_append_val(all, stretch);
            is_open = true;
        }
        is_open &= is_work || !is_wait(step);
    }
    g_array_sort(all, weft_compare_times);
    const Stretches found = {g_array_new(FALSE, FALSE, sizeof(int64_t)),
                             g_array_new(FALSE, FALSE, sizeof(int64_t)),
                             g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    int64_t latest = INT64_MIN;
    for (guint i = 0; i < all->len; i++) {
        const Stretch *stretch = &g_array_index(all, Stretch, i);
        if (stretch->range.to <= latest)
            continue;
        latest = stretch->range.to;
        g_array_append_val(found.starts, stretch->range.from);
        g_array_append_val(found.ends, stretch->range.to);
        g_array_append_val(found.threads, stretch->thread);
    }
    return found;
}

/* Appends the steps that stand for a wait of this kind. */
static void await_workers(GraphBuilder *builder, const Stretches *stretches, WeftStep step,
                          GArray *steps)
{
    const int64_t *ends = (const int64_t *)stretches->ends->data;
    const uint32_t begun = weft_times_count_until((const int64_t *)stretches->starts->data,
                                                  stretches->starts->len, step.range.to - 1);
    const uint32_t over = weft_times_count_until(ends, begun, step.range.to - 1);
    const uint32_t chosen = MIN(over, begun - 1);
    if (begun > 0 && ends[chosen] > step.range.from) {
        WeftStep await = weft_step_split(&step, MIN(ends[chosen], step.range.to));
        await.kind = step.kind == WEFT_STEP_SPIN ? WEFT_STEP_SPIN : WEFT_STEP_AWAIT;
        await.target = weft_builder_add_event(builder, 1);
        g_array_append_val(steps, await);
        /* It goes just inside the worker's stretch, and so before the wait that ends it. */
        weft_builder_add(builder, WEFT_STEP_SIGNAL,
                         g_array_index(stretches->threads, uint32_t, chosen), await.range.to - 1,
                         await.target)
            ->woken = step.kind == WEFT_STEP_SPIN ? step.thread : WEFT_NONE;
    }
    if (step.kind == WEFT_STEP_SPIN)
        step.kind = WEFT_STEP_WORK;
    if (step.duration > 0)
        g_array_append_val(steps, step);
}

/* A join of a thread that has already ended leaves no event. Where a creator is seen to join at
 * all, it awaits each of its threads at its first join after that thread's end. */
static void add_silent_joins(GraphBuilder *builder)
{
    const WeftScope *scope = builder->scope;
    g_autofree WeftSlice *joins_of = g_new0(WeftSlice, scope->trace->thread_count);
    g_autoptr(GArray) joins = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (guint i = 0; i < builder->steps->len; i++) {
        const WeftStep *step = builder_step(builder, i);
        if (i == 0 || step[-1].thread != step->thread)
            joins_of[step->thread].first = joins->len;
        if (step->kind == WEFT_STEP_AWAIT && weft_reason_is_join(step->reason))
            g_array_append_val(joins, step->range.to);
        joins_of[step->thread].end = joins->len;
    }
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[i]];
        const int64_t end = weft_thread_life(thread).to;
        if (!thread->has_ended || end <= scope->range.from || end > scope->range.to ||
            thread->creator == WEFT_NONE ||
            joins_of[thread->creator].first == joins_of[thread->creator].end)
            continue;
        const WeftSlice own = joins_of[thread->creator];
        const int64_t *times = &g_array_index(joins, int64_t, own.first);
        const uint32_t passed = weft_times_count_until(times, own.end - own.first, end - 1);
        const uint32_t event = weft_builder_add_event(builder, 1);
        weft_builder_add(builder, WEFT_STEP_SIGNAL, scope->threads[i], end, event);
        weft_builder_add(builder, WEFT_STEP_AWAIT, thread->creator,
                         own.first + passed < own.end ? times[passed] : end, event);
    }
}

void weft_builder_infer(GraphBuilder *builder)
{
    join_spins(builder);
    add_silent_joins(builder);
    const Stretches stretches = find_stretches(builder);
    GArray *steps = g_array_sized_new(FALSE, FALSE, sizeof(WeftStep), builder->steps->len);
    for (guint i = 0; i < builder->steps->len; i++) {
        const WeftStep *step = builder_step(builder, i);
        if (step->kind == WEFT_STEP_SPIN || is_poll(builder, i))
            await_workers(builder, &stretches, *step, steps);
        else
            g_array_append_vals(steps, step, 1);
    }
    g_array_unref(builder->steps);
    builder->steps = steps;
    weft_builder_merge(builder);
    g_array_unref(stretches.starts);
    g_array_unref(stretches.ends);
    g_array_unref(stretches.threads);
}
