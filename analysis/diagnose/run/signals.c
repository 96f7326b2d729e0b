#include "analysis/diagnose/run/signals.h"

#include "analysis/classify/operations.h"

/* Waking, looking at a queue and going back to sleep takes less CPU time than this, even while it
 * is being traced in a virtual machine. */
#define MAX_FUTILE_TIME (INT64_C(50) * 1000)

static void follow_wakeup(const WeftStep *woken, const WeftStep *end, WeftSignalUse *uses)
{
    int64_t time = 0;
    for (const WeftStep *step = woken + 1; step < end && time <= MAX_FUTILE_TIME; step++) {
        time += step->kind == WEFT_STEP_WORK ? weft_range_length(step->range) : 0;
        if (!step->wait || step->kind == WEFT_STEP_SIGNAL || step->kind == WEFT_STEP_DENIED)
            continue;
        if (weft_reason_is_lock(step->reason) && step->wait->lock != WEFT_NONE) {
            uses[step->wait->lock].follow_ons++;
        } else {
            uses[woken->wait->lock].futile += step->wait->lock == woken->wait->lock;
            return;
        }
    }
}

/* Whether its holders, while others wait, do more than hand it over. */
static bool is_held_for_work(const WeftGraphSource *source, const WeftLockUse *use)
{
    int64_t time =
        use->holder_states.reason[WEFT_REASON_DISK] + use->holder_states.reason[WEFT_REASON_TIMER];
    for (guint i = 0; i < use->holder_work->len; i++) {
        const WeftShare *share = &g_array_index(use->holder_work, WeftShare, i);
        if (!(source->operations[share->index] &
              (WEFT_OP_FUTEX | WEFT_OP_LOCKING | WEFT_OP_SIGNALLING)))
            time += share->time;
    }
    return time > use->contended_time / 2;
}

WeftSignalUse *weft_signal_uses(const WeftGraphSource *source, const WeftGraph *graph,
                                uint32_t threads)
{
    WeftSignalUse *uses = g_new0(WeftSignalUse, graph->trace->lock_count + 1);
    for (guint chain = 0; chain < graph->chains->len; chain++) {
        const WeftSlice slice = weft_graph_chain(graph, chain)->steps;
        for (uint32_t i = slice.first; i < slice.end; i++) {
            const WeftStep *step = &graph->steps[i];
            if (step->kind != WEFT_STEP_AWAIT || step->batch == 0 ||
                step->wait->lock == WEFT_NONE || !weft_reason_passes_work(step->reason))
                continue;
            WeftSignalUse *use = &uses[step->wait->lock];
            use->wakeups++;
            use->calls += 1.0 / step->batch;
            use->in_crowds += step->batch >= 3;
            use->of_all += step->batch >= MIN(threads - 1, UINT8_MAX);
            use->leader = use->lead == 0 ? step->thread : use->leader;
            use->lead += use->leader == step->thread ? 1 : -1;
            follow_wakeup(step, &graph->steps[slice.end], uses);
        }
    }
    for (uint32_t lock = 0; lock < graph->trace->lock_count; lock++) {
        const WeftLockUse *use = source->use_of_lock[lock];
        uses[lock].comes_with_wakeups =
            use && uses[lock].follow_ons > use->waits.count / 2 && !is_held_for_work(source, use);
    }
    return uses;
}
