#include "capture/sources/sources.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/cpus.h"
#include "capture/kernel/id_table.h"
#include "capture/kernel/procfs.h"
#include "format/error.h"

#include <fcntl.h>
#include <unistd.h>

/* Each CPU has three buffers of this size: for events, samples and the stacks of waits. It holds a
 * quarter of a second of samples, or of the fastest storm of switches. On a large machine they are
 * smaller, so that each kind stays near the total. */
#define MAX_BUFFER_SIZE ((size_t)8 << 20)
#define MIN_BUFFER_SIZE ((size_t)1 << 20)
#define TOTAL_BUFFER_SIZE ((size_t)256 << 20)

/* A target that starts threads faster than they can be attached to is not chased for ever. */
#define MAX_ATTACH_PASSES 4

#define NEEDS_ROOT "Run it with sudo; `weft doctor` shows what this machine permits."

/* What is known while the sources are being opened. */
typedef struct {
    const WeftRecordOptions *options;
    WeftDispatcher *dispatcher;
    WeftPerfAccess perf_access;
    int perf_refusal;        /* an errno */
    GError *tracing_refusal; /* NULL if there is a tracer */
    size_t buffer_size;
} Plan;

static size_t choose_buffer_size(guint cpu_count)
{
    size_t size = MAX_BUFFER_SIZE;
    while (size > MIN_BUFFER_SIZE && size * cpu_count > TOTAL_BUFFER_SIZE)
        size /= 2;
    return size;
}

static void open_tracer(WeftSources *sources, Plan *plan, const char *instance_name)
{
    const size_t asked = (size_t)plan->options->buffer_kib * 1024;
    sources->tracer = weft_tracer_create(instance_name, sources->cpus,
                                         asked ? asked : plan->buffer_size, &plan->tracing_refusal);
    if (!sources->tracer || !weft_proc_is_in_pid_namespace())
        return;
    sources->pid_map =
        weft_pid_map_create(sources->cpus, plan->dispatcher->helper, &plan->tracing_refusal);
    if (!sources->pid_map)
        g_clear_pointer(&sources->tracer, weft_tracer_destroy);
}

/* The option that cannot do without tracefs, or NULL. */
static const char *find_tracing_option(const WeftRecordOptions *options)
{
    if (options->samples_everything)
        return "-a";
    if (options->cgroup)
        return "--cgroup";
    if (options->probes || options->frames)
        return options->probes ? "--probe" : "--frame";
    return options->events && options->events[0] ? "-e" : NULL;
}

static bool check_sufficient(const WeftSources *sources, const Plan *plan, GError **error)
{
    if (sources->tracer)
        return true;
    const char *option = find_tracing_option(plan->options);
    if (option)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_PERMITTED,
                    "%s needs the scheduler's events, but %s. " NEEDS_ROOT, option,
                    plan->tracing_refusal->message);
    else if (plan->perf_access == WEFT_PERF_NOTHING)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_PERMITTED,
                    "No permission to record: %s, and perf is refused (%s; "
                    "kernel.perf_event_paranoid is %d). Run it with sudo, or let users record "
                    "their own programs with `sudo sysctl kernel.perf_event_paranoid=2`. `weft "
                    "doctor` tells more.",
                    plan->tracing_refusal->message, g_strerror(plan->perf_refusal),
                    (int)weft_proc_number(0, "/proc/sys/kernel/perf_event_paranoid"));
    return !option && plan->perf_access > WEFT_PERF_NOTHING;
}

static int64_t choose_period(const Plan *plan)
{
    const int64_t asked =
        plan->options->frequency ? plan->options->frequency : WEFT_DEFAULT_FREQUENCY;
    const int64_t most = weft_proc_number(asked, "/proc/sys/kernel/perf_event_max_sample_rate");
    if (most > 0 && most < asked)
        weft_output_warn(plan->dispatcher->output,
                         "Samples were taken at %d Hz, the most that the kernel allows. `sudo "
                         "sysctl kernel.perf_event_max_sample_rate=%d` lifts that limit.",
                         (int)most, (int)asked);
    return WEFT_CLOCK_SECOND / CLAMP(most, 1, asked);
}

static bool is_per_cpu(const WeftSources *sources, const Plan *plan)
{
    return sources->tracer && plan->perf_access == WEFT_PERF_WHOLE_MACHINE;
}

static bool open_sampler(WeftSources *sources, const Plan *plan, GError **error)
{
    const WeftSamplerSettings settings = {
        .cpus = sources->cpus,
        .period = choose_period(plan),
        .stack_size = sources->stack_size,
        .ring_size = plan->buffer_size,
        .is_per_cpu = is_per_cpu(sources, plan),
        .excludes_kernel = plan->perf_access == WEFT_PERF_OWN_USER_CODE,
        .reports_switches = !sources->tracer,
        .handler = weft_dispatcher_handle,
        .data = plan->dispatcher,
    };
    sources->sampler = weft_sampler_create(&settings, error);
    if (!sources->sampler)
        return false;
    sources->session.sample_period = settings.period;
    sources->may_lower_rate = settings.is_per_cpu && plan->options->frequency == 0 &&
                              settings.period == WEFT_CLOCK_SECOND / WEFT_DEFAULT_FREQUENCY;
    sources->session.flags |= settings.excludes_kernel ? WEFT_SESSION_USER_ONLY : 0;
    sources->stack_size = weft_sampler_stack_size(sources->sampler);
    if (sources->stack_size < settings.stack_size)
        weft_output_warn(plan->dispatcher->output,
                         "The limit on locked memory left room for only %u KiB of each stack, so "
                         "deep ones are cut. `ulimit -l 65536` lifts it.",
                         sources->stack_size / 1024);
    weft_sampler_start(sources->sampler);
    return true;
}

static bool attach_sampler(WeftSources *sources, const WeftInitialThreads *initial, GError **error)
{
    g_autoptr(GHashTable) attached = weft_id_table_create(NULL);
    bool has_found_more = true;
    for (int pass = 0; has_found_more && pass < MAX_ATTACH_PASSES; pass++) {
        g_autoptr(GArray) tids = weft_initial_threads_of_target(initial);
        has_found_more = false;
        for (guint i = 0; i < tids->len; i++) {
            const int32_t tid = g_array_index(tids, int32_t, i);
            if (!g_hash_table_add(attached, GINT_TO_POINTER(tid)))
                continue;
            has_found_more = true;
            if (!weft_sampler_attach(sources->sampler, tid, tid == initial->command_pid, error))
                return false;
        }
    }
    return true;
}

static void open_wait_stacks(WeftSources *sources, const Plan *plan,
                             const WeftInitialThreads *initial)
{
    const bool takes_all = plan->options->samples_everything || plan->options->cgroup;
    g_autoptr(GArray) tids = takes_all ? NULL : weft_initial_threads_of_target(initial);
    g_autoptr(GError) refusal = NULL;
    sources->waits = weft_wait_stacks_create(plan->dispatcher, sources->cpus, tids,
                                             plan->buffer_size, sources->stack_size, &refusal);
    if (sources->waits)
        weft_wait_stacks_start(sources->waits);
    else
        weft_output_warn(plan->dispatcher->output, "Only long waits have stacks: %s",
                         refusal->message);
}

static void keep_only_target(WeftSources *sources, const Plan *plan,
                             const WeftInitialThreads *initial)
{
    g_autoptr(GArray) tids = weft_initial_threads_of_target(initial);
    for (guint i = 0; i < tids->len; i++) {
        const int32_t tid = weft_pid_map_kernel(sources->pid_map, g_array_index(tids, int32_t, i));
        if (tid != 0 && weft_instance_keep_thread(weft_tracer_instance(sources->tracer), tid))
            sources->session.flags |= WEFT_SESSION_ONLY_TARGET;
    }
    if (!(sources->session.flags & WEFT_SESSION_ONLY_TARGET))
        weft_output_warn(plan->dispatcher->output,
                         "The kernel could not keep to the target, so all events were recorded.");
}

static void warn_of_limits(const WeftSources *sources, const Plan *plan)
{
    WeftOutput *output = plan->dispatcher->output;
    if (!sources->tracer)
        weft_output_warn(output,
                         "Recorded through perf alone, since %s. %s would add who woke whom, the "
                         "lock and stack of every wait, %sand the rest of the machine.",
                         plan->tracing_refusal->message,
                         geteuid() == 0 ? "Access to it (see `weft doctor`)" : "Root (sudo)",
                         plan->perf_access == WEFT_PERF_OWN_USER_CODE ? "time in the kernel, "
                                                                      : "");
    else if (!is_per_cpu(sources, plan))
        weft_output_warn(output, "%s, since perf is refused (%s). " NEEDS_ROOT,
                         sources->sampler ? "Only long waits have stacks"
                                          : "No stacks were sampled",
                         g_strerror(plan->perf_refusal));
}

static bool start_tracer(WeftSources *sources, const Plan *plan, GError **error)
{
    for (const char *const *pattern = plan->options->events; pattern && *pattern; pattern++) {
        if (!weft_tracer_add_events(sources->tracer, *pattern, error))
            return false;
    }
    WeftInstance *instance = weft_tracer_instance(sources->tracer);
    sources->session.page_size = (uint32_t)weft_instance_page_size();
    sources->session.page_header = weft_instance_page_header(instance);
    weft_instance_set_tracing(instance, true);
    return true;
}

static bool open_planned(WeftSources *sources, const Plan *plan, int32_t command_pid,
                         WeftInitialThreads *initial, GError **error)
{
    if (!check_sufficient(sources, plan, error) ||
        (plan->perf_access > WEFT_PERF_NOTHING && !open_sampler(sources, plan, error)) ||
        (sources->tracer && !start_tracer(sources, plan, error)) ||
        !weft_initial_threads_init(initial, plan->options, command_pid, error))
        return false;
    weft_pid_map_discover(sources->pid_map, initial->threads);
    if (sources->tracer && plan->options->keeps_only_target)
        keep_only_target(sources, plan, initial);
    warn_of_limits(sources, plan);
    if (is_per_cpu(sources, plan)) {
        sources->session.flags |=
            plan->options->samples_everything ? WEFT_SESSION_WHOLE_MACHINE : 0;
        open_wait_stacks(sources, plan, initial);
        return true;
    }
    sources->session.flags |= sources->tracer ? 0 : WEFT_SESSION_ONLY_TARGET;
    return !sources->sampler || attach_sampler(sources, initial, error);
}

static void *read_kernel_symbols(void *access)
{
    if (*(const WeftPerfAccess *)access < WEFT_PERF_OWN_KERNEL_CODE)
        return NULL;
    const int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    WeftKernelSymbols *symbols = weft_kernel_symbols_read(fd);
    close(fd);
    return symbols;
}

bool weft_sources_open(WeftSources *sources, const WeftRecordOptions *options,
                       const char *instance_name, int32_t command_pid, WeftDispatcher *dispatcher,
                       WeftInitialThreads *initial, GError **error)
{
    GArray *cpus = weft_cpus_online();
    *sources = (WeftSources){
        .cpus = cpus,
        .stack_size = options->stack_kib * 1024,
        .session.cpu_count = g_array_index(cpus, uint32_t, cpus->len - 1) + 1,
        .session.long_size = sizeof(long),
    };
    Plan plan = {options, dispatcher, .buffer_size = choose_buffer_size(cpus->len)};
    plan.perf_access = weft_perf_probe(&plan.perf_refusal);
    /* Both take the kernel a while. Any later, the reading would take a CPU from the target. */
    GThread *reader = g_thread_new("weft-symbols", read_kernel_symbols, &plan.perf_access);
    open_tracer(sources, &plan, instance_name);
    sources->kernel_symbols = g_thread_join(reader);
    dispatcher->pid_map = sources->pid_map;
    dispatcher->has_pages = sources->tracer != NULL;
    dispatcher->follows_everything = options->samples_everything;
    const bool is_open = open_planned(sources, &plan, command_pid, initial, error);
    g_clear_error(&plan.tracing_refusal);
    return is_open;
}

void weft_sources_stop(WeftSources *sources)
{
    if (sources->tracer)
        weft_instance_set_tracing(weft_tracer_instance(sources->tracer), false);
    if (sources->sampler)
        weft_sampler_stop(sources->sampler);
    if (sources->waits)
        weft_wait_stacks_stop(sources->waits);
}

void weft_sources_close(WeftSources *sources)
{
    g_clear_pointer(&sources->kernel_symbols, weft_kernel_symbols_destroy);
    g_clear_pointer(&sources->waits, weft_wait_stacks_destroy);
    g_clear_pointer(&sources->sampler, weft_sampler_destroy);
    g_clear_pointer(&sources->pid_map, weft_pid_map_destroy);
    g_clear_pointer(&sources->tracer, weft_tracer_destroy);
    g_clear_pointer(&sources->cpus, g_array_unref);
}

enum {
    RING_SET_COUNT = 3
};

typedef struct {
    WeftPerfRings *sets[RING_SET_COUNT];
} RingSets;

static RingSets list_rings(const WeftSources *sources)
{
    return (RingSets){{
        sources->sampler ? weft_sampler_task_rings(sources->sampler) : NULL,
        sources->sampler ? weft_sampler_sample_rings(sources->sampler) : NULL,
        sources->waits ? weft_wait_stacks_rings(sources->waits) : NULL,
    }};
}

void weft_sources_watch(const WeftSources *sources, GArray *watches)
{
    const RingSets rings = list_rings(sources);
    for (size_t i = 0; i < RING_SET_COUNT; i++) {
        if (rings.sets[i])
            weft_perf_rings_watch(rings.sets[i], watches);
    }
}

double weft_sources_drain(WeftSources *sources, WeftDispatcher *dispatcher)
{
    /* The pages come first, so that perf has announced every thread that they mention. */
    const double fullness = sources->tracer
                                ? weft_tracer_drain(sources->tracer, weft_clock_now(),
                                                    dispatcher->output, &dispatcher->activity)
                                : 0;
    const int64_t until = weft_clock_now();
    weft_pid_map_update(sources->pid_map, until, dispatcher->output);
    const RingSets rings = list_rings(sources);
    weft_perf_rings_drain(rings.sets, RING_SET_COUNT, until);
    return fullness;
}
