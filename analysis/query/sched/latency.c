#include "analysis/query/sched/latency.h"

#include "analysis/model/parallel.h"

enum {
    /* Intervals among which the runs are picked out at a time. */
    CHUNK_SIZE = 512,
    /* A scope with this many runs is split into parts that can be counted side by side. */
    MIN_SPLIT_RUNS = 200000,
    PART_COUNT = 4,
};

typedef struct {
    WeftScheduling scheduling;
    WeftDurations delays;
} Part;

typedef struct {
    const WeftTrace *trace;
    const uint32_t *threads;
    uint32_t thread_count;
    WeftRange range;
    uint32_t part_count;
    Part parts[PART_COUNT];
} Count;

/* The CPU of the run before `index`, or WEFT_NO_CPU if unknown time lies between. */
static uint32_t previous_cpu(const WeftTrack *track, uint32_t index)
{
    while (index-- > 0 && track->state[index] != WEFT_STATE_UNKNOWN) {
        if (track->state[index] == WEFT_STATE_RUNNING)
            return track->detail[index];
    }
    return WEFT_NO_CPU;
}

/* Of equal delays the first thread's is the worst, however the work was split. */
static void offer_worst(WeftScheduling *scheduling, uint32_t thread, WeftRange delay)
{
    const int64_t excess = weft_range_length(delay) - weft_range_length(scheduling->worst);
    if (excess > 0 || (excess == 0 && delay.to > delay.from && thread < scheduling->worst_thread)) {
        scheduling->worst = delay;
        scheduling->worst_thread = thread;
    }
}

static void add_runs(Part *part, const WeftTrack *track, uint32_t thread, const uint32_t *runs,
                     size_t count)
{
    const WeftStarts starts = track->starts;
    const uint8_t *state = track->state;
    int64_t worst = weft_range_length(part->scheduling.worst);
    uint64_t preemptions = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t run = runs[i];
        uint32_t first = run;
        while (first > 0 && weft_state_is_runnable(state[first - 1]))
            first--;
        /* A delay that began in unknown time has no known length. */
        if (first == run || (first > 0 && state[first - 1] == WEFT_STATE_UNKNOWN))
            continue;
        const WeftRange delay = {weft_starts_get(&starts, first), weft_starts_get(&starts, run)};
        const int64_t length = delay.to - delay.from;
        preemptions += state[first] == WEFT_STATE_PREEMPTED;
        weft_durations_add(&part->delays, length);
        if (G_UNLIKELY(length > worst)) {
            worst = length;
            offer_worst(&part->scheduling, thread, delay);
        }
    }
    part->scheduling.runs += count;
    part->scheduling.preemptions += preemptions;
}

/* Has no branch, since which interval is a run cannot be predicted. Returns how many it found. */
static uint32_t pick_runs(const WeftTrack *track, WeftSlice slice, uint32_t runs[CHUNK_SIZE])
{
    uint32_t count = 0;
    for (uint32_t i = slice.first; i < slice.end; i++) {
        runs[count] = i;
        count += track->state[i] == WEFT_STATE_RUNNING;
    }
    return count;
}

static void add_thread(Part *part, const WeftTrack *track, uint32_t thread, WeftRange range)
{
    WeftSlice slice = weft_track_slice(track, range);
    slice.first += slice.first < slice.end && weft_track_time(track, slice.first) < range.from;
    uint32_t last_cpu = WEFT_NO_CPU;
    while (slice.first < slice.end) {
        const uint32_t end = slice.first + MIN(CHUNK_SIZE, slice.end - slice.first);
        uint32_t runs[CHUNK_SIZE];
        const uint32_t count = pick_runs(track, (WeftSlice){slice.first, end}, runs);
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t cpu = track->detail[runs[i]];
            if (cpu != last_cpu) {
                const uint32_t previous = previous_cpu(track, runs[i]);
                part->scheduling.migrations += previous != WEFT_NO_CPU && previous != cpu;
                last_cpu = cpu;
            }
        }
        add_runs(part, track, thread, runs, count);
        slice.first = end;
    }
}

static void count_part(uint32_t index, void *data)
{
    Count *count = data;
    Part part = count->parts[index];
    for (uint32_t i = index; i < count->thread_count; i += count->part_count)
        add_thread(&part, &count->trace->threads[count->threads[i]].track, count->threads[i],
                   count->range);
    count->parts[index] = part;
}

static void compute(const WeftTrace *trace, const uint32_t *threads, uint32_t thread_count,
                    WeftRange range, WeftScheduling *scheduling)
{
    size_t most_runs = 0;
    for (uint32_t i = 0; i < thread_count; i++) {
        const WeftSlice slice = weft_track_slice(&trace->threads[threads[i]].track, range);
        most_runs += (slice.end - slice.first) / 2;
    }
    Count count = {trace, threads, thread_count, range,
                   .part_count = most_runs >= MIN_SPLIT_RUNS ? MIN(thread_count, PART_COUNT) : 1};
    for (uint32_t i = 0; i < count.part_count; i++) {
        count.parts[i].scheduling.worst_thread = WEFT_NONE;
        weft_durations_init(&count.parts[i].delays, most_runs);
    }
    weft_parallel_run(count.part_count, 2 * most_runs, count_part, &count);

    *scheduling = count.parts[0].scheduling;
    for (uint32_t i = 1; i < count.part_count; i++) {
        const WeftScheduling *part = &count.parts[i].scheduling;
        scheduling->runs += part->runs;
        scheduling->preemptions += part->preemptions;
        scheduling->migrations += part->migrations;
        offer_worst(scheduling, part->worst_thread, part->worst);
        weft_durations_absorb(&count.parts[0].delays, &count.parts[i].delays);
    }
    weft_durations_finish(&count.parts[0].delays, &scheduling->latency);
}

void weft_thread_scheduling(const WeftTrace *trace, uint32_t thread, WeftRange range,
                            WeftScheduling *scheduling)
{
    compute(trace, &thread, 1, range, scheduling);
}

void weft_scope_scheduling(const WeftScope *scope, WeftScheduling *scheduling)
{
    compute(scope->trace, scope->threads, scope->thread_count, scope->range, scheduling);
}
