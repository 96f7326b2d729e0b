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

/* Affinity is read now and then, so a thread may have run outside the last one seen. A launcher
 * such as taskset does too, but only for a moment. */
#define MIN_USED_SHARE 0.05

bool *weft_scope_cpus(const WeftScope *scope, uint32_t *count)
{
    const WeftTrace *trace = scope->trace;
    bool *has_cpu = g_new0(bool, trace->cpu_count + 1);
    const char *last = "";
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const char *list = trace->threads[scope->threads[i]].cpus;
        if (list != last)
            weft_cpus_add(trace, list, has_cpu);
        last = list;
    }
    *count = 0;
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
        const WeftCpuTrack *track = &trace->cpus[cpu].track;
        const WeftSlice slice = weft_cpu_track_slice(track, scope->range);
        int64_t used = 0;
        for (uint32_t i = slice.first; !has_cpu[cpu] && i < slice.end; i++) {
            if (track->thread[i] < WEFT_CPU_IDLE && scope->has_thread[track->thread[i]])
                used += track->start[i + 1] - track->start[i];
        }
        has_cpu[cpu] |= (double)used > MIN_USED_SHARE * (double)weft_range_length(scope->range);
        *count += has_cpu[cpu];
    }
    return has_cpu;
}
