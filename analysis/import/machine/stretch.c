#include "analysis/import/machine/stretch.h"

#include "analysis/import/machine/series/series.h"
#include "analysis/import/machine/switches.h"
#include "analysis/import/machine/tasks.h"

#include <string.h>

/* Nanoseconds on either side, for the wakeups and stacks of the waits that cross an edge. */
#define MARGIN (100 * MILLISECOND)

/* A thread's last intervals, which events to come may still change. */
#define KEPT_INTERVALS 3

/* Switches between two drops: this many, and as many again for each 512 threads, since a drop
 * visits them all. */
#define DROP_STEP 4096

#define MOVE_DOWN(rows, first, count)                                                              \
    memmove((rows) + 1, (rows) + (first), ((count) - (first)) * sizeof *(rows))

static void move_starts_down(WeftStarts *starts, uint32_t first)
{
    int64_t times[KEPT_INTERVALS + 1] = {weft_starts_get(starts, 0)};
    for (uint32_t i = 0; i < KEPT_INTERVALS; i++)
        times[i + 1] = weft_starts_get(starts, first + i);
    starts->spill_count = 0;
    for (uint32_t i = 0; i <= KEPT_INTERVALS; i++)
        weft_starts_put(starts, i, times[i]);
}

/* Interval 0 takes the place of all that go. */
static void drop_intervals(WeftThread *thread)
{
    WeftTrack *track = &thread->track;
    const uint32_t first = track->count - KEPT_INTERVALS;
    move_starts_down(&track->starts, first);
    MOVE_DOWN(track->state, first, track->count);
    MOVE_DOWN(track->reason, first, track->count);
    MOVE_DOWN(track->detail, first, track->count);
    track->count = KEPT_INTERVALS + 1;
    track->state[0] = WEFT_STATE_UNKNOWN;
    track->reason[0] = WEFT_REASON_NONE;
    track->detail[0] = WEFT_NO_CPU;

    uint32_t oldest = thread->wait_count;
    while (oldest > 0 && thread->waits[oldest - 1].interval >= first)
        oldest--;
    thread->wait_count -= oldest;
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        WeftWait *wait = &thread->waits[i];
        *wait = thread->waits[oldest + i];
        wait->interval -= first - 1;
        track->detail[wait->interval] = (uint16_t)i;
    }
}

static void drop_runs(WeftCpuTrack *track)
{
    if (track->count <= KEPT_INTERVALS + 1)
        return;
    const uint32_t first = track->count - KEPT_INTERVALS;
    move_starts_down(&track->starts, first);
    MOVE_DOWN(track->thread, first, track->count);
    track->count = KEPT_INTERVALS + 1;
    track->thread[0] = WEFT_CPU_UNKNOWN;
}

/* The last row of each stays, since a counter's value holds on. */
static void drop_series(SeriesState *series)
{
    for (guint i = 0; i < series->drafts.rows->len; i++) {
        const Draft *draft = &g_array_index(series->drafts.rows, Draft, i);
        if (!draft->is_stated && draft->rows->len > 1)
            g_array_remove_range(draft->rows, 0, draft->rows->len - 1);
    }
    for (guint i = 0; i < series->completions->len; i++)
        g_array_index(series->completions, Completion, i).draft = 0;
}

/* Takes the last interval and the last wait back out of the arrays. */
static void restage_task(Task *task)
{
    WeftThread *thread = &task->thread;
    WeftTrack *track = &thread->track;
    task->interval_count = track->count;
    task->wait_count = thread->wait_count;
    const uint32_t last = --track->count;
    task->rows[task->row_count++] =
        weft_thread_row(task->since, task->state, track->reason[last], track->detail[last]);
    if (thread->wait_count > 0)
        task->waits[task->staged_wait_count++] = thread->waits[--thread->wait_count];
}

static void drop_past(WeftMachine *machine)
{
    weft_storage_end_jobs(machine->storage);
    for (guint i = 0; i < machine->tasks->len; i++) {
        Task *task = machine_task(machine, i);
        if (task->interval_count <= KEPT_INTERVALS + 1)
            continue;
        weft_task_store_intervals(task);
        weft_task_store_waits(task);
        drop_intervals(&task->thread);
        restage_task(task);
    }
    for (Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
        weft_cpu_store(cpu);
        drop_runs(&cpu->arrays->track);
        cpu->arrays->track.count--;
        cpu->rows[cpu->row_count++] = weft_cpu_row(cpu->since, cpu->runner);
    }
    drop_series(machine->series);
}

static void begin(WeftMachine *machine, WeftStretch *stretch)
{
    /* The trace starts where it would with all its samples. */
    WeftSampleRecord *samples = (WeftSampleRecord *)machine->samples->data;
    for (guint i = 0; !machine->is_start_stated && i < machine->samples->len; i++)
        machine->start = MIN(machine->start, samples[i].time);
    const int64_t room = MAX_TIME - machine->start;
    stretch->kept = (WeftRange){machine->start + MIN(stretch->wanted.from, room) - MARGIN,
                                machine->start + MIN(stretch->wanted.to, room) + MARGIN};
    guint count = 0;
    for (guint i = 0; i < machine->samples->len; i++)
        if (weft_stretch_needs(stretch, samples[i].time))
            samples[count++] = samples[i];
    g_array_set_size(machine->samples, count);
    weft_machine_warn(machine,
                      "This trace is large, so only the range that you chose was loaded. The "
                      "trace's length and counts of events end soon after it, and threads that "
                      "first appear later are left out. Without --from and --to, all is loaded.");
}

bool weft_machine_keep_stretch(WeftMachine *machine, WeftStretch *stretch)
{
    /* The intervals that an export states would replace what is dropped. */
    if (weft_range_length(stretch->wanted) == 0 || !machine->has_start ||
        machine->stated_intervals->len > 0)
        return true;
    if (stretch->kept.to == 0)
        begin(machine, stretch);
    const uint64_t switches = machine->trace->counters.switches + machine->task_switches;
    if (machine->last_event < stretch->kept.from &&
        switches - stretch->dropped_at >=
            DROP_STEP + (uint64_t)machine->tasks->len * (DROP_STEP / 512)) {
        drop_past(machine);
        stretch->dropped_at = switches;
    }
    if (machine->last_event < stretch->kept.to)
        return true;
    machine->stated_end =
        machine->stated_end ? MIN(machine->stated_end, stretch->kept.to) : stretch->kept.to;
    return false;
}
