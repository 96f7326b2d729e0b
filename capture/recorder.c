#include "capture/recorder.h"

#include "capture/flight.h"
#include "capture/kernel/clock.h"
#include "capture/kernel/cpus.h"
#include "capture/kernel/procfs.h"
#include "capture/output/heap.h"
#include "capture/sources/counters/pmu.h"
#include "capture/sources/sources.h"
#include "capture/target/stop_condition.h"

#include <poll.h>
#include <sys/resource.h>

/* The recorder works in rounds, and sleeps in between. The first ones are short, to catch the files
 * and settings of a command that is soon gone. A perf ring that fills starts a round early. */
#define FIRST_ROUND_TIME (5 * WEFT_CLOCK_MILLISECOND)
#define MIN_ROUND_TIME WEFT_CLOCK_MILLISECOND
/* Rounds get shorter when tracefs's buffers fill further than this, leaving room for a burst. */
#define WANTED_FULLNESS 0.2
/* A recorder that is killed loses about this much. */
#define FLUSH_INTERVAL (450 * WEFT_CLOCK_MILLISECOND)
#define STATUS_INTERVAL (240 * WEFT_CLOCK_MILLISECOND)
/* With this much of a CPU idle on average, unwinding takes nothing from the target. */
#define MIN_SPARE_CPUS 0.75
/* Ahead of the target's threads, however many, so that no buffer overflows behind them. */
#define DRAINING_NICENESS (-15)

typedef struct {
    const WeftRecordOptions *options;
    WeftCommand *command; /* or NULL */
    WeftJitSetup *jit;    /* or NULL */
    WeftStopCondition *stop;
    WeftFlight *flight; /* or NULL */
    WeftCapture capture;
    WeftSources *sources;
    WeftUser user;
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
    const int niceness = getpriority(PRIO_PROCESS, 0);
    setpriority(PRIO_PROCESS, 0, MIN(niceness, DRAINING_NICENESS));
    return niceness;
}

static bool prepare_command(Recorder *recorder, GError **error)
{
    WeftCapture *capture = &recorder->capture;
    WeftCommandOptions command = recorder->options->command;
    command.setting = capture->command_setting;
    if (recorder->options->names_generated_code) {
        recorder->jit = weft_jit_setup_create(capture->user, error);
        if (!recorder->jit)
            return false;
    }
    recorder->command = weft_command_prepare(&command, capture->user, recorder->jit, error);
    const bool is_load = recorder->options->pid_count > 0 || recorder->options->cgroup;
    if (recorder->command)
        *(is_load ? &capture->load_pid : &capture->command_pid) =
            weft_command_pid(recorder->command);
    return recorder->command != NULL;
}

static void warn_of_node(const Recorder *recorder)
{
    const char *directory = recorder->options->command.directory;
    if (recorder->jit && !weft_jit_setup_suits_node(directory ? directory : "."))
        weft_output_warn(recorder->capture.output,
                         "--jit sets up only Java, because Node needs to write in the command's "
                         "folder and may not. For Node, start it in another with --directory.");
}

static WeftHelper *start_helper(const WeftCapture *capture, GError **error)
{
    const WeftRecordOptions *options = capture->options;
    const bool has_command = capture->command_pid != 0;
    const WeftTargets targets = {
        .is_whole_machine = options->samples_everything,
        .ids = has_command ? &capture->command_pid : options->pids,
        .id_count = has_command ? 1 : options->pid_count,
        .cgroup = options->cgroup,
        .user = capture->user && has_command ? capture->user->uid : (uid_t)-1,
    };
    return weft_helper_start(capture->instance_name, &targets, error);
}

/* Does all that needs privileges, then drops them. No binary has been read by then, except one that
 * the user asked to probe. */
static bool prepare(Recorder *recorder, GError **error)
{
    const WeftRecordOptions *options = recorder->options;
    WeftCapture *capture = &recorder->capture;
    if (!options->stays_root && weft_user_find_invoker(&recorder->user))
        capture->user = &recorder->user;
    recorder->sources = weft_sources_create(capture, error);
    if (!recorder->sources || (options->command.argv && !prepare_command(recorder, error)))
        return false;
    recorder->flight = options->flight.window > 0 ? weft_flight_create(options) : NULL;
    recorder->stop = weft_stop_condition_create(options, recorder->command);
    const int niceness = take_resources();
    if (!weft_proc_ensure_own(error))
        return false;
    capture->needs_full_rate |= recorder->flight != NULL;
    capture->instance_name = weft_instance_choose_name();
    capture->helper = start_helper(capture, error);
    if (!capture->helper || !weft_sources_prepare(recorder->sources, error) ||
        (capture->user && !weft_user_become(capture->user, error)) ||
        !weft_output_open(capture->output, options->output_path, recorder->flight, error))
        return false;
    warn_of_node(recorder);
    capture->unwind_pool = weft_unwind_pool_create(&(WeftUnwindPoolOptions){
        .helper = capture->helper,
        .output = capture->output,
        .kernel_symbols = capture->kernel_symbols,
        .agent_folder = recorder->jit ? weft_jit_setup_folder(recorder->jit) : NULL,
        .thread_count = capture->sizing.unwind_threads,
        .niceness = niceness,
    });
    weft_heap_warm();
    return true;
}

static bool begin(Recorder *recorder, GError **error)
{
    const WeftSessionRecord *session = &recorder->capture.session;
    recorder->status_time = session->start;
    weft_stop_condition_start(recorder->stop, session->start, recorder->watches);
    if (!weft_output_begin(recorder->capture.output, session, error))
        return false;
    weft_sources_begin(recorder->sources, recorder->watches);
    return true;
}

static bool is_flush_due(const Recorder *recorder, int64_t now)
{
    return now - recorder->flush_time >= FLUSH_INTERVAL;
}

/* Returns how full tracefs's buffers were. */
static double do_round(Recorder *recorder, int64_t now)
{
    WeftCapture *capture = &recorder->capture;
    WeftRound round = {.time = now, .is_flushed = is_flush_due(recorder, now)};
    if (now - capture->session.start >= FLUSH_INTERVAL)
        weft_output_stop_holding_pages(capture->output);
    const double fullness = weft_sources_drain(recorder->sources, &round);
    if (recorder->flight)
        weft_flight_step(recorder->flight, capture, recorder->sources, &round);
    weft_capture_end_round(capture, weft_clock_now());
    const int64_t elapsed = now - capture->session.start;
    const bool has_spare_cpu =
        (double)capture->busy_time < (recorder->usable_cpus - MIN_SPARE_CPUS) * (double)elapsed;
    weft_unwind_pool_submit(capture->unwind_pool, &(WeftBacklogRound){elapsed, has_spare_cpu});
    return fullness;
}

static bool report_progress(Recorder *recorder, int64_t drained, GError **error)
{
    const WeftRecordListener *listener = &recorder->options->listener;
    const bool has_stacks = weft_unwind_pool_has_caught_up(recorder->capture.unwind_pool);
    if (is_flush_due(recorder, drained) || has_stacks != recorder->has_flushed_stacks) {
        recorder->has_flushed_stacks = has_stacks;
        recorder->flush_time = drained;
        weft_output_add(recorder->capture.output,
                        &(WeftRecord){WEFT_RECORD_PROGRESS, .progress = {drained}});
        if (!weft_output_flush(recorder->capture.output, error))
            return false;
    }
    if (listener->show_status && drained - recorder->status_time >= STATUS_INTERVAL) {
        recorder->status_time = drained;
        const WeftRecordStatus status = weft_output_status(recorder->capture.output, drained);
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
           recorder->capture.tasks.live_targets == 0;
}

static bool do_rounds(Recorder *recorder, GError **error)
{
    int64_t last_round = recorder->capture.session.start;
    int64_t round_time = FIRST_ROUND_TIME;
    const int64_t longest = recorder->capture.sizing.longest_round;
    for (;;) {
        sleep_until(recorder, last_round + round_time);
        if (weft_stop_condition_is_met(recorder->stop, is_attached_target_gone(recorder)))
            return true;
        const int64_t now = weft_clock_now();
        if (now < last_round + round_time && !weft_sources_are_filling(recorder->sources))
            continue;
        const double fullness = do_round(recorder, now);
        if (!report_progress(recorder, now, error))
            return false;
        round_time = MIN(round_time * 2, longest);
        if (fullness > WANTED_FULLNESS)
            round_time = (int64_t)((double)(now - last_round) * WANTED_FULLNESS / fullness);
        round_time = CLAMP(round_time, MIN_ROUND_TIME, longest);
        last_round = now;
    }
}

/* The kernel takes a while to remove the instance, which the unwinder uses to catch up. */
static void close_sources(Recorder *recorder)
{
    g_clear_pointer(&recorder->sources, weft_sources_destroy);
    if (recorder->capture.unwind_pool)
        weft_unwind_pool_release(recorder->capture.unwind_pool);
    const WeftRecordListener *listener = &recorder->options->listener;
    if (recorder->capture.helper && !weft_helper_remove_instance(recorder->capture.helper) &&
        listener->show_notice)
        listener->show_notice("The tracefs instance could not be removed; `weft doctor` shows how.",
                              listener->data);
    g_clear_pointer(&recorder->capture.unwind_pool, weft_unwind_pool_destroy);
    g_clear_pointer(&recorder->capture.helper, weft_helper_destroy);
}

static bool finish(Recorder *recorder, WeftRecordStatus *status, GError **error)
{
    weft_sources_drain(recorder->sources, &(WeftRound){weft_clock_now(), .is_last = true});
    weft_sources_stop(recorder->sources);
    WeftEndRecord end = {recorder->capture.end, .exit_status = -1, .user_time = -1,
                         .system_time = -1};
    if (recorder->capture.command_pid != 0) {
        const WeftCommandOutcome *outcome = weft_command_collect(recorder->command);
        end.exit_status = outcome->exit_status;
        end.user_time = outcome->has_all_ended ? MAX(outcome->user_time, 0) : -1;
        end.system_time = outcome->has_all_ended ? MAX(outcome->system_time, 0) : -1;
    }
    close_sources(recorder);
    weft_output_add(recorder->capture.output, &(WeftRecord){WEFT_RECORD_END, .end = end});
    const bool is_written =
        recorder->flight ? weft_output_save_window(recorder->capture.output,
                                                   recorder->options->output_path, &end, error)
                         : weft_output_flush(recorder->capture.output, error);
    *status = weft_output_status(recorder->capture.output, end.time);
    return is_written;
}

static bool run(Recorder *recorder, WeftRecordResult *result, GError **error)
{
    if (!prepare(recorder, error))
        return false;
    weft_sources_start(recorder->sources);
    int64_t *start = &recorder->capture.session.start;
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
        .capture = {options, .output = weft_output_create(&options->listener)},
        .watches = g_array_new(FALSE, FALSE, sizeof(struct pollfd)),
        .usable_cpus = weft_cpus_count_usable(),
    };

    const bool is_whole = run(&recorder, result, error);

    close_sources(&recorder);
    g_clear_pointer(&recorder.flight, weft_flight_destroy);
    g_free(recorder.capture.instance_name);
    weft_output_destroy(recorder.capture.output);
    g_clear_pointer(&recorder.stop, weft_stop_condition_destroy);
    g_clear_pointer(&recorder.command, weft_command_destroy);
    g_clear_pointer(&recorder.jit, weft_jit_setup_destroy);
    g_array_unref(recorder.watches);
    return is_whole;
}

bool weft_recorder_has_counters(void)
{
    return weft_pmu_exists(WEFT_PMU_FOLDER);
}
