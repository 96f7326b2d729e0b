#include "analysis/query/affinity.h"

void weft_cpus_add(const WeftTrace *trace, const char *list, bool *has_cpu)
{
    for (const char *next = list && *list ? list : "0-65535"; g_ascii_isdigit(*next);) {
        char *end = NULL;
        const guint64 first = g_ascii_strtoull(next, &end, 10);
        const guint64 last = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : first;
        for (guint64 cpu = first; cpu <= last && cpu < trace->cpu_count; cpu++)
            has_cpu[cpu] |= trace->cpus[cpu].is_online;
        next = end + (*end == ',');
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
