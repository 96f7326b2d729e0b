#include "analysis/query/sched/affinity.h"

#include "format/proc/cpu_list.h"

void weft_cpus_add(const WeftTrace *trace, const char *list, bool *has_cpu)
{
    const char *next = list && *list ? list : "0-65535";
    for (uint64_t first, last; weft_cpu_list_next(&next, &first, &last);) {
        for (guint64 cpu = first; cpu <= last && cpu < trace->cpu_count; cpu++)
            has_cpu[cpu] |= trace->cpus[cpu].is_online;
    }
}

uint32_t weft_cpus_count(const WeftTrace *trace, const char *list)
{
    g_autofree bool *has_cpu = g_new0(bool, trace->cpu_count + 1);
    weft_cpus_add(trace, list, has_cpu);
    uint32_t count = 0;
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        count += has_cpu[cpu];
    return count;
}
