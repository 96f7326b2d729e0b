#include "capture/recorder.h"

#include "capture/flight.h"
#include "capture/kernel/clock.h"
#include "capture/kernel/cpus.h"
#include "capture/kernel/procfs.h"
#include "capture/sources/proc_poller.h"
#include "capture/sources/proc_stacks.h"
#include "capture/sources/sources.h"
#include "capture/target/stop_condition.h"

#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>

/* The recorder works in rounds, and sleeps in between. The first ones are short, to catch the files
 * and settings of a command that is soon gone. A perf ring that fills starts a round early. */
#define FIRST_ROUND_TIME (5 * WEFT_CLOCK_MILLISECOND)
#define MAX_ROUND_TIME (50 * WEFT_CLOCK_MILLISECOND)
#define MIN_ROUND_TIME WEFT_CLOCK_MILLISECOND
/* Rounds get shorter when tracefs's buffers fill further than this, leaving room for a burst. */
#define WANTED_FULLNESS 0.2
/* What a round may spend on reading sleeping threads; the last round may take longer. */
#define PROC_STACK_TIME (10 * WEFT_CLOCK_MILLISECOND)
#define LAST_PROC_STACK_TIME WEFT_CLOCK_SECOND
/* A recorder that is killed loses about this much. */
#define FLUSH_INTERVAL (450 * WEFT_CLOCK_MILLISECOND)
#define STATUS_INTERVAL (240 * WEFT_CLOCK_MILLISECOND)
/* With this much of a CPU idle on average, unwinding takes nothing from the target. */
#define MIN_SPARE_CPUS 0.75
/* Ahead of the target's threads, however many, so that no buffer overflows behind them. */
#define DRAINING_NICENESS (-15)
/* A round may allocate megabytes of stack copies that the next frees. Handing them back to the
 * kernel each time would cost more in page faults than all the copying does. */
#define KEPT_FREE_MEMORY (32 << 20)

typedef struct {
    const WeftRecordOptions *options;
    WeftCommand *command; /* or NULL */
    WeftStopCondition *stop;
    WeftHelper *helper;
    WeftOutput *output;
    WeftUnwindThread *unwind_thread;
    WeftProbes *probes;
    WeftMarkRing *ring; /* or NULL */
    WeftMarkReader *marks;
    WeftFlight *flight; /* or NULL */
    WeftSources sources;
    WeftInitialThreads initial;
    WeftDispatcher dispatcher;
    WeftProcPoller poller;
    GArray *watches;
    unsigned usable_cpus;
    int64_t flush_time;
    int64_t status_time;
    bool has_flushed_stacks;
} Recorder;

/* Returns the nice value from before. */
static int take_resources(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_MEMORY);
    const int niceness = getpriority(PRIO_PROCESS, 0);
    setpriority(PRIO_PROCESS, 0, MIN(niceness, DRAINING_NICENESS));
    return niceness;
}

static bool prepare_command(Recorder *recorder, const WeftUser *user, GError **error)
{
    WeftCommandOptions command = recorder->options->command;
    recorder->ring = weft_mark_ring_create(user);
    command.setting = recorder->ring ? weft_mark_ring_setting(recorder->ring) : NULL;
    recorder->command = weft_command_prepare(&command, user, error);
    return recorder->command != NULL;
}

/* Does all that needs privileges, then drops them. No binary has been read by then, except one that
 * the user asked to probe. */
static bool prepare(Recorder *recorder, GError **error)
{
    const WeftRecordOptions *options = recorder->options;
    WeftUser user;
    const bool has_invoker = !options->stays_root && weft_user_find_invoker(&user);
    recorder->probes = weft_probes_create(options, recorder->output, error);
    if (!recorder->probes ||
        (options->command.argv && !prepare_command(recorder, has_invoker ? &user : NULL, error)))
        return false;
    recorder->flight = options->flight.window > 0 ? weft_flight_create(options) : NULL;
    recorder->stop = weft_stop_condition_create(options, recorder->command);
    const int niceness = take_resources();
    if (!weft_proc_ensure_own(error))
        return false;
    g_autofree char *instance_name = weft_instance_choose_name();
    recorder->dispatcher.helper = recorder->helper = weft_helper_start(instance_name, error);
    if (!recorder->helper ||
        !weft_sources_open(&recorder->sources, options, instance_name,
                           recorder->command ? weft_command_pid(recorder->command) : 0,
                           &recorder->dispatcher, &recorder->initial, error) ||
        !weft_probes_start(recorder->probes, recorder->sources.tracer, instance_name, error) ||
        (has_invoker && !weft_user_become(&user, error)) ||
        !weft_output_open(recorder->output, options->output_path, recorder->flight, error))
        return false;
    recorder->dispatcher.unwind_thread = recorder->unwind_thread =
        weft_unwind_thread_create(recorder->helper, recorder->output,
                                  g_steal_pointer(&recorder->sources.kernel_symbols), niceness);
    weft_proc_poller_init(&recorder->poller);
    return true;
}

static bool begin(Recorder *recorder, GError **error)
{
    WeftSources *sources = &recorder->sources;
    recorder->dispatcher.start = recorder->status_time = sources->session.start;
    recorder->marks = weft_mark_reader_create(recorder->options, &recorder->dispatcher,
                                              recorder->probes, recorder->ring);
    weft_stop_condition_start(recorder->stop, sources->session.start, recorder->watches);
    weft_sources_watch(sources, recorder->watches);
    if (!weft_output_begin(recorder->output, &sources->session, error))
        return false;
    if (sources->tracer)
        weft_tracer_describe(sources->tracer, recorder->output);
    weft_proc_poller_describe_machine(recorder->output, sources->cpus, &recorder->options->command);
    weft_initial_threads_announce(&recorder->initial, &recorder->dispatcher,
                                  sources->session.flags & WEFT_SESSION_ONLY_TARGET);
    weft_proc_poller_poll(&recorder->poller, &recorder->dispatcher, true);
    return true;
}

/* One slow frame needs all the samples that it can get, however long the recording. */
static bool needs_full_rate(const Recorder *recorder)
{
    const WeftRecordOptions *options = recorder->options;
    return recorder->flight || options->probes || options->frames ||
           weft_mark_reader_has_marks(recorder->marks);
}

static void adapt_rate(Recorder *recorder)
{
    const WeftSources *sources = &recorder->sources;
    WeftSampleRate *rate = &recorder->dispatcher.rate;
    if (sources->may_lower_rate && !needs_full_rate(recorder) &&
        weft_sample_rate_update(rate, sources->session.start, weft_clock_now()))
        weft_sampler_set_period(sources->sampler, sources->session.sample_period << rate->halvings);
}

static void submit_jobs(Recorder *recorder, int64_t now)
{
    const WeftSessionRecord *session = &recorder->sources.session;
    const int64_t elapsed = now - session->start;
    /* An idle CPU takes no samples. */
    const double busy_time =
        (double)recorder->dispatcher.all_samples * (double)session->sample_period;
    const WeftBacklogRound round = {
        .elapsed = elapsed,
        .has_spare_cpu = busy_time < (recorder->usable_cpus - MIN_SPARE_CPUS) * (double)elapsed,
    };
    weft_unwind_thread_submit(recorder->unwind_thread, &round);
}

/* Returns how full tracefs's buffers were. */
static double do_round(Recorder *recorder, int64_t now)
{
    WeftSources *sources = &recorder->sources;
    WeftDispatcher *dispatcher = &recorder->dispatcher;
    const double fullness = weft_sources_drain(sources, dispatcher);
    const bool is_over_limit = weft_mark_reader_drain(recorder->marks, now);
    if (recorder->flight)
        weft_flight_step(recorder->flight, dispatcher, recorder->marks, now, is_over_limit);
    if (sources->waits)
        weft_wait_stacks_adapt(sources->waits, now);
    adapt_rate(recorder);
    weft_initial_threads_announce_newcomers(&recorder->initial, dispatcher, weft_clock_now());
    weft_proc_stacks_read(dispatcher, sources->stack_size, weft_clock_now() + PROC_STACK_TIME);
    weft_proc_poller_poll(&recorder->poller, dispatcher, false);
    weft_dispatcher_end_round(dispatcher, weft_clock_now());
    submit_jobs(recorder, now);
    return fullness;
}

static bool report_progress(Recorder *recorder, int64_t drained, GError **error)
{
    const WeftRecordListener *listener = &recorder->options->listener;
    const bool has_stacks = weft_unwind_thread_has_caught_up(recorder->unwind_thread);
    if (drained - recorder->flush_time >= FLUSH_INTERVAL ||
        has_stacks != recorder->has_flushed_stacks) {
        recorder->has_flushed_stacks = has_stacks;
        recorder->flush_time = drained;
        weft_output_add(recorder->output,
                        &(WeftRecord){WEFT_RECORD_PROGRESS, .progress = {drained}});
        if (!weft_output_flush(recorder->output, error))
            return false;
    }
    if (listener->show_status && drained - recorder->status_time >= STATUS_INTERVAL) {
        recorder->status_time = drained;
        const WeftRecordStatus status = weft_output_status(recorder->output, drained);
        listener->show_status(&status, listener->data);
    }
    return true;
}

static void sleep_until(const Recorder *recorder, int64_t time)
{
    const int64_t wake_time = MIN(time, weft_stop_condition_next_check(recorder->stop));
    const int64_t now = weft_clock_now();
    const int64_t left = MAX(wake_time - now, 0);
    const struct timespec timeout = {left / WEFT_CLOCK_SECOND, left % WEFT_CLOCK_SECOND};
    ppoll(&g_array_index(recorder->watches, struct pollfd, 0), recorder->watches->len, &timeout,
          NULL);
}

static bool is_attached_target_gone(const Recorder *recorder)
{
    return recorder->options->pid_count > 0 && !recorder->options->cgroup &&
           recorder->dispatcher.tasks.live_targets == 0;
}

static bool do_rounds(Recorder *recorder, GError **error)
{
    int64_t last_round = recorder->dispatcher.start;
    int64_t round_time = FIRST_ROUND_TIME;
    for (;;) {
        sleep_until(recorder, last_round + round_time);
        if (weft_stop_condition_is_met(recorder->stop, is_attached_target_gone(recorder)))
            return true;
        const int64_t now = weft_clock_now();
        const double fullness = do_round(recorder, now);
        if (!report_progress(recorder, now, error))
            return false;
        round_time = MIN(round_time * 2, MAX_ROUND_TIME);
        if (fullness > WANTED_FULLNESS)
            round_time = (int64_t)((double)(now - last_round) * WANTED_FULLNESS / fullness);
        round_time = CLAMP(round_time, MIN_ROUND_TIME, MAX_ROUND_TIME);
        last_round = now;
    }
}

/* The kernel takes a while to remove the instance, which the unwinder uses to catch up. */
static void close_sources(Recorder *recorder)
{
    weft_sources_close(&recorder->sources);
    recorder->dispatcher.pid_map = NULL;
    const WeftRecordListener *listener = &recorder->options->listener;
    if (recorder->helper && !weft_helper_remove_instance(recorder->helper) && listener->show_notice)
        listener->show_notice("The tracefs instance could not be removed; `weft doctor` shows how.",
                              listener->data);
    g_clear_pointer(&recorder->unwind_thread, weft_unwind_thread_destroy);
    g_clear_pointer(&recorder->helper, weft_helper_destroy);
}

static bool finish(Recorder *recorder, WeftRecordStatus *status, GError **error)
{
    WeftDispatcher *dispatcher = &recorder->dispatcher;
    weft_sources_drain(&recorder->sources, dispatcher);
    weft_proc_stacks_read(dispatcher, recorder->sources.stack_size,
                          weft_clock_now() + LAST_PROC_STACK_TIME);
    weft_proc_poller_poll(&recorder->poller, dispatcher, true);
    WeftEndRecord end = {weft_clock_now(), .exit_status = -1, .user_time = -1, .system_time = -1};
    weft_sources_stop(&recorder->sources);
    weft_sources_drain(&recorder->sources, dispatcher);
    weft_mark_reader_drain(recorder->marks, end.time);
    weft_dispatcher_end_round(dispatcher, end.time);

    if (recorder->initial.command_pid != 0) {
        const WeftCommandOutcome *outcome = weft_command_collect(recorder->command);
        end.exit_status = outcome->exit_status;
        end.user_time = outcome->has_all_ended ? MAX(outcome->user_time, 0) : -1;
        end.system_time = outcome->has_all_ended ? MAX(outcome->system_time, 0) : -1;
    }
    close_sources(recorder);
    weft_output_add(recorder->output, &(WeftRecord){WEFT_RECORD_END, .end = end});
    const bool is_written =
        recorder->flight
            ? weft_output_save_window(recorder->output, recorder->options->output_path, &end, error)
            : weft_output_flush(recorder->output, error);
    *status = weft_output_status(recorder->output, end.time);
    return is_written;
}

static bool run(Recorder *recorder, WeftRecordResult *result, GError **error)
{
    if (!prepare(recorder, error))
        return false;
    int64_t *start = &recorder->sources.session.start;
    *start = weft_clock_now();
    if (recorder->command && !weft_command_release(recorder->command, start, error))
        return false;
    const bool is_whole = begin(recorder, error) && do_rounds(recorder, error) &&
                          finish(recorder, &result->status, error);
    close_sources(recorder);
    result->exit_status = weft_stop_condition_settle(recorder->stop);
    return is_whole;
}

bool weft_record(const WeftRecordOptions *options, WeftRecordResult *result, GError **error)
{
    *result = (WeftRecordResult){0};
    Recorder recorder = {
        .options = options,
        .output = weft_output_create(&options->listener),
        .watches = g_array_new(FALSE, FALSE, sizeof(struct pollfd)),
        .usable_cpus = weft_cpus_count_usable(),
    };
    weft_dispatcher_init(&recorder.dispatcher);
    recorder.dispatcher.output = recorder.output;

    const bool is_whole = run(&recorder, result, error);

    close_sources(&recorder);
    g_clear_pointer(&recorder.flight, weft_flight_destroy);
    g_clear_pointer(&recorder.marks, weft_mark_reader_destroy);
    g_clear_pointer(&recorder.ring, weft_mark_ring_destroy);
    g_clear_pointer(&recorder.probes, weft_probes_destroy);
    weft_proc_poller_deinit(&recorder.poller);
    weft_dispatcher_deinit(&recorder.dispatcher);
    weft_initial_threads_deinit(&recorder.initial);
    weft_output_destroy(recorder.output);
    g_clear_pointer(&recorder.stop, weft_stop_condition_destroy);
    g_clear_pointer(&recorder.command, weft_command_destroy);
    g_array_unref(recorder.watches);
    return is_whole;
}
