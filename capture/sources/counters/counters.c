/* Samples the CPUs' hardware counters, each time that one has counted a fixed amount.
 *
 * The events are neither a group nor tied to the timer's. Where counters are scarce, the kernel
 * then lets them take turns, and the timer's samples go on as before. */
#include "capture/sources/counters/pmu.h"
#include "capture/sources/source.h"
#include "format/error.h"

#include <errno.h>

/* Only the innermost function outside the runtimes is wanted. */
#define STACK_SIZE 2048

/* The part of a ring's usual size that such short samples need. */
#define RING_PARTS 4

/* Where a generic event's config names the PMU of one kind of core, from Linux 5.13 on. */
#define PMU_TYPE_SHIFT 32

/* The periods give a busy CPU some hundreds of samples a second. They are primes, so as not to keep
 * step with a loop. */
static const WeftCounterEvent usual_events[WEFT_COUNTER_KINDS] = {
    [WEFT_COUNTER_CYCLES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 10000019},
    [WEFT_COUNTER_INSTRUCTIONS] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 8000009},
    [WEFT_COUNTER_MISSES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 100003},
};

/* One counter of one CPU, as of its latest sample. */
typedef struct {
    WeftCounterKind kind;
    uint64_t value;
    WeftPmuTimes times;
} Reading;

typedef struct {
    WeftCapture *capture;
    WeftPerfRings *rings;
    GArray *events;
    GHashTable *readings; /* by event id */
} Counters;

static void handle_record(const WeftPerfRecord *record, void *data)
{
    Counters *counters = data;
    WeftCapture *capture = counters->capture;
    Reading *reading = weft_id_table_find(counters->readings, (int32_t)record->event_id);
    if (record->type != PERF_RECORD_SAMPLE || !reading)
        return;
    /* Going by the counter's own value makes up for samples that were lost. */
    WeftCursor values = record->sample.values;
    Reading now = {reading->kind, weft_cursor_u64(&values), {0}};
    now.times.enabled = weft_cursor_u64(&values);
    now.times.running = weft_cursor_u64(&values);
    const WeftCountRecord count = {
        .time = record->time,
        .tid = weft_pid_map_kernel(capture->pid_map, record->tid),
        .counter = now.kind,
        .amount = weft_pmu_scale(now.value - reading->value, reading->times, now.times),
    };
    *reading = now;
    const WeftTaskGroup *process = weft_capture_find_process(capture, record);
    if (process && !process->is_held && record->tid > 0 && count.tid != 0 &&
        record->time >= capture->session.start)
        weft_capture_add_stack(capture, record, record->sample,
                               &(WeftRecord){WEFT_RECORD_COUNT, .count = count});
}

static struct perf_event_attr describe(WeftCounterEvent event)
{
    struct perf_event_attr attributes = weft_perf_attributes(event.type, event.config);
    attributes.sample_period = event.period;
    attributes.sample_type |= PERF_SAMPLE_READ;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    weft_perf_ask_for_stacks(&attributes, STACK_SIZE);
    return attributes;
}

/* Arm's kernels before 6.6 refuse the PMU's type, and find the right one by the CPU. */
static int open_on_cpu(WeftCounterEvent event, uint32_t pmu_type, uint32_t cpu)
{
    struct perf_event_attr attributes = describe(event);
    if (event.type == PERF_TYPE_HARDWARE)
        attributes.config |= (uint64_t)pmu_type << PMU_TYPE_SHIFT;
    const int fd = weft_perf_event_open(&attributes, WEFT_EVERY_THREAD, (int)cpu);
    attributes.config = event.config;
    return fd >= 0 || !pmu_type ? fd
                                : weft_perf_event_open(&attributes, WEFT_EVERY_THREAD, (int)cpu);
}

/* A count that some CPUs lack would mislead, so it is taken on all or on none. */
static bool open_counter(Counters *counters, WeftCounterKind kind, WeftCounterEvent event,
                         const uint32_t *pmu_types)
{
    const GArray *cpus = counters->capture->cpus;
    const guint first = counters->events->len;
    for (guint i = 0; i < cpus->len; i++) {
        const uint32_t cpu = g_array_index(cpus, uint32_t, i);
        const int fd = open_on_cpu(event, pmu_types[cpu], cpu);
        if (!weft_perf_rings_take(counters->rings, i, fd, NULL, counters->events)) {
            const int cause = errno;
            g_array_set_size(counters->events, first);
            errno = cause;
            return false;
        }
        weft_id_table_put(counters->readings, (int32_t)weft_perf_event_id(fd),
                          g_memdup2(&(Reading){.kind = kind}, sizeof(Reading)));
    }
    return true;
}

static bool prepare(void *state, GError **error)
{
    Counters *counters = state;
    WeftCapture *capture = counters->capture;
    const struct perf_event_attr model = describe(usual_events[0]);
    counters->events = weft_perf_events_create();
    counters->readings = weft_id_table_create(g_free);
    const WeftRingSizes sizes = {capture->sizing.sample_ring / RING_PARTS,
                                 capture->sizing.spare_sample_ring / RING_PARTS,
                                 capture->is_sampled};
    counters->rings =
        weft_perf_rings_create(capture->cpus, sizes, &model, handle_record, counters, error);
    if (!counters->rings)
        return false;
    g_ptr_array_add(capture->rings, counters->rings);
    g_autofree uint32_t *pmu_types = weft_pmu_types(WEFT_PMU_FOLDER, capture->session.cpu_count);
    g_autoptr(GString) missing = g_string_new(NULL);
    for (WeftCounterKind kind = 0; kind < WEFT_COUNTER_KINDS; kind++) {
        const WeftCounterEvent chosen = capture->options->counter_events[kind];
        WeftCounterEvent usual = usual_events[kind];
        usual.period = usual.period << capture->sizing.safe_halvings | 1;
        if (open_counter(counters, kind, chosen.period ? chosen : usual, pmu_types))
            continue;
        if (chosen.period) {
            g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                        "Cannot count the event that --counter-event gives for %s: %s. `perf list "
                        "--details` shows this machine's events.",
                        weft_counter_name(kind), g_strerror(errno));
            return false;
        }
        g_string_append_printf(missing, "%s%s", missing->len ? " or " : "",
                               weft_counter_name(kind));
    }
    if (missing->len > 0)
        weft_output_warn(capture->output,
                         "This machine has no hardware counter for %s, as is common in a virtual "
                         "machine.",
                         missing->str);
    return true;
}

/* Only events of whole CPUs say in each sample for how long they have had a counter. */
static bool applies(const WeftCapture *capture)
{
    return capture->options->has_counters && weft_capture_sees_all_cpus(capture);
}

static void start(void *state)
{
    const Counters *counters = state;
    weft_capture_enable_where_sampled(counters->capture, counters->events);
}

static void drain(void *state, WeftRound *round)
{
    if (round->samples_more_cpus)
        start(state);
}

static void stop(void *state)
{
    weft_perf_events_set_enabled(((Counters *)state)->events, false);
}

static void finish(void *state)
{
    Counters *counters = state;
    g_clear_pointer(&counters->events, g_array_unref);
    g_clear_pointer(&counters->rings, weft_perf_rings_destroy);
    g_clear_pointer(&counters->readings, g_hash_table_unref);
}

const WeftSource weft_counters_source = {
    .state_size = sizeof(Counters),
    .applies = applies,
    .prepare = prepare,
    .start = start,
    .drain = drain,
    .stop = stop,
    .finish = finish,
};
