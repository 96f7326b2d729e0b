/* `--system`: the events of interrupts, idle states, disks and the GPU, and the names of what those
 * give only numbers for. */
#include "capture/sources/source.h"

#include "capture/kernel/procfs.h"

/* No kernel has all of these. The entries of handlers and softirqs are always recorded. */
static const char *const patterns[] = {
    "irq:irq_handler_exit",
    "irq:softirq_exit",
    "irq_vectors:local_timer_e*",
    "irq_vectors:reschedule_e*",
    "irq_vectors:call_function_*",
    "irq_vectors:irq_work_e*",
    "workqueue:workqueue_execute_*",
    "power:cpu_idle",
    "power:cpu_frequency",
    "block:block_rq_insert",
    "block:block_rq_issue",
    "block:block_rq_complete",
    "amdgpu:amdgpu_cs_ioctl",
    "amdgpu:amdgpu_sched_run_job",
    "dma_fence:dma_fence_signaled",
    "dma_fence:dma_fence_wait_start",
    "gpu_scheduler:drm_sched_job",
    "gpu_scheduler:drm_run_job",
    "gpu_scheduler:drm_sched_process_job",
    "gpu_scheduler:drm_sched_job_queue",
    "gpu_scheduler:drm_sched_job_run",
    "gpu_scheduler:drm_sched_job_done",
    "drm:drm_vblank_event",
};

typedef struct {
    WeftCapture *capture;
    GHashTable *named; /* the addresses of the work functions that have been written */
    WeftEventField work_function;
} System;

static void write_name(const System *system, WeftKernelNameKind kind, uint64_t number,
                       const char *name)
{
    weft_output_add(system->capture->output,
                    &(WeftRecord){WEFT_RECORD_KERNEL_NAME, .kernel_name = {kind, number, name}});
}

static void name_work(const WeftPageEvent *event, void *state)
{
    System *system = state;
    const uint64_t address = weft_event_read(system->work_function, event->data, event->size);
    if (!g_hash_table_add(system->named, GSIZE_TO_POINTER(address)))
        return;
    const WeftSymbol *symbol =
        weft_address_ranges_find(system->capture->kernel_symbols->symbols, address);
    /* A module that was loaded since is not among the symbols. */
    if (symbol && symbol->span.start == address)
        write_name(system, WEFT_KERNEL_NAME_FUNCTION, address, symbol->name);
}

static bool applies(const WeftCapture *capture)
{
    return capture->options->records_system && capture->tracer;
}

static bool prepare(void *state, G_GNUC_UNUSED GError **error)
{
    System *system = state;
    WeftTracer *tracer = system->capture->tracer;
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        weft_tracer_add_events(tracer, patterns[i], NULL);

    g_autoptr(WeftTracefsEvent) work =
        weft_tracefs_event_load("workqueue", "workqueue_execute_start");
    if (!work || !system->capture->kernel_symbols)
        return true;
    system->named = g_hash_table_new(NULL, NULL);
    system->work_function = weft_tracefs_event_field(work, "function");
    weft_tracer_intercept(tracer, work, NULL, name_work, system);
    return true;
}

static void name_disks(const System *system)
{
    g_autoptr(GDir) disks = g_dir_open("/sys/block", 0, NULL);
    for (const char *name; disks && (name = g_dir_read_name(disks));) {
        g_autofree char *number = weft_proc_text("/sys/block/%s/dev", name);
        char *colon = NULL;
        const uint64_t major = number ? g_ascii_strtoull(number, &colon, 10) : 0;
        if (colon && *colon == ':')
            write_name(system, WEFT_KERNEL_NAME_DISK,
                       major << WEFT_MINOR_BITS | g_ascii_strtoull(colon + 1, NULL, 10), name);
    }
}

/* Big and little cores may have different states at one index, which then stays without a name. */
static void name_idle_states(const System *system)
{
    const GArray *cpus = system->capture->cpus;
    for (unsigned index = 0;; index++) {
        g_autofree char *common = NULL;
        bool is_agreed = true;
        for (guint i = 0; i < cpus->len; i++) {
            g_autofree char *name =
                weft_proc_text("/sys/devices/system/cpu/cpu%u/cpuidle/state%u/name",
                               g_array_index(cpus, uint32_t, i), index);
            is_agreed &= !name || !common || g_str_equal(name, common);
            if (!common)
                common = g_steal_pointer(&name);
        }
        if (!common)
            return;
        if (is_agreed)
            write_name(system, WEFT_KERNEL_NAME_IDLE_STATE, index, common);
    }
}

static void begin(void *state)
{
    name_disks(state);
    name_idle_states(state);
}

static void finish(void *state)
{
    System *system = state;
    g_clear_pointer(&system->named, g_hash_table_unref);
}

const WeftSource weft_system_source = {
    .state_size = sizeof(System),
    .applies = applies,
    .prepare = prepare,
    .begin = begin,
    .finish = finish,
};
