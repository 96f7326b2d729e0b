/* The machine's CPUs, and their clock speeds and lost time as the recording goes on.
 *
 * The readings have a thread of their own. On x86 before Linux 5.19, each CPU's clock speed takes
 * 10 to 20 ms to read, in which no buffer would be emptied. */
#include "capture/kernel/cpus.h"
#include "capture/kernel/procfs.h"
#include "capture/sources/source.h"

/* /proc/stat counts in hundredths of a second, so it is of no use more often. */
#define INTERVAL (240 * WEFT_CLOCK_MILLISECOND)

typedef struct {
    WeftCapture *capture;
    char *model;      /* or NULL */
    GArray *topology; /* WeftCpuTopology */
    GThread *thread;  /* or NULL */

    GMutex lock;
    GCond change;
    bool has_ended; /* the last totals are written, and no older ones may follow them */
} Poller;

static void write_usage(WeftOutput *output, const WeftCpuUsage *usage, uint32_t khz)
{
    const WeftCpuUsageRecord record = {weft_clock_now(), usage->cpu, khz, usage->interrupt_time,
                                       usage->stolen_time};
    weft_output_add(output, &(WeftRecord){WEFT_RECORD_CPU_USAGE, .cpu_usage = record});
}

static void write_totals(WeftOutput *output, const GArray *usages)
{
    for (guint i = 0; i < usages->len; i++)
        write_usage(output, &g_array_index(usages, WeftCpuUsage, i), 0);
}

/* Writes the totals of all CPUs, and then the speeds of as many as there is time for, from the one
 * at `*next` on. Called with the lock, which it gives up while it reads. */
static void read_cpus(Poller *poller, guint *next, int64_t deadline)
{
    g_mutex_unlock(&poller->lock);
    g_autoptr(GArray) usages = weft_cpus_usage();
    g_mutex_lock(&poller->lock);
    if (!poller->has_ended)
        write_totals(poller->capture->output, usages);
    for (guint i = 0; i < usages->len && !poller->has_ended && weft_clock_now() < deadline; i++) {
        const WeftCpuUsage *usage = &g_array_index(usages, WeftCpuUsage, (*next)++ % usages->len);
        g_mutex_unlock(&poller->lock);
        const uint32_t khz = weft_cpus_khz(usage->cpu);
        g_mutex_lock(&poller->lock);
        if (khz != 0 && !poller->has_ended)
            write_usage(poller->capture->output, usage, khz);
    }
}

static void *work(void *state)
{
    Poller *poller = state;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&poller->lock);
    for (guint next = 0; !poller->has_ended;) {
        const int64_t deadline = weft_clock_now() + INTERVAL;
        read_cpus(poller, &next, deadline);
        if (!poller->has_ended)
            g_cond_wait_until(&poller->change, &poller->lock, deadline / WEFT_CLOCK_MICROSECOND);
    }
    return NULL;
}

/* /proc/cpuinfo reads the speeds too, and the topology is four files for each CPU. */
static bool prepare(void *state, G_GNUC_UNUSED GError **error)
{
    Poller *poller = state;
    const GArray *cpus = poller->capture->cpus;
    g_mutex_init(&poller->lock);
    g_cond_init(&poller->change);
    g_autofree char *cpuinfo = weft_proc_text("/proc/cpuinfo");
    poller->model = cpuinfo ? weft_cpus_parse_model(cpuinfo) : NULL;
    poller->topology = g_array_new(FALSE, FALSE, sizeof(WeftCpuTopology));
    for (guint i = 0; i < cpus->len; i++) {
        const WeftCpuTopology cpu = weft_cpus_topology(g_array_index(cpus, uint32_t, i));
        g_array_append_val(poller->topology, cpu);
    }
    return true;
}

static void begin(void *state)
{
    Poller *poller = state;
    WeftOutput *output = poller->capture->output;
    if (poller->model)
        weft_output_add(output,
                        &(WeftRecord){WEFT_RECORD_INFO, .info = {"cpu_model", poller->model}});
    for (guint i = 0; i < poller->topology->len; i++) {
        const WeftCpuTopology cpu = g_array_index(poller->topology, WeftCpuTopology, i);
        const WeftCpuRecord record = {cpu.cpu, cpu.core, cpu.package, cpu.capacity, cpu.max_khz};
        weft_output_add(output, &(WeftRecord){WEFT_RECORD_CPU, .cpu = record});
    }
    poller->thread = g_thread_new("weft-cpus", work, poller);
}

static void end_readings(Poller *poller)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&poller->lock);
    poller->has_ended = true;
    g_cond_signal(&poller->change);
}

static void drain(void *state, WeftRound *round)
{
    Poller *poller = state;
    if (!round->is_last)
        return;
    end_readings(poller);
    g_autoptr(GArray) usages = weft_cpus_usage();
    write_totals(poller->capture->output, usages);
}

static void finish(void *state)
{
    Poller *poller = state;
    if (!poller->topology)
        return;
    end_readings(poller);
    g_clear_pointer(&poller->thread, g_thread_join);
    g_cond_clear(&poller->change);
    g_mutex_clear(&poller->lock);
    g_array_unref(poller->topology);
    g_free(poller->model);
}

const WeftSource weft_cpu_poller_source = {
    .state_size = sizeof(Poller),
    .prepare = prepare,
    .begin = begin,
    .drain = drain,
    .finish = finish,
};
