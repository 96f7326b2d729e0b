/* Joins samples to the runs that they fell in, and stacks to the waits that they belong to. */
#include "analysis/classify/origin.h"
#include "analysis/classify/waits.h"
#include "analysis/import/machine/passes/passes.h"
#include "analysis/import/machine/wakeups.h"

/* A stack is stamped by perf a moment before or after tracefs stamps its event. Under emulation
 * that moment can be this long. */
#define MAX_STAMP_GAP (2 * MILLISECOND)

/* On real hardware it is shorter than this. */
#define MAX_STAMP_LEAD (10 * MICROSECOND)

static int compare_samples(gconstpointer a, gconstpointer b, gpointer data)
{
    (void)data;
    return WEFT_COMPARE(((const WeftSample *)a)->time, ((const WeftSample *)b)->time);
}

static void settle_samples(WeftThread *thread)
{
    bool is_sorted = true;
    for (uint32_t i = 1; i < thread->sample_count; i++)
        is_sorted &= thread->samples[i - 1].time <= thread->samples[i].time;
    if (!is_sorted)
        g_qsort_with_data(thread->samples, (gint)thread->sample_count, sizeof(WeftSample),
                          compare_samples, NULL);
    for (uint32_t i = 0; i < thread->sample_count; i++) {
        WeftSample *sample = &thread->samples[i];
        const uint32_t interval = weft_track_find(&thread->track, sample->time);
        const bool is_run =
            interval != WEFT_NONE && thread->track.state[interval] == WEFT_STATE_RUNNING;
        sample->interval = is_run ? interval : WEFT_NONE;
    }
}

void weft_pass_join_samples(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    const WeftSampleRecord *records = (const WeftSampleRecord *)machine->samples->data;
    g_autofree uint32_t *owners = g_new(uint32_t, machine->samples->len);
    for (guint i = 0; i < machine->samples->len; i++) {
        const WeftSampleRecord *record = &records[i];
        const bool is_inside = record->time >= trace->range.from && record->time < trace->range.to;
        owners[i] =
            is_inside ? weft_trace_find_thread(trace, record->tid, record->time) : WEFT_NONE;
        trace->counters.samples += is_inside;
        trace->counters.cut_stacks += is_inside && trace->stacks.stacks[record->stack].is_cut;
        if (owners[i] != WEFT_NONE)
            trace->threads[owners[i]].sample_count++;
    }
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        trace->threads[i].samples = g_new(WeftSample, trace->threads[i].sample_count);
        trace->threads[i].sample_count = 0;
    }
    for (guint i = 0; i < machine->samples->len; i++) {
        if (owners[i] == WEFT_NONE)
            continue;
        WeftThread *thread = &trace->threads[owners[i]];
        /* The vDSO reads the clock in a loop that looks like a wait, but hardly ever repeats. */
        const WeftStacks *stacks = &trace->stacks;
        const bool is_clock =
            (records[i].access & WEFT_ACCESS_WAIT_LOOP) &&
            weft_module_is_vdso(
                &stacks->modules[weft_stack_function(stacks, records[i].stack)->module]);
        thread->samples[thread->sample_count++] = (WeftSample){
            .time = records[i].time,
            .stack = records[i].stack,
            .access_address = records[i].access_address,
            .cpu = (uint16_t)MIN(records[i].cpu, WEFT_NO_CPU),
            .access = (uint8_t)(is_clock ? WEFT_ACCESS_LOAD : records[i].access),
            .access_size = (uint8_t)MIN(records[i].access_size, UINT8_MAX),
            .weight = records[i].weight ? records[i].weight : weft_trace_usual_weight(trace),
        };
    }
    for (uint32_t i = 0; i < trace->thread_count; i++)
        settle_samples(&trace->threads[i]);
    if (trace->counters.samples > 0)
        trace->contents |= WEFT_HAS_SAMPLES;
}

WeftWait *weft_find_stamped_wait(WeftThread *thread, int64_t time)
{
    const WeftTrack *track = &thread->track;
    const WeftRange life = weft_thread_life(thread);
    uint32_t index = weft_track_find(track, CLAMP(time, life.from, life.to - 1));
    if (index == WEFT_NONE)
        return NULL;
    if (track->state[index] == WEFT_STATE_RUNNING && index + 1 < track->count &&
        weft_track_time(track, index + 1) - time <= MAX_STAMP_GAP)
        index++;
    else if (track->state[index] == WEFT_STATE_WOKEN && index > 0 &&
             time - weft_track_time(track, index) <= MAX_STAMP_GAP)
        index--;
    return weft_state_is_blocked(track->state[index])
               ? &thread->waits[weft_thread_wait_index(thread, index)]
               : NULL;
}

/* A thread that parks on a futex of its own counts as waiting at the address of the lock. `moved`
 * has the last such call that each of the parking calls became. */
static void move_to_lock(WeftMachine *machine, WeftWait *wait, uint64_t address, GHashTable *moved)
{
    FutexCall call = g_array_index(machine->futexes.rows, FutexCall, wait->lock);
    if (call.address == address)
        return;
    call.address = address;
    const uint32_t row = weft_row_set_add(&machine->futexes, &call);
    g_hash_table_insert(moved, GUINT_TO_POINTER(wait->lock), GUINT_TO_POINTER(row));
    wait->lock = row;
}

static void move_stackless_waits(WeftThread *thread, GHashTable *moved)
{
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        WeftWait *wait = &thread->waits[i];
        void *row;
        if (wait->stack == WEFT_STACK_NONE &&
            g_hash_table_lookup_extended(moved, GUINT_TO_POINTER(wait->lock), NULL, &row))
            wait->lock = GPOINTER_TO_UINT(row);
    }
}

static void join_block(WeftMachine *machine, const WeftBlockRecord *block, GHashTable *moved)
{
    WeftTrace *trace = machine->trace;
    const uint32_t thread = weft_trace_find_thread(trace, block->tid, block->time);
    WeftWait *wait =
        thread == WEFT_NONE ? NULL : weft_find_stamped_wait(&trace->threads[thread], block->time);
    if (!wait)
        return;
    /* A stack read from a sleeping thread may be cut where the one from its switch is whole. */
    if (weft_stack_has_frame(block->stack) &&
        (wait->stack == WEFT_STACK_NONE || (trace->stacks.stacks[wait->stack].is_cut &&
                                            !trace->stacks.stacks[block->stack].is_cut))) {
        wait->stack = WEFT_WAIT_STACK(block->stack);
        wait->flags = block->sampled ? WEFT_WAIT_SAMPLED : 0;
        trace->contents |= WEFT_HAS_WAIT_STACKS;
    }
    if (block->futex_address && wait->lock == WEFT_NONE &&
        weft_futex_is_wait(block->futex_operation)) {
        const FutexCall call = {block->futex_address, thread, (uint16_t)block->futex_operation,
                                EXPECTS_UNKNOWN};
        wait->lock = weft_row_set_add(&machine->futexes, &call);
        trace->contents |= WEFT_HAS_FUTEXES;
    }
    if (block->lock_address && wait->lock != WEFT_NONE)
        move_to_lock(machine, wait, block->lock_address, moved);
}

/* A wakeup that comes before its thread sleeps ends the wait at once, or else belongs to none. */
static bool could_end(WeftRange blocked, int64_t time)
{
    return blocked.to - time <= MAX_STAMP_GAP &&
           (time >= blocked.from || blocked.to - blocked.from <= MAX_STAMP_LEAD);
}

static void join_wake(WeftMachine *machine, const WeftWakeRecord *wake)
{
    WeftTrace *trace = machine->trace;
    const uint32_t thread = weft_trace_find_thread(trace, wake->woken_tid, wake->time);
    /* With coarse timestamps the thread may be running by the time of its wakeup. */
    WeftWait *wait = thread == WEFT_NONE
                         ? NULL
                         : weft_find_stamped_wait(&trace->threads[thread], wake->time - 1);
    if (!wait || wait->waker_kind == WEFT_WAKER_NONE || !weft_stack_has_frame(wake->stack) ||
        !could_end(weft_track_interval(&trace->threads[thread].track, wait->interval), wake->time))
        return;

    /* Below an interrupt's frames lie those of a task that had nothing to do with it. */
    const WeftWakerKind kind = weft_classify_waker(&trace->stacks, wake->stack);
    if (kind != WEFT_WAKER_THREAD) {
        if (wait->waker_kind == WEFT_WAKER_THREAD || kind == WEFT_WAKER_TIMER) {
            wait->waker_kind = WEFT_WAIT_WAKER(kind);
            wait->waker = WEFT_NONE;
        }
    } else if (wait->waker_kind == WEFT_WAKER_THREAD &&
               wait->waker == weft_trace_find_thread(trace, wake->tid, wake->time)) {
        wait->waker_stack = WEFT_WAIT_STACK(wake->stack);
        wait->flags |= wake->sampled ? WEFT_WAIT_WAKE_SAMPLED : 0;
    }
}

void weft_pass_join_wait_stacks(WeftMachine *machine)
{
    g_autoptr(GHashTable) moved = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < machine->blocks->len; i++)
        join_block(machine, &g_array_index(machine->blocks, WeftBlockRecord, i), moved);
    for (uint32_t i = 0; g_hash_table_size(moved) > 0 && i < machine->trace->thread_count; i++)
        move_stackless_waits(&machine->trace->threads[i], moved);
    for (guint i = 0; i < machine->wakes->len; i++)
        join_wake(machine, &g_array_index(machine->wakes, WeftWakeRecord, i));
}
