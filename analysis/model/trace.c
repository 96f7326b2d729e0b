#include "analysis/model/trace.h"

#include "analysis/model/index/search.h"
#include "analysis/model/index/track_columns.h"
#include "analysis/model/parallel.h"
#include "analysis/model/text.h"

#include <string.h>

WeftTrace *weft_trace_create(void)
{
    WeftTrace *trace = g_new0(WeftTrace, 1);
    trace->end = (WeftEndRecord){.exit_status = -1, .user_time = -1, .system_time = -1};
    weft_stacks_init(&trace->stacks);
    weft_zones_init(&trace->zones);
    trace->claims = g_array_new(FALSE, FALSE, sizeof(WeftTidClaim));
    trace->devices = g_ptr_array_new();
    trace->addresses = g_array_new(FALSE, FALSE, sizeof(WeftAddress));
    trace->losses = g_array_new(FALSE, FALSE, sizeof(WeftLossRecord));
    trace->cpu_usage = g_array_new(FALSE, FALSE, sizeof(WeftCpuUsageRecord));
    trace->quotas = g_array_new(FALSE, FALSE, sizeof(WeftQuotaRecord));
    trace->counts = g_array_new(FALSE, FALSE, sizeof(WeftCountRecord));
    trace->info = g_array_new(FALSE, FALSE, sizeof(WeftInfoRecord));
    trace->notes = g_ptr_array_new();
    trace->warnings = g_ptr_array_new();
    trace->damage = g_ptr_array_new();
    trace->strings = g_string_chunk_new(4096);
    return trace;
}

void weft_trace_destroy(WeftTrace *trace)
{
    if (trace->events)
        trace->events->destroy(trace->events);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        weft_track_deinit(&trace->threads[i].track);
        g_free(trace->threads[i].waits);
        g_free(trace->threads[i].objects);
        g_free(trace->threads[i].timers);
        g_free(trace->threads[i].priorities.steps);
        g_free(trace->threads[i].samples);
    }
    for (uint32_t i = 0; i < trace->process_count; i++) {
        g_free(trace->processes[i].threads);
        g_strfreev(trace->processes[i].arguments);
    }
    for (uint32_t i = 0; i < trace->cpu_count; i++)
        weft_cpu_track_deinit(&trace->cpus[i].track);
    g_free(trace->threads);
    g_free(trace->is_target);
    g_free(trace->processes);
    g_free(trace->cpus);
    g_free(trace->locks);
    weft_stacks_deinit(&trace->stacks);
    weft_zones_deinit(&trace->zones);
    weft_series_set_deinit(&trace->series);
    g_array_unref(trace->claims);
    g_ptr_array_unref(trace->devices);
    g_array_unref(trace->addresses);
    g_array_unref(trace->losses);
    g_array_unref(trace->cpu_usage);
    g_array_unref(trace->quotas);
    g_array_unref(trace->counts);
    g_array_unref(trace->info);
    g_ptr_array_unref(trace->notes);
    g_ptr_array_unref(trace->warnings);
    g_ptr_array_unref(trace->damage);
    g_string_chunk_free(trace->strings);
    g_free(trace);
}

const char *weft_trace_intern(WeftTrace *trace, const char *text)
{
    g_autofree char *clean = weft_text_clean(text ? text : "", -1);
    return g_string_chunk_insert_const(trace->strings, clean);
}

typedef struct {
    WeftTrace *trace;
    WeftStride stride;
} Indexing;

static void index_thread(uint32_t index, void *data)
{
    const Indexing *indexing = data;
    weft_track_index(&indexing->trace->threads[index].track, indexing->stride);
}

static void index_cpu(uint32_t index, void *data)
{
    const Indexing *indexing = data;
    weft_cpu_track_index(&indexing->trace->cpus[index].track, indexing->trace->is_target,
                         indexing->stride);
}

void weft_trace_index_threads(WeftTrace *trace, WeftStride stride)
{
    weft_parallel_run(trace->thread_count, trace->counters.switches, index_thread,
                      &(Indexing){trace, stride});
}

void weft_trace_index_cpus(WeftTrace *trace, WeftStride stride)
{
    weft_parallel_run(trace->cpu_count, trace->counters.switches, index_cpu,
                      &(Indexing){trace, stride});
}

const char *weft_trace_info(const WeftTrace *trace, const char *key)
{
    for (guint i = 0; i < trace->info->len; i++) {
        const WeftInfoRecord *info = &g_array_index(trace->info, WeftInfoRecord, i);
        if (strcmp(info->key, key) == 0)
            return info->value;
    }
    return NULL;
}

uint32_t weft_trace_find_thread(const WeftTrace *trace, int32_t kernel_tid, int64_t time)
{
    const WeftTidClaim *claims = (const WeftTidClaim *)trace->claims->data;
    const uint32_t next =
        WEFT_BISECT(i, trace->claims->len,
                    claims[i].kernel_tid != kernel_tid ? claims[i].kernel_tid < kernel_tid
                                                       : claims[i].since <= time);
    if (next > 0 && claims[next - 1].kernel_tid == kernel_tid)
        return claims[next - 1].thread;
    /* A time before the id's first holder was born can only mean that holder. */
    if (next < trace->claims->len && claims[next].kernel_tid == kernel_tid)
        return claims[next].thread;
    return WEFT_NONE;
}

const WeftAddressRecord *weft_trace_find_address(const WeftTrace *trace, uint32_t process,
                                                 uint64_t address)
{
    const WeftAddress *rows = (const WeftAddress *)trace->addresses->data;
    const uint32_t next = WEFT_BISECT(
        i, trace->addresses->len,
        rows[i].process != process ? rows[i].process < process : rows[i].record.address < address);
    const bool is_found = next < trace->addresses->len && rows[next].process == process &&
                          rows[next].record.address == address;
    return is_found ? &rows[next].record : NULL;
}

void weft_trace_add_descendants(const WeftTrace *trace, bool *has_process)
{
    /* A parent may come after its child, and a damaged trace may hold a cycle, so each chain of
     * parents is followed only as far as a process that has been settled. */
    g_autofree bool *is_settled = g_new0(bool, trace->process_count);
    g_autofree uint32_t *chain = g_new(uint32_t, trace->process_count);
    for (uint32_t i = 0; i < trace->process_count; i++) {
        uint32_t length = 0;
        uint32_t process = i;
        while (process != WEFT_NONE && !has_process[process] && !is_settled[process]) {
            is_settled[process] = true;
            chain[length++] = process;
            process = trace->processes[process].parent;
        }
        while (length > 0 && process != WEFT_NONE && has_process[process])
            has_process[chain[--length]] = true;
    }
}

void weft_ranges_append(GArray *ranges, WeftRange range)
{
    WeftRange *last = ranges->len ? &g_array_index(ranges, WeftRange, ranges->len - 1) : NULL;
    if (range.to <= range.from)
        return;
    if (last && range.from <= last->to)
        last->to = MAX(last->to, range.to);
    else
        g_array_append_val(ranges, range);
}
