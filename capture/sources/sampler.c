#include "capture/sources/sampler.h"

#include "capture/kernel/id_table.h"
#include "format/error.h"
#include "symbols/arch/registers.h"

#include <errno.h>

/* A ring holds at least this many samples, if need be with shorter stack copies. */
#define MIN_RING_SAMPLES 16
/* Forks and mappings have rings of their own where possible, so that a flood of samples cannot
 * make the recorder lose track of a process. This holds about 1,000 execs. */
#define TASK_RING_SIZE ((size_t)1 << 20)

struct WeftSampler {
    WeftSamplerSettings settings;
    WeftPerfRings *sample_rings;
    WeftPerfRings *task_rings;
    GArray *events;
    bool lacks_build_ids; /* before Linux 5.12 */

    /* A thread that is born during an attach may both inherit an event and get its own. Only the
     * family of events that first reports it is heard. */
    GHashTable *event_families;
    GHashTable *thread_families;
};

void weft_sampler_ask_for_stacks(struct perf_event_attr *attributes, uint32_t stack_size)
{
    attributes->sample_type |= PERF_SAMPLE_CALLCHAIN;
    attributes->sample_regs_user = weft_registers_perf_mask(weft_architecture_native());
    if (attributes->sample_regs_user == 0)
        return;
    attributes->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_stack_user = stack_size;
    attributes->exclude_callchain_user = 1;
}

static struct perf_event_attr timer_attributes(const WeftSamplerSettings *settings)
{
    struct perf_event_attr attributes =
        weft_perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    attributes.sample_period = (uint64_t)settings->period;
    attributes.exclude_idle = 1;
    attributes.exclude_kernel = attributes.exclude_callchain_kernel = settings->excludes_kernel;
    weft_sampler_ask_for_stacks(&attributes, settings->stack_size);
    return attributes;
}

/* Opens an event that also announces mappings, forks, execs and ends. */
static bool open_announcing(WeftSampler *sampler, WeftPerfRings *rings,
                            struct perf_event_attr attributes, int32_t tid)
{
    attributes.mmap = attributes.mmap2 = 1;
    attributes.comm = attributes.comm_exec = 1;
    attributes.task = 1;
    attributes.build_id = !sampler->lacks_build_ids;
    if (weft_perf_rings_open(rings, &attributes, tid, NULL, sampler->events))
        return true;
    if (errno != EINVAL || sampler->lacks_build_ids)
        return false;
    sampler->lacks_build_ids = true;
    attributes.build_id = 0;
    return weft_perf_rings_open(rings, &attributes, tid, NULL, sampler->events);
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

static bool open_per_cpu(WeftSampler *sampler, GError **error)
{
    const WeftSamplerSettings *settings = &sampler->settings;
    const struct perf_event_attr timer = timer_attributes(settings);
    const struct perf_event_attr announcer =
        weft_perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    sampler->task_rings = weft_perf_rings_create(settings->cpus, TASK_RING_SIZE, &announcer,
                                                 settings->handler, settings->data, error);
    if (!sampler->task_rings)
        return false;
    return (open_announcing(sampler, sampler->task_rings, announcer, WEFT_EVERY_THREAD) &&
            weft_perf_rings_open(sampler->sample_rings, &timer, WEFT_EVERY_THREAD, NULL,
                                 sampler->events)) ||
           fail(error, "the CPUs");
}

static bool is_duplicate(WeftSampler *sampler, const WeftPerfRecord *record)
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
    WeftSampler *sampler = data;
    if (!is_duplicate(sampler, record))
        sampler->settings.handler(record, sampler->settings.data);
}

WeftSampler *weft_sampler_create(const WeftSamplerSettings *settings, GError **error)
{
    WeftSampler *sampler = g_new(WeftSampler, 1);
    *sampler = (WeftSampler){
        .settings = *settings,
        .events = weft_perf_events_create(),
        .event_families = weft_id_table_create(NULL),
        .thread_families = weft_id_table_create(NULL),
    };
    const struct perf_event_attr model = timer_attributes(settings);
    sampler->sample_rings = weft_perf_rings_create(settings->cpus, settings->ring_size, &model,
                                                   handle_record, sampler, error);
    if (sampler->sample_rings) {
        const size_t most = weft_perf_rings_size(sampler->sample_rings) / MIN_RING_SAMPLES;
        sampler->settings.stack_size = (uint32_t)MIN(settings->stack_size, most);
    }
    if (!sampler->sample_rings || (settings->is_per_cpu && !open_per_cpu(sampler, error)))
        g_clear_pointer(&sampler, weft_sampler_destroy);
    return sampler;
}

void weft_sampler_destroy(WeftSampler *sampler)
{
    g_array_unref(sampler->events);
    g_clear_pointer(&sampler->sample_rings, weft_perf_rings_destroy);
    g_clear_pointer(&sampler->task_rings, weft_perf_rings_destroy);
    g_hash_table_unref(sampler->event_families);
    g_hash_table_unref(sampler->thread_families);
    g_free(sampler);
}

uint32_t weft_sampler_stack_size(const WeftSampler *sampler)
{
    return sampler->settings.stack_size;
}

bool weft_sampler_attach(WeftSampler *sampler, int32_t tid, bool awaits_exec, GError **error)
{
    if (sampler->settings.is_per_cpu)
        return true;
    struct perf_event_attr attributes = timer_attributes(&sampler->settings);
    attributes.inherit = 1;
    attributes.context_switch = sampler->settings.reports_switches;
    attributes.disabled = attributes.enable_on_exec = awaits_exec;
    const guint first = sampler->events->len;
    if (!open_announcing(sampler, sampler->sample_rings, attributes, tid) && errno != ESRCH) {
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

void weft_sampler_start(WeftSampler *sampler)
{
    if (sampler->settings.is_per_cpu)
        weft_perf_events_set_enabled(sampler->events, true);
}

void weft_sampler_stop(WeftSampler *sampler)
{
    weft_perf_events_set_enabled(sampler->events, false);
}

void weft_sampler_set_period(WeftSampler *sampler, int64_t period)
{
    g_assert(sampler->settings.is_per_cpu);
    /* The events that only announce have no period, and refuse one. */
    weft_perf_events_set_period(sampler->events, (uint64_t)period);
}

WeftPerfRings *weft_sampler_sample_rings(const WeftSampler *sampler)
{
    return sampler->sample_rings;
}

WeftPerfRings *weft_sampler_task_rings(const WeftSampler *sampler)
{
    return sampler->task_rings;
}
