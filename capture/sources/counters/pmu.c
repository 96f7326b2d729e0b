#include "capture/sources/counters/pmu.h"

#include "capture/kernel/cpus.h"
#include "capture/kernel/procfs.h"

/* A PMU of the cores lists its `cpus`, unless it is the only one and is named cpu. Those outside
 * the cores have a `cpumask` instead. Returns how many there are. */
static uint32_t list_core_pmus(const char *folder, uint32_t *types, uint32_t cpu_count)
{
    g_autoptr(GDir) devices = g_dir_open(folder, 0, NULL);
    uint32_t count = 0;
    for (const char *device; devices && (device = g_dir_read_name(devices));) {
        g_autofree char *list = weft_proc_text("%s/%s/cpus", folder, device);
        g_autofree char *type = weft_proc_text("%s/%s/type", folder, device);
        g_autoptr(GArray) cpus = list && type ? weft_cpus_parse(list) : NULL;
        count += cpus || g_str_equal(device, "cpu");
        for (guint i = 0; cpus && i < cpus->len; i++) {
            if (g_array_index(cpus, uint32_t, i) < cpu_count)
                types[g_array_index(cpus, uint32_t, i)] =
                    (uint32_t)g_ascii_strtoull(type, NULL, 10);
        }
    }
    return count;
}

bool weft_pmu_exists(const char *folder)
{
    return list_core_pmus(folder, NULL, 0) > 0;
}

uint32_t *weft_pmu_types(const char *folder, uint32_t cpu_count)
{
    uint32_t *types = g_new0(uint32_t, cpu_count + 1);
    if (list_core_pmus(folder, NULL, 0) > 1)
        list_core_pmus(folder, types, cpu_count);
    return types;
}

uint64_t weft_pmu_scale(uint64_t amount, WeftPmuTimes before, WeftPmuTimes after)
{
    const uint64_t enabled = after.enabled - before.enabled;
    const uint64_t running = after.running - before.running;
    return running > 0 && running < enabled
               ? (uint64_t)((double)amount * (double)enabled / (double)running)
               : amount;
}
