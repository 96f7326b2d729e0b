/* The perf events that take a stack where a thread blocks, and where it is woken.
 *
 * There are three sets of them. While the budget allows, the first takes every wait of the target.
 * In a storm the second takes one wait in many, and the third every wait of the quiet threads. */
#include "capture/kernel/tracepoint.h"
#include "capture/sources/descriptors/descriptors.h"
#include "capture/sources/wait_budget.h"
#include "format/error.h"

#include <errno.h>
#include <sys/utsname.h>

/* Following threads one by one takes a descriptor for each thread, CPU and tracepoint. Past this
 * many, it is cheaper to take the whole machine's waits and drop those of others. */
#define MAX_INHERITED_EVENTS 2048
/* A new thread inherits two events for each CPU, and its creator pays about this for each. That is
 * too much on a machine with many CPUs, and on any for a program that keeps starting threads. */
#define INHERITANCE_COST (WEFT_CLOCK_MILLISECOND / 40)
#define MAX_INHERITING_CPUS 8
#define MAX_INHERITANCE_TIME (4 * WEFT_CLOCK_MILLISECOND)
/* Inherited events also add a microsecond to each switch of their thread, even while disabled. At
 * this many blocks a second, that is 1% of a CPU. */
#define MAX_INHERITING_BLOCK_RATE 10000
/* The kernel tests every switch against each of these threads in turn. */
#define MAX_QUIET_THREADS 32
/* A new filter means new events, so threads join the quiet ones no more often than this. */
#define QUIET_JOIN_INTERVAL (100 * WEFT_CLOCK_MILLISECOND)

/* perf gives a wake to both the waker's event and the woken thread's, within this time. */
#define ECHO_TIME (50 * WEFT_CLOCK_MICROSECOND)

typedef enum {
    BLOCK,
    WAKE,
    KIND_COUNT,
} Kind;

static const struct {
    const char *tracepoint;
    const char *subject; /* the field that names the thread that waits */
    const char *filter;
} kinds[KIND_COUNT] = {
    [BLOCK] = {"sched_switch", "prev_pid", "prev_state & " G_STRINGIFY(WEFT_SWITCH_BLOCKED)},
    [WAKE] = {"sched_waking", "pid", "pid > 0"},
};

typedef struct {
    WeftCapture *capture;
    WeftPerfRings *rings;
    struct perf_event_attr attributes[KIND_COUNT];
    WeftEventField waker, subjects[KIND_COUNT];

    GArray *every_wait;
    bool is_machine_wide; /* that set takes the waits of others too */
    GArray *sampled;
    GHashTable *sampled_ids;
    GArray *quiet;
    GArray *quiet_tids; /* the kernel's ids */
    int64_t quiet_time;

    WeftWaitBudget budget;
    WeftWaitBudgetRound round;
} WaitStacks;

static int32_t read_tid(WeftEventField field, const WeftPerfRecord *record)
{
    return (int32_t)weft_event_read(field, record->sample.raw.data, record->sample.raw.size);
}

static bool is_echo(WeftTask *waker, const WeftWakeRecord *wake)
{
    if (waker->last_woken == wake->woken_tid && wake->time - waker->last_wake_time < ECHO_TIME)
        return true;
    waker->last_woken = wake->woken_tid;
    waker->last_wake_time = wake->time;
    return false;
}

/* `wait` is the block or wake record of the sample, but for its stack. */
static void add_wait(WeftCapture *capture, const WeftPerfRecord *record, const WeftRecord *wait)
{
    if (record->time < capture->session.start)
        return;
    const WeftTaskGroup *process = weft_capture_find_process(capture, record);
    WeftTask *task = weft_tasks_thread(&capture->tasks, record->tid);
    WeftPerfSample sample = record->sample;
    if (!process || process->is_held) {
        /* Of others that wake the target, only the kernel's side is kept. */
        if (wait->type != WEFT_RECORD_WAKE ||
            !weft_tasks_thread(&capture->tasks,
                               weft_pid_map_local(capture->pid_map, wait->wake.woken_tid)))
            return;
        sample = (WeftPerfSample){.chain = sample.chain};
    } else if (task && wait->type == WEFT_RECORD_BLOCK) {
        task->stack_time = record->time;
        weft_descriptors_note_block(capture, record, &wait->block);
    } else if (task && is_echo(task, &wait->wake)) {
        return;
    }
    weft_capture_add_stack(capture, record, sample, wait);
}

static void handle_sample(WaitStacks *waits, const WeftPerfRecord *record)
{
    const bool is_sampled = weft_id_table_number(waits->sampled_ids, (int32_t)record->event_id);
    waits->round.stacks += !waits->budget.is_storm;
    WeftRecord wait;
    if (weft_event_id(record->sample.raw.data) == waits->attributes[BLOCK].config) {
        wait.type = WEFT_RECORD_BLOCK;
        wait.block = (WeftBlockRecord){
            .time = record->time,
            .tid = read_tid(waits->subjects[BLOCK], record),
            .sampled = is_sampled,
        };
    } else {
        wait.type = WEFT_RECORD_WAKE;
        wait.wake = (WeftWakeRecord){
            .time = record->time,
            .tid = read_tid(waits->waker, record),
            .woken_tid = read_tid(waits->subjects[WAKE], record),
            .sampled = is_sampled,
        };
    }
    add_wait(waits->capture, record, &wait);
}

static void handle_record(const WeftPerfRecord *record, void *data)
{
    WaitStacks *waits = data;
    if (record->type == PERF_RECORD_SAMPLE) {
        handle_sample(waits, record);
    } else if (record->type == PERF_RECORD_LOST) {
        waits->round.has_overflowed = true;
        const WeftLossRecord loss = {record->lost.since, record->time, WEFT_LOSS_WAIT_STACKS,
                                     record->cpu, record->lost.count};
        weft_capture_note_loss(waits->capture, loss);
    }
}

static void describe_events(WaitStacks *waits, uint32_t stack_size)
{
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        g_autoptr(WeftTracefsEvent) tracepoint =
            weft_tracefs_event_load("sched", kinds[kind].tracepoint);
        struct perf_event_attr *attributes = &waits->attributes[kind];
        *attributes = weft_perf_attributes(PERF_TYPE_TRACEPOINT, tracepoint ? tracepoint->id : 0);
        attributes->sample_period = 1;
        attributes->sample_type |= PERF_SAMPLE_RAW;
        weft_perf_ask_for_stacks(attributes, stack_size);
        waits->subjects[kind] = weft_tracefs_event_field(tracepoint, kinds[kind].subject);
        if (kind == WAKE)
            waits->waker = weft_tracefs_event_field(tracepoint, "common_pid");
    }
}

static bool open_both(WaitStacks *waits, int32_t tid, GArray *events)
{
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        struct perf_event_attr attributes = waits->attributes[kind];
        attributes.inherit = tid != WEFT_EVERY_THREAD;
        if (!weft_perf_rings_open(waits->rings, &attributes, tid, kinds[kind].filter, events))
            return errno == ESRCH;
    }
    return true;
}

/* There a thread that exits waits out an RCU grace period for each event that it inherited. That is
 * about 20 ms for each CPU, and whoever joins the thread waits too. */
static bool is_preempt_rt(void)
{
    struct utsname system;
    return uname(&system) == 0 && strstr(system.version, "PREEMPT_RT");
}

static bool open_events(WaitStacks *waits, const GArray *tids)
{
    if (!open_both(waits, WEFT_EVERY_THREAD, waits->sampled))
        return false;
    for (guint i = 0; i < waits->sampled->len; i++) {
        const int fd = g_array_index(waits->sampled, int, i);
        weft_id_table_put_number(waits->sampled_ids, (int32_t)weft_perf_event_id(fd), true);
        if (i % waits->capture->cpus->len == 0)
            weft_helper_hold(waits->capture->helper, fd);
    }
    waits->is_machine_wide = !tids || waits->capture->cpus->len > MAX_INHERITING_CPUS ||
                             tids->len * waits->sampled->len > MAX_INHERITED_EVENTS ||
                             is_preempt_rt();
    if (waits->is_machine_wide)
        return open_both(waits, WEFT_EVERY_THREAD, waits->every_wait);
    for (guint i = 0; i < tids->len; i++) {
        if (!open_both(waits, g_array_index(tids, int32_t, i), waits->every_wait))
            return false;
    }
    return true;
}

static void finish(void *state)
{
    WaitStacks *waits = state;
    g_clear_pointer(&waits->every_wait, g_array_unref);
    g_clear_pointer(&waits->sampled, g_array_unref);
    g_clear_pointer(&waits->sampled_ids, g_hash_table_unref);
    g_clear_pointer(&waits->quiet, g_array_unref);
    g_clear_pointer(&waits->quiet_tids, g_array_unref);
    g_clear_pointer(&waits->rings, weft_perf_rings_destroy);
}

static bool prepare(void *state, G_GNUC_UNUSED GError **error)
{
    WaitStacks *waits = state;
    WeftCapture *capture = waits->capture;
    const bool takes_all = capture->options->samples_everything || capture->options->cgroup;
    g_autoptr(GArray) tids = takes_all ? NULL : weft_capture_target_threads(capture);
    waits->every_wait = weft_perf_events_create();
    waits->sampled = weft_perf_events_create();
    waits->sampled_ids = weft_id_table_create(NULL);
    waits->quiet = weft_perf_events_create();
    waits->quiet_tids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    describe_events(waits, capture->stack_size);
    g_autoptr(GError) refusal = NULL;
    const WeftRingSizes sizes = {capture->sizing.wait_ring, capture->sizing.spare_wait_ring,
                                 capture->is_sampled};
    waits->rings = weft_perf_rings_create(capture->cpus, sizes, waits->attributes, handle_record,
                                          waits, &refusal);
    if (waits->rings && open_events(waits, tids)) {
        g_ptr_array_add(capture->rings, waits->rings);
        return true;
    }
    if (waits->rings)
        g_set_error(&refusal, WEFT_ERROR, WEFT_ERROR_NOT_PERMITTED,
                    "perf refuses the scheduler's tracepoints: %s.", g_strerror(errno));
    weft_output_warn(capture->output, "Only long waits have stacks: %s", refusal->message);
    finish(waits);
    return true;
}

static void start(void *state)
{
    WaitStacks *waits = state;
    if (!waits->rings)
        return;
    weft_perf_events_set_enabled(waits->every_wait, true);
    weft_wait_budget_init(&waits->budget, waits->capture->cpus->len, weft_clock_now());
}

static void stop(void *state)
{
    const WaitStacks *waits = state;
    if (!waits->rings)
        return;
    weft_perf_events_set_enabled(waits->every_wait, false);
    weft_perf_events_set_enabled(waits->sampled, false);
    weft_perf_events_set_enabled(waits->quiet, false);
}

static int compare_starts(const void *left, const void *right)
{
    const WeftTask *a = *(WeftTask *const *)left, *b = *(WeftTask *const *)right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : a->tid - b->tid;
}

/* Counts the target's blocks, and returns its quiet threads. */
static GPtrArray *review_threads(WaitStacks *waits, int64_t elapsed)
{
    const WeftCapture *capture = waits->capture;
    GPtrArray *threads = weft_tasks_list(&capture->tasks);
    for (guint i = threads->len; i-- > 0;) {
        WeftTask *task = threads->pdata[i];
        const int32_t tid = weft_pid_map_kernel(capture->pid_map, task->tid);
        const uint32_t blocks = weft_sched_activity_of(&capture->activity, tid).blocks;
        waits->round.target_blocks += blocks;
        if (!weft_wait_budget_is_quiet(&task->recent_waits, blocks, elapsed) ||
            !task->process->is_target)
            g_ptr_array_remove_index_fast(threads, i);
    }
    return threads;
}

/* By now only the helper has the privileges for this. */
static void open_on_each_cpu(WaitStacks *waits, Kind kind, const char *filter, GArray *events)
{
    for (guint i = 0; i < waits->capture->cpus->len; i++) {
        const int fd =
            weft_helper_open_tracepoint(waits->capture->helper, &waits->attributes[kind],
                                        g_array_index(waits->capture->cpus, uint32_t, i));
        weft_perf_rings_take(waits->rings, i, fd, filter, events);
    }
}

static bool is_inheriting_too_costly(const WaitStacks *waits, int64_t elapsed)
{
    const int64_t cost =
        (int64_t)waits->capture->tasks.births * waits->sampled->len * INHERITANCE_COST;
    const int64_t most_blocks = elapsed * MAX_INHERITING_BLOCK_RATE / WEFT_CLOCK_SECOND;
    return cost >= MAX_INHERITANCE_TIME ||
           (waits->budget.is_storm && (int64_t)waits->round.target_blocks > most_blocks);
}

/* Replaces the inherited events with those of the whole machine. */
static void stop_inheriting(WaitStacks *waits)
{
    g_autoptr(GArray) events = weft_perf_events_create();
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
        open_on_each_cpu(waits, kind, kinds[kind].filter, events);
    if (events->len < waits->sampled->len)
        return;
    weft_perf_events_set_enabled(events, !waits->budget.is_storm);
    g_array_unref(waits->every_wait);
    waits->every_wait = g_steal_pointer(&events);
    waits->is_machine_wide = true;
}

static GArray *open_quiet_events(WaitStacks *waits)
{
    GArray *events = weft_perf_events_create();
    for (Kind kind = 0; kind < KIND_COUNT && waits->quiet_tids->len > 0; kind++) {
        g_autoptr(GString) filter = g_string_new(kinds[kind].filter);
        for (guint i = 0; i < waits->quiet_tids->len; i++)
            g_string_append_printf(filter, "%s%s == %d", i == 0 ? " && (" : " || ",
                                   kinds[kind].subject,
                                   g_array_index(waits->quiet_tids, int32_t, i));
        g_string_append_c(filter, ')');
        open_on_each_cpu(waits, kind, filter->str, events);
    }
    weft_perf_events_set_enabled(events, true);
    return events;
}

/* Gives the third set the oldest of the quiet threads. */
static void watch_quiet_threads(WaitStacks *waits, GPtrArray *threads, int64_t now)
{
    g_ptr_array_sort(threads, compare_starts);
    g_autoptr(GArray) tids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    guint kept = 0;
    for (guint i = 0; i < MIN(threads->len, MAX_QUIET_THREADS); i++) {
        const WeftTask *task = threads->pdata[i];
        const int32_t tid = weft_pid_map_kernel(waits->capture->pid_map, task->tid);
        g_array_append_val(tids, tid);
        for (guint old = 0; old < waits->quiet_tids->len; old++)
            kept += g_array_index(waits->quiet_tids, int32_t, old) == tid;
    }
    const bool may_join = kept == 0 || now - waits->quiet_time >= QUIET_JOIN_INTERVAL;
    if (kept == waits->quiet_tids->len && (kept == tids->len || !may_join))
        return;
    g_array_unref(waits->quiet_tids);
    waits->quiet_tids = g_steal_pointer(&tids);
    waits->quiet_time = now;
    g_autoptr(GArray) replaced G_GNUC_UNUSED = waits->quiet;
    waits->quiet = open_quiet_events(waits);
}

/* Switches between the sets by what happened in this round. */
static void drain(void *state, WeftRound *round)
{
    WaitStacks *waits = state;
    if (!waits->rings || round->is_last)
        return;
    const int64_t now = round->time;
    const WeftSchedActivity *activity = &waits->capture->activity;
    const WeftWaitBudget before = waits->budget;
    g_autoptr(GPtrArray) quiet_threads = review_threads(waits, now - before.time);
    if (!waits->is_machine_wide && is_inheriting_too_costly(waits, now - before.time))
        stop_inheriting(waits);
    waits->round.time = now;
    waits->round.machine_waits = MAX(activity->blocks, activity->wakes);
    if (waits->is_machine_wide)
        waits->round.target_blocks = activity->blocks;
    weft_wait_budget_update(&waits->budget, &waits->round);
    waits->round = (WeftWaitBudgetRound){0};

    const WeftWaitBudget *budget = &waits->budget;
    if (budget->is_storm && (!before.is_storm || budget->period != before.period))
        weft_perf_events_set_period(waits->sampled, budget->period);
    if (budget->is_storm)
        watch_quiet_threads(waits, quiet_threads, now);
    if (budget->is_storm != before.is_storm) {
        weft_perf_events_set_enabled(waits->every_wait, !budget->is_storm);
        weft_perf_events_set_enabled(waits->sampled, budget->is_storm);
    }
    if (!budget->is_storm) {
        g_array_set_size(waits->quiet, 0);
        g_array_set_size(waits->quiet_tids, 0);
    }
}

const WeftSource weft_wait_stacks_source = {
    .state_size = sizeof(WaitStacks),
    .applies = weft_capture_sees_all_cpus,
    .prepare = prepare,
    .start = start,
    .drain = drain,
    .stop = stop,
    .finish = finish,
};
