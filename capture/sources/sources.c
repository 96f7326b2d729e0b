#include "capture/sources/sources.h"

#include "capture/kernel/cpus.h"
#include "capture/kernel/procfs.h"
#include "format/error.h"
#include "symbols/process/kernel_cache.h"

#include <unistd.h>

/* Waking a thread to help with a round takes a CPU from the target, so it must be worth it. */
#define DRAIN_PATIENCE (2 * WEFT_CLOCK_MILLISECOND)

#define NEEDS_ROOT "Run it with sudo; `weft doctor` shows what this machine permits."

/* In the order of their steps, and of finish() backwards. Those that announce threads start before
 * the threads are listed, so that none is missed; those that depend on the target, after. */
static const WeftSource *const table[] = {
    &weft_task_watcher_source, &weft_tracer_source,         &weft_initial_threads_source,
    &weft_cpu_sampler_source,  &weft_thread_sampler_source, &weft_wait_stacks_source,
    &weft_marks_source,        &weft_proc_stacks_source,    &weft_proc_poller_source,
    &weft_arguments_source,    &weft_python_source,         &weft_go_locks_source,
    &weft_descriptors_source,  &weft_policies_source,       &weft_counters_source,
    &weft_system_source,       &weft_cpu_poller_source,
};

struct WeftSources {
    WeftCapture *capture;
    void *states[G_N_ELEMENTS(table)];
    bool is_prepared[G_N_ELEMENTS(table)];
    int perf_refusal;        /* an errno */
    GError *tracing_refusal; /* NULL if there is a tracer */
};

/* Events and filters stay in an instance, so only recordings with the usual ones can share it. */
static const char *choose_instance(const WeftCapture *capture)
{
    const WeftRecordOptions *options = capture->options;
    const bool is_usual = !options->records_system && !options->keeps_only_target &&
                          !options->probes && !options->frames &&
                          !(options->events && options->events[0]);
    return options->shared_setup && is_usual && weft_instance_is_reserved(options->shared_setup)
               ? options->shared_setup
               : capture->instance_name;
}

static void open_tracer(WeftCapture *capture, GError **refusal)
{
    const size_t asked = (size_t)capture->options->buffer_kib * 1024;
    capture->tracer = weft_tracer_create(choose_instance(capture), capture->cpus,
                                         asked ? asked : capture->sizing.event_buffer, refusal);
    if (!capture->tracer || !weft_proc_is_in_pid_namespace())
        return;
    capture->pid_map = weft_pid_map_create(capture->cpus, capture->helper, refusal);
    if (!capture->pid_map)
        g_clear_pointer(&capture->tracer, weft_tracer_destroy);
}

/* The option that cannot do without tracefs, or NULL. */
static const char *find_tracing_option(const WeftRecordOptions *options)
{
    if (options->samples_everything)
        return "-a";
    if (options->records_system)
        return "--system";
    if (options->cgroup)
        return "--cgroup";
    if (options->probes || options->frames)
        return options->probes ? "--probe" : "--frame";
    return options->events && options->events[0] ? "-e" : NULL;
}

static bool check_sufficient(const WeftSources *sources, GError **error)
{
    const WeftCapture *capture = sources->capture;
    if (capture->tracer)
        return true;
    const char *option = find_tracing_option(capture->options);
    if (option)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_PERMITTED,
                    "%s needs the scheduler's events, but %s. " NEEDS_ROOT, option,
                    sources->tracing_refusal->message);
    else if (capture->perf_access == WEFT_PERF_NOTHING)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_PERMITTED,
                    "No permission to record: %s, and perf is refused (%s; "
                    "kernel.perf_event_paranoid is %d). Run it with sudo, or let users record "
                    "their own programs with `sudo sysctl kernel.perf_event_paranoid=2`. `weft "
                    "doctor` tells more.",
                    sources->tracing_refusal->message, g_strerror(sources->perf_refusal),
                    (int)weft_proc_number(0, "/proc/sys/kernel/perf_event_paranoid"));
    return !option && capture->perf_access > WEFT_PERF_NOTHING;
}

static void warn_of_limits(const WeftSources *sources)
{
    const WeftCapture *capture = sources->capture;
    WeftOutput *output = capture->output;
    if (!capture->tracer)
        weft_output_warn(output,
                         "Recorded through perf alone, since %s. %s would add who woke whom, the "
                         "lock and stack of every wait, %sand the rest of the machine.",
                         sources->tracing_refusal->message,
                         geteuid() == 0 ? "Access to it (see `weft doctor`)" : "Root (sudo)",
                         capture->perf_access == WEFT_PERF_OWN_USER_CODE ? "time in the kernel, "
                                                                         : "");
    else if (!weft_capture_sees_all_cpus(capture))
        weft_output_warn(output, "%s, since perf is refused (%s). " NEEDS_ROOT,
                         capture->perf_access > WEFT_PERF_NOTHING ? "Only long waits have stacks"
                                                                  : "No stacks were sampled",
                         g_strerror(sources->perf_refusal));
}

static void *read_kernel_symbols(void *access)
{
    const bool sees_kernel = *(const WeftPerfAccess *)access >= WEFT_PERF_OWN_KERNEL_CODE;
    return sees_kernel ? weft_kernel_cache_read("/") : NULL;
}

WeftSources *weft_sources_create(WeftCapture *capture, GError **error)
{
    WeftSources *sources = g_new0(WeftSources, 1);
    sources->capture = capture;
    capture->cpus = weft_cpus_online();
    weft_capture_init(capture);
    capture->drain_threads =
        weft_drain_threads_create(capture->sizing.drain_threads, DRAIN_PATIENCE);
    for (size_t i = 0; sources && i < G_N_ELEMENTS(table); i++) {
        sources->states[i] = g_malloc0(table[i]->state_size);
        *(WeftCapture **)sources->states[i] = capture;
        if (table[i]->create && !table[i]->create(sources->states[i], error))
            g_clear_pointer(&sources, weft_sources_destroy);
    }
    return sources;
}

bool weft_sources_prepare(WeftSources *sources, GError **error)
{
    WeftCapture *capture = sources->capture;
    capture->perf_access = weft_perf_probe(&sources->perf_refusal);
    /* Both may take the kernel a while. Any later, the reading would take a CPU from the target. */
    GThread *reader = g_thread_new("weft-symbols", read_kernel_symbols, &capture->perf_access);
    open_tracer(capture, &sources->tracing_refusal);
    capture->kernel_symbols = g_thread_join(reader);
    if (!check_sufficient(sources, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        sources->is_prepared[i] = !table[i]->applies || table[i]->applies(capture);
        if (sources->is_prepared[i] && table[i]->prepare &&
            !table[i]->prepare(sources->states[i], error))
            return false;
    }
    warn_of_limits(sources);
    return true;
}

void weft_sources_start(WeftSources *sources)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (sources->is_prepared[i] && table[i]->start)
            table[i]->start(sources->states[i]);
    }
}

void weft_sources_begin(WeftSources *sources, GArray *watches)
{
    for (guint i = 0; i < sources->capture->rings->len; i++)
        weft_perf_rings_watch(sources->capture->rings->pdata[i], watches);
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (sources->is_prepared[i] && table[i]->begin)
            table[i]->begin(sources->states[i]);
    }
}

bool weft_sources_are_filling(const WeftSources *sources)
{
    const GPtrArray *rings = sources->capture->rings;
    return weft_perf_rings_are_filling((WeftPerfRings **)rings->pdata, rings->len);
}

double weft_sources_drain(WeftSources *sources, WeftRound *round)
{
    const double fullness = weft_capture_drain(sources->capture, round->is_flushed);
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (sources->is_prepared[i] && table[i]->drain)
            table[i]->drain(sources->states[i], round);
    }
    return fullness;
}

void weft_sources_restate(WeftSources *sources, int64_t now)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (sources->is_prepared[i] && table[i]->restate)
            table[i]->restate(sources->states[i], now);
    }
}

void weft_sources_stop(WeftSources *sources)
{
    WeftCapture *capture = sources->capture;
    capture->end = weft_clock_now();
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (sources->is_prepared[i] && table[i]->stop)
            table[i]->stop(sources->states[i]);
    }
    weft_capture_drain(capture, true);
    weft_perf_rings_report_overflows((WeftPerfRings **)capture->rings->pdata, capture->rings->len,
                                     capture->end);
}

void weft_sources_destroy(WeftSources *sources)
{
    WeftCapture *capture = sources->capture;
    for (size_t i = G_N_ELEMENTS(table); i-- > 0;) {
        if (sources->states[i] && table[i]->finish)
            table[i]->finish(sources->states[i]);
        g_free(sources->states[i]);
    }
    if (capture->end != 0)
        weft_capture_end_round(capture, capture->end);
    g_clear_pointer(&capture->pid_map, weft_pid_map_destroy);
    g_clear_pointer(&capture->tracer, weft_tracer_destroy);
    g_clear_pointer(&capture->kernel_symbols, weft_kernel_symbols_destroy);
    g_clear_pointer(&capture->cpus, g_array_unref);
    g_clear_pointer(&capture->drain_threads, weft_drain_threads_destroy);
    weft_capture_deinit(capture);
    g_clear_error(&sources->tracing_refusal);
    g_free(sources);
}
