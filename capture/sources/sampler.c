/* The perf events that sample running threads and announce their mappings, forks and ends.
 *
 * A timer for each thread starts afresh in every new one, and so misses threads that live less than
 * a period. A timer for each CPU does not, but needs privileges. */
#include "capture/kernel/procfs.h"
#include "capture/sources/dispatcher.h"
#include "capture/target/cpusets.h"
#include "format/error.h"

#include <errno.h>

/* A target that starts threads faster than they can be attached to is not chased for ever. */
#define MAX_ATTACH_PASSES 4

typedef struct {
    WeftCapture *capture;
    WeftDispatcher dispatcher;
    bool has_left_cpuset;
    WeftPerfRings *rings;
    GArray *events;
    bool lacks_build_ids; /* before Linux 5.12 */

    /* A thread that is born during an attach may both inherit an event and get its own. Only the
     * family of events that first reports it is heard. */
    GHashTable *event_families;
    GHashTable *thread_families;
} Sampler;

static struct perf_event_attr timer_attributes(const WeftCapture *capture)
{
    struct perf_event_attr attributes =
        weft_perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    attributes.sample_period = (uint64_t)capture->session.sample_period;
    attributes.exclude_idle = 1;
    attributes.exclude_kernel = attributes.exclude_callchain_kernel =
        capture->perf_access == WEFT_PERF_OWN_USER_CODE;
    weft_perf_ask_for_stacks(&attributes, capture->stack_size);
    return attributes;
}

/* Opens an event that also announces mappings, forks, execs and ends. */
static bool open_with_side_band(Sampler *sampler, struct perf_event_attr attributes, int32_t tid)
{
    attributes.mmap = attributes.mmap2 = 1;
    attributes.comm = attributes.comm_exec = 1;
    attributes.task = 1;
    attributes.build_id = !sampler->lacks_build_ids;
    if (weft_perf_rings_open(sampler->rings, &attributes, tid, NULL, sampler->events))
        return true;
    if (errno != EINVAL || sampler->lacks_build_ids)
        return false;
    sampler->lacks_build_ids = true;
    attributes.build_id = 0;
    return weft_perf_rings_open(sampler->rings, &attributes, tid, NULL, sampler->events);
}

static bool fail(GError **error, const char *subject)
{
    const char *remedy = "Run `weft doctor` to see what this machine permits.";
    if (errno == EMFILE)
        remedy = "Raise `ulimit -n`, or record with sudo, which needs few descriptors.";
    else if (errno == EACCES || errno == EPERM)
        remedy = "Another user's process can only be recorded with sudo.";
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_PERMITTED, "Cannot sample %s: %s. %s", subject,
                g_strerror(errno), remedy);
    return false;
}

static bool is_duplicate(Sampler *sampler, const WeftPerfRecord *record)
{
    const int32_t family = weft_id_table_number(sampler->event_families, (int32_t)record->event_id);
    if (family == 0 || record->type == PERF_RECORD_LOST)
        return false;
    const int32_t heard = weft_id_table_number(sampler->thread_families, record->running_tid);
    if (heard != 0 && heard != family)
        return true;
    if (heard == 0 || record->type == PERF_RECORD_FORK)
        weft_id_table_put_number(sampler->thread_families, record->tid, family);
    return false;
}

static void handle_record(const WeftPerfRecord *record, void *data)
{
    Sampler *sampler = data;
    if (!is_duplicate(sampler, record))
        weft_dispatcher_handle(record, &sampler->dispatcher);
}

static int64_t choose_period(const WeftCapture *capture)
{
    const int64_t asked = capture->sizing.frequency;
    const int64_t most = weft_proc_number(asked, "/proc/sys/kernel/perf_event_max_sample_rate");
    if (most > 0 && most < asked)
        weft_output_warn(capture->output,
                         "Samples were taken at %d Hz, the most that the kernel allows. `sudo "
                         "sysctl kernel.perf_event_max_sample_rate=%d` lifts that limit.",
                         (int)most, (int)asked);
    return WEFT_CLOCK_SECOND / CLAMP(most, 1, asked);
}

static void init(Sampler *sampler)
{
    sampler->dispatcher = (WeftDispatcher){
        sampler->capture,
        .opened_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    sampler->events = weft_perf_events_create();
    sampler->event_families = weft_id_table_create(NULL);
    sampler->thread_families = weft_id_table_create(NULL);
}

/* A thread may widen its affinity as it likes, so only a cpuset bounds its CPUs. */
static void choose_cpus(WeftCapture *capture)
{
    if (!capture->options->samples_everything) {
        g_autoptr(GArray) tids = weft_capture_target_threads(capture);
        weft_cpusets_find(tids, capture->cpus, capture->is_sampled);
    }
    capture->sizing = weft_capture_choose_sizing(capture);
}

static bool open_sample_rings(Sampler *sampler, GError **error)
{
    WeftCapture *capture = sampler->capture;
    init(sampler);
    choose_cpus(capture);
    capture->session.sample_period = choose_period(capture);
    const struct perf_event_attr model = timer_attributes(capture);
    capture->session.flags |= model.exclude_kernel ? WEFT_SESSION_USER_ONLY : 0;
    const WeftRingSizes sizes = {capture->sizing.sample_ring, capture->sizing.spare_sample_ring,
                                 capture->is_sampled};
    sampler->rings =
        weft_perf_rings_create(capture->cpus, sizes, &model, handle_record, sampler, error);
    if (!sampler->rings)
        return false;
    g_ptr_array_add(capture->rings, sampler->rings);
    const size_t most = weft_perf_rings_size(sampler->rings) / WEFT_MIN_RING_STACKS;
    if (most < capture->stack_size) {
        capture->stack_size = (uint32_t)most;
        weft_output_warn(capture->output,
                         "The limit on locked memory left room for only %u KiB of each stack, so "
                         "deep ones are cut. `ulimit -l 65536` lifts it.",
                         capture->stack_size / 1024);
    }
    return true;
}

/* Forks and mappings have rings of their own where possible, so that a flood of samples cannot
 * make the recorder lose track of a process. */
static bool prepare_side_band(void *state, GError **error)
{
    Sampler *sampler = state;
    WeftCapture *capture = sampler->capture;
    init(sampler);
    const struct perf_event_attr side_band =
        weft_perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    sampler->rings =
        weft_perf_rings_create(capture->cpus, (WeftRingSizes){.usual = capture->sizing.task_ring},
                               &side_band, handle_record, sampler, error);
    if (!sampler->rings)
        return false;
    g_ptr_array_add(capture->rings, sampler->rings);
    if (!open_with_side_band(sampler, side_band, WEFT_EVERY_THREAD))
        return fail(error, "the CPUs");
    weft_perf_events_set_enabled(sampler->events, true);
    return true;
}

/* Every CPU gets a timer while there are privileges, in case the target leaves its cpuset. */
static bool prepare_cpus(void *state, GError **error)
{
    Sampler *sampler = state;
    WeftCapture *capture = sampler->capture;
    if (!open_sample_rings(sampler, error))
        return false;
    const struct perf_event_attr timer = timer_attributes(capture);
    if (!weft_perf_rings_open(sampler->rings, &timer, WEFT_EVERY_THREAD, NULL, sampler->events))
        return fail(error, "the CPUs");
    capture->session.flags |= capture->options->samples_everything ? WEFT_SESSION_WHOLE_MACHINE : 0;
    sampler->dispatcher.rate.first_halvings = capture->sizing.first_halvings;
    sampler->dispatcher.rate.safe_halvings = capture->sizing.safe_halvings;
    /* The kernel's limit has lowered it enough. */
    capture->needs_full_rate |=
        capture->session.sample_period != WEFT_CLOCK_SECOND / capture->sizing.frequency;
    return true;
}

static void start_cpus(void *state)
{
    const Sampler *sampler = state;
    weft_capture_enable_where_sampled(sampler->capture, sampler->events);
}

/* Samples a thread and all that it creates, from now on or, for the command, from its exec. */
static bool attach(Sampler *sampler, int32_t tid, GError **error)
{
    const bool awaits_exec = tid == sampler->capture->command_pid;
    struct perf_event_attr attributes = timer_attributes(sampler->capture);
    attributes.inherit = 1;
    attributes.context_switch = !sampler->capture->tracer;
    attributes.disabled = attributes.enable_on_exec = awaits_exec;
    const guint first = sampler->events->len;
    if (!open_with_side_band(sampler, attributes, tid) && errno != ESRCH) {
        const int cause = errno;
        g_autofree char *subject = g_strdup_printf("thread %d", tid);
        errno = cause;
        return fail(error, subject);
    }
    for (guint i = first; i < sampler->events->len && !awaits_exec; i++) {
        const uint64_t id = weft_perf_event_id(g_array_index(sampler->events, int, i));
        weft_id_table_put_number(sampler->event_families, (int32_t)id, tid);
    }
    return true;
}

static bool prepare_threads(void *state, GError **error)
{
    Sampler *sampler = state;
    if (!open_sample_rings(sampler, error))
        return false;
    g_autoptr(GHashTable) attached = weft_id_table_create(NULL);
    bool has_found_more = true;
    for (int pass = 0; has_found_more && pass < MAX_ATTACH_PASSES; pass++) {
        g_autoptr(GArray) tids = weft_capture_target_threads(sampler->capture);
        has_found_more = false;
        for (guint i = 0; i < tids->len; i++) {
            const int32_t tid = g_array_index(tids, int32_t, i);
            if (!g_hash_table_add(attached, GINT_TO_POINTER(tid)))
                continue;
            has_found_more = true;
            if (!attach(sampler, tid, error))
                return false;
        }
    }
    return true;
}

static bool can_sample_only_threads(const WeftCapture *capture)
{
    return capture->perf_access > WEFT_PERF_NOTHING && !weft_capture_sees_all_cpus(capture);
}

/* Starts to sample the CPUs on which the target has turned up, and owns up to what it missed. */
static void follow_to_other_cpus(Sampler *sampler, WeftRound *round)
{
    WeftCapture *capture = sampler->capture;
    const GArray *runs = capture->activity.unsampled_runs;
    for (guint i = 0; i < runs->len; i++) {
        const WeftUnsampledRun *run = &g_array_index(runs, WeftUnsampledRun, i);
        if (capture->is_sampled[run->cpu_index] ||
            !weft_tasks_process_of(&capture->tasks, weft_pid_map_local(capture->pid_map, run->tid)))
            continue;
        capture->is_sampled[run->cpu_index] = round->samples_more_cpus = true;
        weft_perf_event_set_enabled(g_array_index(sampler->events, int, run->cpu_index), true);
        const uint32_t cpu = g_array_index(capture->cpus, uint32_t, run->cpu_index);
        weft_capture_note_loss(
            capture, (WeftLossRecord){run->time, weft_clock_now(), WEFT_LOSS_SAMPLES, cpu, 0});
    }
    if (!round->samples_more_cpus)
        return;
    sampler->dispatcher.rate.safe_halvings = weft_capture_choose_sizing(capture).safe_halvings;
    if (!sampler->has_left_cpuset)
        weft_output_warn(capture->output,
                         "The target ran on CPUs outside the cpuset that it started in, and its "
                         "first moments there have no samples. -a samples every CPU throughout.");
    sampler->has_left_cpuset = true;
}

/* A new period would not reach inherited events, so only the timers of CPUs take this step. */
static void drain(void *state, WeftRound *round)
{
    Sampler *sampler = state;
    follow_to_other_cpus(sampler, round);
    const WeftCapture *capture = sampler->capture;
    const WeftSessionRecord *session = &capture->session;
    WeftSampleRate *rate = &sampler->dispatcher.rate;
    if (capture->options->frequency == 0 && !round->is_last &&
        weft_sample_rate_update(rate, session->start, weft_clock_now(), capture->needs_full_rate))
        weft_perf_events_set_period(sampler->events,
                                    (uint64_t)session->sample_period << rate->halvings);
}

static void stop(void *state)
{
    weft_perf_events_set_enabled(((Sampler *)state)->events, false);
}

static void finish(void *state)
{
    Sampler *sampler = state;
    g_clear_pointer(&sampler->events, g_array_unref);
    g_clear_pointer(&sampler->rings, weft_perf_rings_destroy);
    g_clear_pointer(&sampler->event_families, g_hash_table_unref);
    g_clear_pointer(&sampler->thread_families, g_hash_table_unref);
    g_clear_pointer(&sampler->dispatcher.opened_files, g_hash_table_unref);
}

const WeftSource weft_task_watcher_source = {
    .state_size = sizeof(Sampler),
    .applies = weft_capture_sees_all_cpus,
    .prepare = prepare_side_band,
    .stop = stop,
    .finish = finish,
};
const WeftSource weft_cpu_sampler_source = {
    .state_size = sizeof(Sampler),
    .applies = weft_capture_sees_all_cpus,
    .prepare = prepare_cpus,
    .start = start_cpus,
    .drain = drain,
    .stop = stop,
    .finish = finish,
};
const WeftSource weft_thread_sampler_source = {
    .state_size = sizeof(Sampler),
    .applies = can_sample_only_threads,
    .prepare = prepare_threads,
    .stop = stop,
    .finish = finish,
};
