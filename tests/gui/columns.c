/* The indexes behind the timeline's pixel columns, against sums over every interval and sample. */
#include "analysis/model/index/track_columns.h"
#include "analysis/query/view/activity.h"
#include "analysis/query/view/cpu_columns.h"
#include "analysis/query/view/hotspots.h"
#include "analysis/query/view/marks.h"
#include "tests/support/run.h"
#include "tests/support/scenario.h"

#define COLUMNS 23
#define SEEDS 12

typedef void (*Check)(const WeftScope *scope, const int64_t *edges);

/* From columns that reach past both ends of the trace down to ones inside a single interval. */
static void check_at_every_zoom(const void *check)
{
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(WeftTrace) trace = scenario_random(seed, 3, 6, 4000);
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        const int64_t length = weft_range_length(trace->range);
        for (int64_t width = length / 5; width > 0; width /= 7) {
            int64_t edges[COLUMNS + 1];
            for (int i = 0; i <= COLUMNS; i++)
                edges[i] = trace->range.from + length / 2 + (i - COLUMNS / 2) * width;
            ((Check)check)(scope, edges);
        }
    }
}

static int64_t overlap(WeftRange range, const int64_t *edges)
{
    return weft_range_length(weft_range_intersect(range, (WeftRange){edges[0], edges[1]}));
}

static void check_activity(const WeftScope *scope, const int64_t *edges)
{
    g_autoptr(WeftActivity) activity = weft_activity_create(scope);
    WeftActivityLevel levels[COLUMNS];
    weft_activity_columns(activity, edges, COLUMNS, levels);
    g_autoptr(WeftScope) column = weft_scope_copy(scope);
    for (int i = 0; i < COLUMNS; i++) {
        WeftShares shares;
        column->range = (WeftRange){edges[i], edges[i + 1]};
        weft_scope_shares(column, &shares);
        const double width = (double)weft_range_length(column->range);
        const int64_t locked = shares.reason[WEFT_REASON_MUTEX] +
                               shares.reason[WEFT_REASON_RWLOCK] +
                               shares.reason[WEFT_REASON_KERNEL_LOCK];
        g_assert_cmpfloat_with_epsilon(levels[i].running * width,
                                       (double)shares.state[WEFT_STATE_RUNNING], 0.01);
        g_assert_cmpfloat_with_epsilon(levels[i].runnable * width,
                                       (double)weft_shares_runnable(&shares), 0.01);
        g_assert_cmpfloat_with_epsilon(levels[i].locked * width, (double)locked, 0.01);
    }
}

static void check_track(const WeftTrack *track, const int64_t *edges)
{
    WeftShares columns[COLUMNS];
    weft_track_columns(track, edges, COLUMNS, columns);
    for (int i = 0; i < COLUMNS; i++) {
        WeftShares shares = {0};
        for (uint32_t k = 0; k < track->count; k++) {
            const int64_t time = overlap(weft_track_interval(track, k), edges + i);
            shares.state[track->state[k]] += time;
            shares.reason[track->reason[k]] += time;
        }
        assert_same_bytes(&columns[i], sizeof shares, &shares, sizeof shares);
    }
}

/* Returns how many edges moved. */
static uint32_t check_rounding(const WeftTrack *track, const int64_t *edges)
{
    const int64_t slack = (edges[1] - edges[0]) / 3;
    const size_t size = (size_t)COLUMNS * track->kinds->count * sizeof(int64_t);
    int64_t rounded[COLUMNS + 1];
    g_autofree int64_t *times = g_malloc(size);
    g_autofree int64_t *exact = g_malloc(size);
    weft_track_rounded_columns(track, edges, COLUMNS, slack, rounded, times);
    weft_track_kind_columns(track, rounded, COLUMNS, exact);
    assert_same_bytes(times, size, exact, size);
    check_track(track, rounded);
    uint32_t moved = 0;
    for (int i = 0; i <= COLUMNS; i++) {
        g_assert_cmpint(llabs(rounded[i] - edges[i]), <=, slack);
        moved += rounded[i] != edges[i];
    }
    return moved;
}

static void check_threads(const WeftScope *scope, const int64_t *edges)
{
    uint32_t moved = 0;
    for (uint32_t t = 0; t < scope->trace->thread_count; t++) {
        WeftTrack *track = &scope->trace->threads[t].track;
        check_track(track, edges);
        weft_track_index(track, WEFT_STRIDE_FINE);
        moved += track->count > 0 ? check_rounding(track, edges) : 0;
    }
    g_assert_true(moved > 0 || edges[0] >= scope->range.from);
}

/* Every length around the checkpoints, with empty intervals and columns, and every kind of time. */
static void test_short_tracks(void)
{
    enum {
        LONGEST = 100
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int64_t start[LONGEST + 1] = {10};
    uint8_t state[LONGEST];
    uint8_t reason[LONGEST];
    WeftTrack track = {.state = state, .reason = reason};
    for (; track.count < LONGEST; track.count++) {
        weft_starts_init(&track.starts, start, track.count + 1);
        weft_track_index(&track, WEFT_STRIDE_FINE);
        for (int32_t widest = 2; widest < 40; widest++) {
            int64_t edges[COLUMNS + 1] = {g_rand_int_range(random, 0, (int32_t)start[track.count])};
            for (int i = 0; i < COLUMNS; i++)
                edges[i + 1] = edges[i] + g_rand_int_range(random, 0, widest);
            check_track(&track, edges);
        }
        weft_starts_deinit(&track.starts);
        start[track.count + 1] = start[track.count] + g_rand_int_range(random, 0, 4);
        state[track.count] = (uint8_t)g_rand_int_range(random, 0, WEFT_STATE_COUNT);
        reason[track.count] = (uint8_t)g_rand_int_range(random, 0, WEFT_REASON_COUNT);
    }
    g_free(track.kinds);
    g_free(track.sums);
}

static void check_cpus(const WeftScope *scope, const int64_t *edges)
{
    const WeftCpuTrack *track = &scope->trace->cpus[0].track;
    WeftCpuColumn columns[COLUMNS];
    weft_cpu_columns(track, scope->trace->is_target, edges, COLUMNS, columns);
    for (int i = 0; i < COLUMNS; i++) {
        WeftCpuShares shares = {0};
        for (uint32_t k = 0; k < track->count; k++) {
            const uint32_t thread = track->thread[k];
            int64_t *share = thread == WEFT_CPU_IDLE           ? &shares.idle
                             : thread == WEFT_CPU_UNKNOWN      ? &shares.unknown
                             : scope->trace->is_target[thread] ? &shares.target
                                                               : &shares.other;
            *share += overlap(weft_cpu_track_interval(track, k), edges + i);
        }
        assert_same_bytes(&columns[i].shares, sizeof shares, &shares, sizeof shares);
    }
}

static void check_hotspots(const WeftScope *scope, const int64_t *edges)
{
    g_autoptr(WeftHotspots) hotspots = weft_hotspots_create(scope, NULL);
    const WeftThread *thread = &scope->trace->threads[scope->threads[0]];
    g_assert_cmpuint(thread->sample_count, >, 0);
    WeftHotColumn columns[COLUMNS];
    weft_hotspots_columns(hotspots, scope->threads[0], edges, COLUMNS, columns);
    for (int i = 0; i < COLUMNS; i++) {
        uint32_t votes[WEFT_HOTSPOT_UNSAMPLED + 1] = {0};
        for (uint32_t s = 0; s < thread->sample_count; s++) {
            const WeftSample *sample = &thread->samples[s];
            votes[hotspots->rank_of_stack[sample->stack]] +=
                sample->time >= edges[i] && sample->time < edges[i + 1];
        }
        for (uint32_t rank = 0; rank <= WEFT_HOTSPOT_OTHER; rank++)
            g_assert_cmpuint(votes[rank], <=, votes[columns[i].rank]);
        if (columns[i].sample != WEFT_NONE)
            g_assert_cmpuint(hotspots->rank_of_stack[thread->samples[columns[i].sample].stack], ==,
                             columns[i].rank);
    }
}

static void check_marks(const WeftScope *scope, const int64_t *edges)
{
    g_assert_cmpuint(scope->trace->lock_count, >, 0);
    g_autoptr(WeftMarks) marks = weft_marks_of_lock(scope->trace, 0);
    const WeftThread *thread = &scope->trace->threads[scope->threads[0]];
    bool columns[COLUMNS];
    weft_marks_columns(marks, scope->threads[0], edges, COLUMNS, columns);
    for (int i = 0; i < COLUMNS; i++) {
        int64_t waited = 0;
        for (uint32_t w = 0; w < thread->wait_count; w++) {
            if (thread->waits[w].lock == 0)
                waited += overlap(weft_track_interval(&thread->track, thread->waits[w].interval),
                                  edges + i);
        }
        g_assert_cmpint(columns[i], ==, waited > 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/columns/threads", (const void *)check_threads, check_at_every_zoom);
    g_test_add_func("/columns/short-tracks", test_short_tracks);
    g_test_add_data_func("/columns/activity", (const void *)check_activity, check_at_every_zoom);
    g_test_add_data_func("/columns/cpus", (const void *)check_cpus, check_at_every_zoom);
    g_test_add_data_func("/columns/hotspots", (const void *)check_hotspots, check_at_every_zoom);
    g_test_add_data_func("/columns/marks", (const void *)check_marks, check_at_every_zoom);
    return g_test_run();
}
