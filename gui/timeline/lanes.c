#include "gui/timeline/lanes.h"

#include "gui/timeline/lanes/flame_chart.h"
#include "gui/timeline/lanes/lock_lane.h"
#include "gui/timeline/lanes/series_lane.h"
#include "gui/timeline/lanes/zone_rows.h"

#include <string.h>

#define GROUP_HEIGHT 20
#define TALLEST_THREAD_LANE 44
#define LOWEST_CPU_LANE 17
#define TALLEST_CPU_LANE 26

/* Under many threads the CPUs would never be found, so they go on top, and folded unless few. */
#define MANY_THREADS 24
#define FEW_CPUS 4

/* With more lanes than this, the CPUs' own and the devices start out folded. */
#define FEW_SERIES 24U

/* This many locks start out with lanes, if threads waited a hundredth of the time for each. */
#define FEW_LOCKS 3U
#define LEAST_LOCK_PART 100

/* A thread with what it is sorted by. The threads of a process stay together. */
typedef struct {
    uint32_t thread;
    uint32_t process;
    int64_t time;
    int64_t process_time;
    const char *name;
    const char *process_name;
} Entry;

void weft_lane_drop_picture(WeftLane *lane)
{
    g_clear_pointer(&lane->picture, gsk_render_node_unref);
    g_clear_pointer(&lane->captions, g_array_unref);
    g_clear_pointer(&lane->summary, g_free);
}

void weft_lanes_init(WeftLanes *lanes, const WeftSessionState *state)
{
    *lanes = (WeftLanes){
        .state = state,
        .threads = g_new0(WeftThreadLane, state->trace->thread_count),
        .locks = g_new0(WeftLockLane, state->trace->lock_count),
        .is_process_open = g_new0(bool, state->trace->process_count),
        .is_cpu_open = g_new0(bool, state->trace->cpu_count),
        .rows = g_array_new(false, false, sizeof(WeftLane)),
    };
    g_array_set_clear_func(lanes->rows, (GDestroyNotify)weft_lane_drop_picture);
    /* Few of many threads are ever in sight, so those should be the busiest. */
    if (state->document->target->thread_count > MANY_THREADS)
        lanes->sort = WEFT_SORT_RUNNING;
    weft_lanes_fold_for_target(lanes);
    weft_lanes_arrange(lanes);
}

void weft_lanes_deinit(WeftLanes *lanes)
{
    g_array_unref(lanes->rows);
    g_free(lanes->is_process_open);
    g_free(lanes->is_cpu_open);
    g_free(lanes->threads);
    g_free(lanes->locks);
    g_free(lanes->filter);
}

static bool cpus_lead(const WeftLanes *lanes)
{
    return !lanes->is_target_alone && lanes->state->document->target->thread_count > MANY_THREADS;
}

static uint32_t count_series(const WeftTrace *trace, WeftOwnerKind kind, uint32_t owner)
{
    const WeftSlice owned = weft_series_of_owner(&trace->series, kind, owner);
    return owned.end - owned.first;
}

static uint32_t count_leading_locks(const WeftDocument *document)
{
    const int64_t least = weft_range_length(document->target->range) / LEAST_LOCK_PART;
    uint32_t count = 0;
    while (count < MIN(document->locks->target_count, FEW_LOCKS) &&
           document->locks->tracks[count].use->waits.total >= least)
        count++;
    return count;
}

void weft_lanes_fold_for_target(WeftLanes *lanes)
{
    const WeftTrace *trace = lanes->state->trace;
    const WeftScope *target = lanes->state->document->target;
    for (uint32_t process = 0; process < trace->process_count; process++)
        lanes->is_process_open[process] = false;
    for (uint32_t t = 0; t < target->thread_count; t++)
        lanes->is_process_open[trace->threads[target->threads[t]].process] = true;
    for (WeftSection section = 0; section < WEFT_SECTION_COUNT; section++)
        lanes->is_section_open[section] =
            section != WEFT_SECTION_OTHERS && section != WEFT_SECTION_MORE_LOCKS;
    const WeftDocument *document = lanes->state->document;
    const uint32_t leading = count_leading_locks(document);
    for (uint32_t lock = 0; lock < trace->lock_count; lock++)
        lanes->locks[lock].is_shown = document->locks->track_of_lock[lock] < leading;
    lanes->is_section_open[WEFT_SECTION_CPUS] = !cpus_lead(lanes) || trace->cpu_count <= FEW_CPUS;
    lanes->is_section_open[WEFT_SECTION_DEVICES] =
        count_series(trace, WEFT_OWNER_DEVICE, WEFT_NONE) <= FEW_SERIES;
    uint32_t cpu_series = 0;
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        cpu_series += count_series(trace, WEFT_OWNER_CPU, cpu);
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        lanes->is_cpu_open[cpu] = cpu_series <= FEW_SERIES;
}

static WeftSection section_of(const WeftLanes *lanes, uint32_t thread)
{
    if (lanes->threads[thread].is_pinned)
        return WEFT_SECTION_PINNED;
    return lanes->state->document->target->has_thread[thread] ? WEFT_SECTION_TARGET
                                                              : WEFT_SECTION_OTHERS;
}

static bool is_filtered(const WeftLanes *lanes)
{
    return lanes->filter && *lanes->filter;
}

static bool passes_filter(const WeftLanes *lanes, const WeftThread *thread)
{
    if (!is_filtered(lanes))
        return true;
    const WeftProcess *process = &lanes->state->trace->processes[thread->process];
    gint64 id = 0;
    if (g_ascii_string_to_signed(lanes->filter, 10, 1, INT32_MAX, &id, NULL) &&
        (id == thread->tid || id == process->pid))
        return true;
    return weft_profile_name_matches(thread->name, lanes->filter) ||
           weft_profile_name_matches(process->name, lanes->filter);
}

static int64_t sorting_time(const WeftThread *thread, WeftLaneSort sort)
{
    if (sort == WEFT_SORT_START || sort == WEFT_SORT_NAME)
        return 0;
    WeftShares shares;
    weft_track_shares(&thread->track, weft_thread_life(thread), &shares);
    if (sort == WEFT_SORT_RUNNING)
        return shares.state[WEFT_STATE_RUNNING];
    return sort == WEFT_SORT_RUNNABLE ? weft_shares_runnable(&shares)
                                      : weft_shares_blocked(&shares);
}

static int compare_entries(const void *first, const void *second)
{
    const Entry *a = first;
    const Entry *b = second;
    const int orders[] = {
        WEFT_COMPARE(b->process_time, a->process_time),
        strverscmp(a->process_name, b->process_name),
        WEFT_COMPARE(a->process, b->process),
        WEFT_COMPARE(b->time, a->time),
        strverscmp(a->name, b->name),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        if (orders[i] != 0)
            return orders[i];
    }
    return WEFT_COMPARE(a->thread, b->thread);
}

static GArray *list_threads(const WeftLanes *lanes, WeftSection section)
{
    const WeftTrace *trace = lanes->state->trace;
    /* When the rest of the machine started says little, so its busiest come first. */
    const WeftLaneSort sort = lanes->sort == WEFT_SORT_START && section == WEFT_SECTION_OTHERS
                                  ? WEFT_SORT_RUNNING
                                  : lanes->sort;
    g_autofree int64_t *process_times = g_new0(int64_t, trace->process_count);
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    for (uint32_t t = 0; t < trace->thread_count; t++) {
        const WeftThread *thread = &trace->threads[t];
        if (section_of(lanes, t) != section || lanes->threads[t].is_hidden ||
            (section != WEFT_SECTION_PINNED && !passes_filter(lanes, thread)))
            continue;
        Entry entry = {t, thread->process, sorting_time(thread, sort), 0, "", ""};
        if (sort == WEFT_SORT_NAME) {
            entry.name = thread->name;
            entry.process_name = trace->processes[thread->process].name;
        }
        process_times[entry.process] += entry.time;
        g_array_append_val(entries, entry);
    }
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        entry->process_time = process_times[entry->process];
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

static void add_lane(WeftLanes *lanes, WeftLane lane)
{
    lane.top = lanes->height;
    lane.height = lane.band_height;
    if (lane.kind == WEFT_LANE_THREAD) {
        WeftThreadLane *thread = &lanes->threads[lane.index];
        thread->row = lanes->rows->len;
        lane.zones_height = weft_zone_rows_height(lanes->state->trace, lane.index);
        lane.height += lane.zones_height;
        lane.is_open = thread->flame_rows > 0;
        lane.height += lane.is_open ? (int)thread->flame_rows * WEFT_FLAME_ROW_HEIGHT + 4 : 0;
    }
    lanes->height += lane.height;
    g_array_append_val(lanes->rows, lane);
}

/* Returns whether its lanes follow. What the filter finds is always shown. */
static bool add_group(WeftLanes *lanes, WeftLaneKind kind, uint32_t index, uint32_t members)
{
    const bool is_process = kind == WEFT_LANE_PROCESS;
    const bool is_open =
        is_filtered(lanes) || (is_process ? lanes->is_process_open : lanes->is_section_open)[index];
    add_lane(lanes,
             (WeftLane){kind, index, members, is_process, is_open, .band_height = GROUP_HEIGHT});
    return is_open;
}

static void add_series(WeftLanes *lanes, WeftOwnerKind kind, uint32_t owner)
{
    const WeftSeriesSet *set = &lanes->state->trace->series;
    const WeftSlice owned = weft_series_of_owner(set, kind, owner);
    for (uint32_t i = owned.first; i < owned.end; i++)
        add_lane(lanes, (WeftLane){WEFT_LANE_SERIES, i, .indent = 1,
                                   .band_height = weft_series_lane_height(&set->all[i])});
}

static bool has_lock_in(const WeftLanes *lanes, WeftSection section, uint32_t track)
{
    const WeftLockTracks *locks = lanes->state->document->locks;
    const WeftLockUse *use = locks->tracks[track].use;
    const WeftLockLane *lock = &lanes->locks[use->lock];
    if (lock->is_pinned)
        return section == WEFT_SECTION_PINNED;
    if (is_filtered(lanes) && !weft_profile_name_matches(use->title, lanes->filter))
        return false;
    return lock->is_shown ? section == WEFT_SECTION_LOCKS
                          : section == WEFT_SECTION_MORE_LOCKS && track < locks->target_count;
}

/* Adds a section's heading, which also counts `threads`, and its locks. Returns whether it is open.
 */
static bool add_section(WeftLanes *lanes, WeftSection section, uint32_t threads)
{
    const WeftLockTracks *locks = lanes->state->document->locks;
    uint32_t members = threads;
    for (uint32_t i = 0; i < locks->count; i++)
        members += has_lock_in(lanes, section, i);
    if (members == 0 || !add_group(lanes, WEFT_LANE_SECTION, section, members))
        return false;
    for (uint32_t i = 0; members > threads && i < locks->count; i++) {
        if (!has_lock_in(lanes, section, i))
            continue;
        const uint32_t lock = locks->tracks[i].use->lock;
        lanes->locks[lock].row = lanes->rows->len;
        add_lane(lanes, (WeftLane){WEFT_LANE_LOCK, lock, .indent = 1,
                                   .band_height = WEFT_LOCK_LANE_HEIGHT});
    }
    return true;
}

static void add_threads(WeftLanes *lanes, WeftSection section, int height)
{
    g_autoptr(GArray) array = list_threads(lanes->model ? lanes->model : lanes, section);
    /* A replay is right under its recording, which has the headings. */
    if (lanes->model ? array->len == 0 : !add_section(lanes, section, array->len))
        return;
    const Entry *entries = &g_array_index(array, Entry, 0);
    for (uint32_t first = 0, end = 0; first < array->len; first = end) {
        const uint32_t process = entries[first].process;
        while (end < array->len && entries[end].process == process)
            end++;
        const bool is_only = section == WEFT_SECTION_TARGET && end - first == array->len;
        const bool has_header = section != WEFT_SECTION_PINNED && !is_only &&
                                lanes->state->trace->processes[process].thread_count > 1;
        if (has_header && !add_group(lanes, WEFT_LANE_PROCESS, process, end - first))
            continue;
        for (uint32_t i = first; i < end; i++) {
            add_lane(lanes, (WeftLane){WEFT_LANE_THREAD, entries[i].thread,
                                       .indent = 1U + has_header, .band_height = height});
            add_series(lanes, WEFT_OWNER_THREAD, entries[i].thread);
        }
    }
}

static bool has_lane(const WeftTrace *trace, uint32_t cpu)
{
    return (trace->cpus[cpu].is_online && (trace->contents & WEFT_HAS_SWITCHES)) ||
           count_series(trace, WEFT_OWNER_CPU, cpu) > 0;
}

static uint32_t count_cpus(const WeftTrace *trace)
{
    uint32_t count = 0;
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        count += has_lane(trace, cpu);
    return count;
}

static void add_cpus(WeftLanes *lanes, int height)
{
    const WeftTrace *trace = lanes->state->trace;
    const uint32_t count = count_cpus(trace);
    if (count == 0 || is_filtered(lanes) ||
        !add_group(lanes, WEFT_LANE_SECTION, WEFT_SECTION_CPUS, count))
        return;
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
        if (!has_lane(trace, cpu))
            continue;
        add_lane(lanes, (WeftLane){WEFT_LANE_CPU, cpu, count_series(trace, WEFT_OWNER_CPU, cpu), 1,
                                   lanes->is_cpu_open[cpu], .band_height = height});
        if (lanes->is_cpu_open[cpu])
            add_series(lanes, WEFT_OWNER_CPU, cpu);
    }
}

static void add_machine(WeftLanes *lanes, int cpu_height)
{
    add_section(lanes, WEFT_SECTION_LOCKS, 0);
    add_section(lanes, WEFT_SECTION_MORE_LOCKS, 0);
    add_cpus(lanes, cpu_height);
    const uint32_t count = count_series(lanes->state->trace, WEFT_OWNER_DEVICE, WEFT_NONE);
    if (count > 0 && !is_filtered(lanes) &&
        add_group(lanes, WEFT_LANE_SECTION, WEFT_SECTION_DEVICES, count))
        add_series(lanes, WEFT_OWNER_DEVICE, WEFT_NONE);
}

/* The height of the series that are shown at first. */
static int measure_series(const WeftLanes *lanes)
{
    const WeftSeriesSet *set = &lanes->state->trace->series;
    int height = 0;
    for (uint32_t i = 0, count = 0; i < set->count && count < FEW_SERIES; i++) {
        const WeftSeries *series = &set->all[i];
        if (weft_series_type(series->kind)->owner == WEFT_OWNER_THREAD
                ? lanes->state->document->target->has_thread[series->owner]
                : !lanes->is_target_alone) {
            height += weft_series_lane_height(series);
            count++;
        }
    }
    return height;
}

/* Likewise for the locks, with their headings. */
static int measure_locks(const WeftLanes *lanes)
{
    const uint32_t leading = count_leading_locks(lanes->state->document);
    const int headings = (leading > 0) + (lanes->state->document->locks->target_count > leading);
    return (int)leading * WEFT_LOCK_LANE_HEIGHT + headings * GROUP_HEIGHT;
}

void weft_lanes_arrange(WeftLanes *lanes)
{
    const WeftTrace *trace = lanes->state->trace;
    g_array_set_size(lanes->rows, 0);
    lanes->height = 0;
    for (uint32_t t = 0; t < trace->thread_count; t++)
        lanes->threads[t].row = WEFT_NONE;
    for (uint32_t lock = 0; lock < trace->lock_count; lock++)
        lanes->locks[lock].row = WEFT_NONE;

    /* The heights depend on nothing that the user folds or filters, so lanes do not jump. */
    const int threads = (int)MAX(lanes->state->document->target->thread_count, 1);
    const int cpus = lanes->is_target_alone ? 0 : (int)count_cpus(trace);
    const int room = lanes->room - measure_series(lanes) -
                     (lanes->is_target_alone ? !lanes->model * GROUP_HEIGHT
                                             : 3 * GROUP_HEIGHT + measure_locks(lanes));
    const int thread_height = CLAMP((room - cpus * LOWEST_CPU_LANE) / threads,
                                    WEFT_LOWEST_THREAD_LANE, TALLEST_THREAD_LANE);
    const int cpu_height =
        CLAMP((room - threads * thread_height) / MAX(cpus, 1), LOWEST_CPU_LANE, TALLEST_CPU_LANE);

    add_threads(lanes, WEFT_SECTION_PINNED, thread_height);
    if (cpus_lead(lanes))
        add_machine(lanes, cpu_height);
    add_threads(lanes, WEFT_SECTION_TARGET, thread_height);
    if (lanes->is_target_alone)
        return;
    if (!cpus_lead(lanes))
        add_machine(lanes, cpu_height);
    add_threads(lanes, WEFT_SECTION_OTHERS, WEFT_LOWEST_THREAD_LANE);
}

void weft_lanes_toggle(WeftLanes *lanes, const WeftLane *lane)
{
    if (lane->kind == WEFT_LANE_SECTION)
        lanes->is_section_open[lane->index] = !lane->is_open;
    else if (lane->kind == WEFT_LANE_PROCESS)
        lanes->is_process_open[lane->index] = !lane->is_open;
    else if (lane->kind == WEFT_LANE_CPU)
        lanes->is_cpu_open[lane->index] = !lane->is_open;
    else if (lane->kind == WEFT_LANE_THREAD)
        lanes->threads[lane->index].flame_rows =
            lane->is_open ? 0 : weft_flame_chart_count_rows(lanes->state->trace, lane->index);
}

void weft_lanes_reveal(WeftLanes *lanes, uint32_t thread)
{
    lanes->threads[thread].is_hidden = false;
    lanes->is_section_open[section_of(lanes, thread)] = true;
    lanes->is_process_open[lanes->state->trace->threads[thread].process] = true;
}

void weft_lanes_reveal_lock(WeftLanes *lanes, uint32_t lock)
{
    lanes->locks[lock].is_shown = true;
    const bool is_pinned = lanes->locks[lock].is_pinned;
    lanes->is_section_open[is_pinned ? WEFT_SECTION_PINNED : WEFT_SECTION_LOCKS] = true;
}

WeftSlice weft_lanes_slice(const WeftLanes *lanes, double top, double bottom)
{
    const WeftLane *rows = (const WeftLane *)lanes->rows->data;
    const uint32_t first = WEFT_BISECT(i, lanes->rows->len, rows[i].top + rows[i].height <= top);
    const uint32_t end = WEFT_BISECT(i, lanes->rows->len, rows[i].top <= bottom);
    return (WeftSlice){first, MAX(first, end)};
}
