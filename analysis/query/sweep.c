#include "analysis/query/sweep.h"

static void sift_down(WeftSweep *sweep, uint32_t index)
{
    WeftChange *heap = sweep->heap;
    const WeftChange moving = heap[index];
    for (uint32_t child = 2 * index + 1; child < sweep->count; child = 2 * index + 1) {
        child += child + 1 < sweep->count && heap[child + 1].time < heap[child].time;
        if (heap[child].time >= moving.time)
            break;
        heap[index] = heap[child];
        index = child;
    }
    heap[index] = moving;
}

void weft_sweep_init(WeftSweep *sweep, const WeftScope *scope)
{
    *sweep = (WeftSweep){scope, g_new(WeftChange, scope->thread_count + 1), 0};
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftTrack *track = &scope->trace->threads[scope->threads[i]].track;
        const WeftSlice slice = weft_track_slice(track, scope->range);
        if (slice.first < slice.end)
            sweep->heap[sweep->count++] =
                (WeftChange){MAX(weft_track_time(track, slice.first), scope->range.from),
                             scope->threads[i], WEFT_NONE, slice.first};
    }
    for (uint32_t i = sweep->count / 2; i > 0; i--)
        sift_down(sweep, i - 1);
}

void weft_sweep_deinit(WeftSweep *sweep)
{
    g_free(sweep->heap);
}

bool weft_sweep_next(WeftSweep *sweep, WeftChange *change)
{
    if (sweep->count == 0)
        return false;
    WeftChange *top = &sweep->heap[0];
    *change = *top;
    const WeftTrack *track = &sweep->scope->trace->threads[top->thread].track;
    if (top->to == WEFT_NONE || weft_track_time(track, top->to + 1) >= sweep->scope->range.to) {
        *top = sweep->heap[--sweep->count];
    } else {
        top->from = top->to++;
        top->time = weft_track_time(track, top->to);
        top->to = top->to < track->count ? top->to : WEFT_NONE;
    }
    sift_down(sweep, 0);
    return true;
}
