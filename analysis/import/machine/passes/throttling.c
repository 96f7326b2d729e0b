/* Finds the runnable time that a cgroup quota caused.
 *
 * No event marks it. A throttled CPU runs none of the target's threads although one is queued
 * there, but so does a CPU that another process has taken. cpu.stat says how much of such time,
 * summed over CPUs, was throttling; the gaps in which the CPU stood idle, and then the longest, are
 * given to it. */
#include "analysis/import/machine/passes/passes.h"
#include "analysis/import/machine/passes/track_edit.h"

/* Waking an idle CPU can take most of this, and a throttle that is shorter matters little. */
#define MIN_THROTTLE MILLISECOND

/* A span in which a CPU ran none of the target's threads, from when the first was queued. */
typedef struct {
    uint32_t cpu;
    uint32_t first_interval;
    int64_t idle;
    WeftRange range;
    bool is_throttled;
} Gap;

typedef struct {
    ThreadSpan span;
    uint32_t gap;
} Candidate;

typedef struct {
    const WeftTrace *trace;
    WeftRowSet gaps;
    GArray *candidates;
} Search;

/* Whether the readings around the range show more throttling after it than before. */
static bool is_confirmed(const GArray *quotas, WeftRange range)
{
    const WeftQuotaRecord *readings = (const WeftQuotaRecord *)quotas->data;
    const guint before = WEFT_BISECT(i, quotas->len - 1, readings[i + 1].time <= range.from);
    guint after = before;
    while (after + 1 < quotas->len && readings[after].time < range.to)
        after++;
    return readings[after].throttled_time > readings[before].throttled_time ||
           readings[after].throttled_count > readings[before].throttled_count;
}

static bool runs_target(const WeftTrace *trace, const WeftCpuTrack *track, uint32_t index)
{
    return track->thread[index] < WEFT_CPU_IDLE && trace->is_target[track->thread[index]];
}

static void add_candidate(Search *search, uint32_t thread, uint32_t cpu, uint32_t first,
                          WeftRange range)
{
    if (weft_range_length(range) < MIN_THROTTLE || !is_confirmed(search->trace->quotas, range))
        return;
    const WeftCpuTrack *track = &search->trace->cpus[cpu].track;
    while (first > 0 && !runs_target(search->trace, track, first - 1))
        first--;
    const Gap key = {.cpu = cpu, .first_interval = first, .range = range};
    const Candidate candidate = {{thread, range}, weft_row_set_add(&search->gaps, &key)};
    Gap *gap = &g_array_index(search->gaps.rows, Gap, candidate.gap);
    gap->range = (WeftRange){MIN(gap->range.from, range.from), MAX(gap->range.to, range.to)};
    g_array_append_val(search->candidates, candidate);
}

static void search_interval(Search *search, uint32_t thread, uint32_t cpu, WeftRange queued)
{
    const WeftCpuTrack *track = &search->trace->cpus[cpu].track;
    const WeftSlice slice = weft_cpu_track_slice(track, queued);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const uint32_t first = i;
        while (i < slice.end && !runs_target(search->trace, track, i))
            i++;
        const WeftRange gap = {weft_cpu_track_time(track, first), weft_cpu_track_time(track, i)};
        add_candidate(search, thread, cpu, first, weft_range_intersect(gap, queued));
    }
}

static int compare_gaps(gconstpointer a, gconstpointer b)
{
    const Gap *left = *(Gap *const *)a;
    const Gap *right = *(Gap *const *)b;
    if ((left->idle >= MIN_THROTTLE) != (right->idle >= MIN_THROTTLE))
        return WEFT_COMPARE(right->idle, left->idle);
    return WEFT_COMPARE(weft_range_length(right->range), weft_range_length(left->range));
}

static void choose_gaps(Search *search, int64_t budget)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (guint i = 0; i < search->gaps.rows->len; i++) {
        Gap *gap = &g_array_index(search->gaps.rows, Gap, i);
        const WeftCpuTrack *track = &search->trace->cpus[gap->cpu].track;
        const WeftSlice slice = weft_cpu_track_slice(track, gap->range);
        for (uint32_t k = slice.first; k < slice.end; k++) {
            const WeftRange run = weft_cpu_track_interval(track, k);
            if (track->thread[k] == WEFT_CPU_IDLE)
                gap->idle += weft_range_length(weft_range_intersect(run, gap->range));
        }
        g_ptr_array_add(order, gap);
    }
    g_ptr_array_sort(order, compare_gaps);
    for (guint i = 0; i < order->len; i++) {
        Gap *gap = g_ptr_array_index(order, i);
        const int64_t length = weft_range_length(gap->range);
        gap->is_throttled = gap->idle >= length / 2 || budget >= length / 2;
        budget -= gap->is_throttled ? length : 0;
    }
}

void weft_pass_find_throttling(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    const WeftQuotaRecord *readings = (const WeftQuotaRecord *)trace->quotas->data;
    if (trace->quotas->len < 2 || !is_confirmed(trace->quotas, trace->range))
        return;
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    Search search = {.trace = trace, .candidates = candidates};
    weft_row_set_init(&search.gaps, sizeof(Gap), offsetof(Gap, idle));
    for (uint32_t thread = 0; thread < trace->thread_count; thread++) {
        const WeftTrack *track = &trace->threads[thread].track;
        for (uint32_t i = 0; trace->is_target[thread] && i < track->count; i++) {
            const WeftRange queued = weft_track_interval(track, i);
            if (weft_state_is_runnable(track->state[i]) && track->detail[i] < trace->cpu_count &&
                weft_range_length(queued) >= MIN_THROTTLE)
                search_interval(&search, thread, track->detail[i], queued);
        }
    }
    choose_gaps(&search,
                readings[trace->quotas->len - 1].throttled_time - readings[0].throttled_time);

    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(ThreadSpan));
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        if (g_array_index(search.gaps.rows, Gap, candidate->gap).is_throttled)
            g_array_append_val(spans, candidate->span);
    }
    weft_edit_threads(trace, spans, EDIT_THROTTLED);
    weft_row_set_deinit(&search.gaps);
}
