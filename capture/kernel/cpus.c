#include "capture/kernel/cpus.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/procfs.h"
#include "format/proc/cpu_list.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

#define CPU_FOLDER "/sys/devices/system/cpu"

/* The columns of a CPU's line in /proc/stat. */
enum {
    STAT_IRQ = 6,
    STAT_SOFTIRQ = 7,
    STAT_STEAL = 8,
};

typedef struct {
    cpu_set_t parts[WEFT_CPUS_MAX / CPU_SETSIZE];
} CpuMask;

static GArray *list_mask(const CpuMask *mask)
{
    GArray *cpus = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const guint count = (guint)CPU_COUNT_S(sizeof *mask, mask->parts);
    for (uint32_t cpu = 0; cpus->len < count; cpu++) {
        if (CPU_ISSET_S(cpu, sizeof *mask, mask->parts))
            g_array_append_val(cpus, cpu);
    }
    return cpus;
}

GArray *weft_cpus_parse(const char *text)
{
    CpuMask mask = {0};
    const char *next = text;
    for (uint64_t first, last; weft_cpu_list_next(&next, &first, &last);) {
        if (last < first || last >= WEFT_CPUS_MAX)
            return NULL;
        for (guint64 cpu = first; cpu <= last; cpu++)
            CPU_SET_S(cpu, sizeof mask, mask.parts);
    }
    return *text && !*next ? list_mask(&mask) : NULL;
}

char *weft_cpus_format(const GArray *cpus)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < cpus->len; i++) {
        const uint32_t first = g_array_index(cpus, uint32_t, i);
        uint32_t last = first;
        while (i + 1 < cpus->len && g_array_index(cpus, uint32_t, i + 1) == last + 1)
            last = g_array_index(cpus, uint32_t, ++i);
        g_string_append_printf(text, "%s%u", text->len ? "," : "", first);
        if (last > first)
            g_string_append_printf(text, "-%u", last);
    }
    return g_string_free(text, FALSE);
}

GArray *weft_cpus_online(void)
{
    g_autofree char *text = weft_proc_text(CPU_FOLDER "/online");
    if (!text)
        text = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
    return weft_cpus_parse(text);
}

char *weft_cpus_get_affinity(int32_t tid)
{
    CpuMask mask;
    if (sched_getaffinity(tid, sizeof mask, mask.parts) != 0)
        return NULL;
    g_autoptr(GArray) cpus = list_mask(&mask);
    return weft_cpus_format(cpus);
}

unsigned weft_cpus_count_usable(void)
{
    CpuMask mask = {0};
    sched_getaffinity(0, sizeof mask, mask.parts);
    return (unsigned)CPU_COUNT_S(sizeof mask, mask.parts);
}

bool weft_cpus_set_affinity(const GArray *cpus)
{
    CpuMask mask = {0};
    for (guint i = 0; i < cpus->len; i++)
        CPU_SET_S(g_array_index(cpus, uint32_t, i), sizeof mask, mask.parts);
    return sched_setaffinity(0, sizeof mask, mask.parts) == 0;
}

static uint32_t read_cpu_number(uint32_t cpu, const char *file, uint32_t fallback)
{
    const int64_t number = weft_proc_number(-1, CPU_FOLDER "/cpu%u/%s", cpu, file);
    return number < 0 ? fallback : (uint32_t)number;
}

WeftCpuTopology weft_cpus_topology(uint32_t cpu)
{
    return (WeftCpuTopology){
        .cpu = cpu,
        .core = read_cpu_number(cpu, "topology/thread_siblings_list", cpu),
        .package = read_cpu_number(cpu, "topology/physical_package_id", 0),
        .capacity = read_cpu_number(cpu, "cpu_capacity", 0),
        .max_khz = read_cpu_number(cpu, "cpufreq/cpuinfo_max_freq", 0),
    };
}

/* On arm64, the kernel gives only the numbers of a core's maker and design. */
static char *name_arm_core(uint64_t implementer, uint64_t part)
{
    enum {
        ARM_LIMITED = 0x41
    };
    static const struct {
        uint64_t part;
        const char *name;
    } cores[] = {
        {0xd03, "Cortex-A53"},  {0xd05, "Cortex-A55"},  {0xd07, "Cortex-A57"},
        {0xd08, "Cortex-A72"},  {0xd0b, "Cortex-A76"},  {0xd0c, "Neoverse N1"},
        {0xd40, "Neoverse V1"}, {0xd49, "Neoverse N2"}, {0xd4f, "Neoverse V2"},
    };
    for (size_t i = 0; implementer == ARM_LIMITED && i < G_N_ELEMENTS(cores); i++) {
        if (cores[i].part == part)
            return g_strconcat("Arm ", cores[i].name, NULL);
    }
    return g_strdup_printf("arm64 implementer 0x%02x part 0x%03x", (unsigned)implementer,
                           (unsigned)part);
}

char *weft_cpus_parse_model(const char *cpuinfo)
{
    g_autoptr(GString) cores = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(cpuinfo, "\n", 0);
    uint64_t implementer = 0;
    for (char **line = lines; *line; line++) {
        char *colon = strchr(*line, ':');
        if (!colon)
            continue;
        if (g_str_has_prefix(*line, "model name"))
            return g_strdup(g_strstrip(colon + 1));
        if (g_str_has_prefix(*line, "CPU implementer"))
            implementer = g_ascii_strtoull(colon + 1, NULL, 16);
        if (!g_str_has_prefix(*line, "CPU part"))
            continue;
        g_autofree char *name = name_arm_core(implementer, g_ascii_strtoull(colon + 1, NULL, 16));
        if (!strstr(cores->str, name))
            g_string_append_printf(cores, "%s%s", cores->len > 0 ? " and " : "", name);
    }
    return cores->len > 0 ? g_strdup(cores->str) : NULL;
}

uint32_t weft_cpus_khz(uint32_t cpu)
{
    return read_cpu_number(cpu, "cpufreq/scaling_cur_freq", 0);
}

GArray *weft_cpus_usage(void)
{
    GArray *usages = g_array_new(FALSE, FALSE, sizeof(WeftCpuUsage));
    const int64_t tick = WEFT_CLOCK_SECOND / sysconf(_SC_CLK_TCK);
    g_autofree char *text = weft_proc_text("/proc/stat");
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 0);
    for (char **line = lines; *line && g_str_has_prefix(*line, "cpu"); line++) {
        const char *number = *line + strlen("cpu");
        g_auto(GStrv) columns = g_strsplit(*line, " ", 0);
        if (!g_ascii_isdigit(*number) || g_strv_length(columns) <= STAT_STEAL)
            continue;
        const uint32_t cpu = (uint32_t)g_ascii_strtoull(number, NULL, 10);
        const WeftCpuUsage usage = {
            .cpu = cpu,
            .interrupt_time = tick * (g_ascii_strtoll(columns[STAT_IRQ], NULL, 10) +
                                      g_ascii_strtoll(columns[STAT_SOFTIRQ], NULL, 10)),
            .stolen_time = tick * g_ascii_strtoll(columns[STAT_STEAL], NULL, 10),
        };
        g_array_append_val(usages, usage);
    }
    return usages;
}
