/* Perfetto's own format. All of it is made from the model, so it is the same whatever format the
 * trace came in. */
#include "analysis/export/formats.h"

#include "analysis/export/ftrace/schedule.h"
#include "analysis/export/pftrace/writer.h"
#include "analysis/model/index/search.h"

enum {
    MODE_KERNEL = 1,
    MODE_USER = 2,
    ERROR_NO_UNWIND_INFO = 3,
};

typedef struct {
    int64_t time;
    const WeftThread *thread;
    const WeftSample *sample;
} SampleRef;

static void put_defaults(Writer *writer, bool has_weights)
{
    GByteArray *packet = writer->packet;
    const guint start = weft_pftrace_begin(writer, writer->scope->range.from, PACKET_DEFAULTS);
    const guint sample = weft_proto_open(packet, DEFAULTS_PERF_SAMPLE);
    const guint timebase = weft_proto_open(packet, SAMPLE_DEFAULTS_TIMEBASE);
    weft_proto_put_number(packet, TIMEBASE_COUNTER, COUNTER_CPU_CLOCK);
    weft_proto_put_number(packet, TIMEBASE_PERIOD, (uint64_t)writer->trace->sample_period);
    if (has_weights)
        weft_proto_put_string(packet, TIMEBASE_NAME, WEFT_WEIGHT_TIMEBASE);
    weft_proto_close(packet, timebase);
    weft_proto_close(packet, sample);
    weft_pftrace_end(writer, start);
}

static void put_system(Writer *writer)
{
    const char *kernel = weft_trace_info(writer->trace, "kernel");
    const char *architecture = weft_trace_info(writer->trace, "architecture");
    if (!kernel)
        return;
    GByteArray *packet = writer->packet;
    const guint start = weft_pftrace_begin(writer, -1, PACKET_SYSTEM_INFO);
    const guint names = weft_proto_open(packet, SYSTEM_UTSNAME);
    weft_proto_put_string(packet, UTSNAME_SYSTEM, "Linux");
    weft_proto_put_string(packet, UTSNAME_RELEASE, kernel);
    weft_proto_put_string(packet, UTSNAME_MACHINE, architecture ? architecture : "");
    weft_proto_close(packet, names);
    weft_pftrace_end(writer, start);
}

static void put_process(const Writer *writer, const WeftThread *thread)
{
    const WeftTrace *trace = writer->trace;
    const WeftProcess *process = &trace->processes[thread->process];
    GByteArray *packet = writer->packet;
    const guint start = weft_proto_open(packet, TREE_PROCESS);
    weft_proto_put_number(packet, TREE_PROCESS_PID, (uint64_t)weft_schedule_pid(trace, thread));
    if (process->parent != WEFT_NONE && !writer->request->is_narrowed)
        weft_proto_put_number(packet, TREE_PROCESS_PARENT,
                              (uint64_t)trace->processes[process->parent].pid);
    weft_proto_put_string(packet, TREE_PROCESS_ARGUMENT, process->name);
    if (thread->is_kernel)
        weft_proto_put_number(packet, TREE_PROCESS_IS_KERNEL, 1);
    weft_proto_close(packet, start);
}

static void put_identity(Writer *writer, const WeftThread *thread)
{
    const int64_t since = weft_pftrace_known_since(writer, thread);
    GByteArray *packet = writer->packet;
    const guint start = weft_pftrace_begin(writer, since, PACKET_PROCESS_TREE);
    put_process(writer, thread);
    const guint inner = weft_proto_open(packet, TREE_THREAD);
    weft_proto_put_number(packet, TREE_THREAD_TID, (uint64_t)thread->tid);
    weft_proto_put_string(packet, TREE_THREAD_NAME, thread->name);
    weft_proto_put_number(packet, TREE_THREAD_PID,
                          (uint64_t)weft_schedule_pid(writer->trace, thread));
    weft_proto_close(packet, inner);
    weft_pftrace_end(writer, start);
}

/* A `count` of 0 is left out. */
static void put_sample(Writer *writer, const WeftThread *thread, const WeftSample *sample,
                       uint64_t count)
{
    const WeftStacks *stacks = &writer->trace->stacks;
    GByteArray *packet = writer->packet;
    const guint start = weft_pftrace_begin(writer, sample->time, PACKET_PERF_SAMPLE);
    if (sample->cpu != WEFT_NO_CPU)
        weft_proto_put_number(packet, SAMPLE_CPU, sample->cpu);
    weft_proto_put_number(packet, SAMPLE_PID, (uint64_t)weft_schedule_pid(writer->trace, thread));
    weft_proto_put_number(packet, SAMPLE_TID, (uint64_t)thread->tid);
    weft_proto_put_number(packet, SAMPLE_MODE,
                          weft_stack_in_kernel(stacks, sample->stack) ? MODE_KERNEL : MODE_USER);
    if (count > 0)
        weft_proto_put_number(packet, SAMPLE_TIMEBASE_COUNT, count);
    if (weft_stack_has_frame(sample->stack))
        weft_proto_put_number(packet, SAMPLE_CALLSTACK, weft_pftrace_stack(writer, sample->stack));
    if (stacks->stacks[sample->stack].is_cut)
        weft_proto_put_number(packet, SAMPLE_UNWIND_ERROR, ERROR_NO_UNWIND_INFO);
    weft_pftrace_end(writer, start);
}

static bool is_included(const Writer *writer, uint32_t index)
{
    const WeftScope *scope = writer->scope;
    const WeftThread *thread = &writer->trace->threads[index];
    const WeftSlice samples = weft_thread_samples(thread, scope->range);
    const WeftRange life = weft_thread_life(thread);
    return (!writer->request->is_narrowed || scope->has_thread[index]) &&
           (samples.first < samples.end ||
            (life.from < scope->range.to && life.to >= scope->range.from));
}

/* By time. */
static GArray *list_samples(const Writer *writer)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(SampleRef));
    for (uint32_t index = 0; index < writer->trace->thread_count; index++) {
        if (!is_included(writer, index))
            continue;
        const WeftThread *thread = &writer->trace->threads[index];
        const WeftSlice slice = weft_thread_samples(thread, writer->scope->range);
        for (uint32_t i = slice.first; i < slice.end; i++) {
            const SampleRef ref = {thread->samples[i].time, thread, &thread->samples[i]};
            g_array_append_val(samples, ref);
        }
    }
    g_array_sort(samples, weft_compare_times);
    return samples;
}

static bool has_unusual_weight(const WeftTrace *trace, const GArray *samples)
{
    for (guint i = 0; i < samples->len; i++)
        if (g_array_index(samples, SampleRef, i).sample->weight != trace->sample_period)
            return true;
    return false;
}

/* The format has no weights, but it has the running count of the sampled event on each CPU. A
 * sample that names no CPU counts as the first one's. */
static void put_samples(Writer *writer, const GArray *samples, bool has_weights)
{
    const uint32_t cpu_count = writer->trace->cpu_count;
    g_autofree uint64_t *counts = g_new0(uint64_t, MAX(cpu_count, 1));
    for (guint i = 0; i < samples->len; i++) {
        const SampleRef *ref = &g_array_index(samples, SampleRef, i);
        uint64_t *count = &counts[ref->sample->cpu < cpu_count ? ref->sample->cpu : 0];
        *count += has_weights ? ref->sample->weight : 0;
        put_sample(writer, ref->thread, ref->sample, *count);
    }
}

bool weft_export_pftrace(const WeftExport *request, FILE *out, G_GNUC_UNUSED GError **error)
{
    Writer writer;
    weft_pftrace_init(&writer, request, out);
    g_autoptr(GArray) samples = list_samples(&writer);
    const bool has_weights = has_unusual_weight(writer.trace, samples);
    put_defaults(&writer, has_weights);
    put_system(&writer);
    for (uint32_t i = 0; i < writer.trace->thread_count; i++)
        if (is_included(&writer, i))
            put_identity(&writer, &writer.trace->threads[i]);
    put_samples(&writer, samples, has_weights);
    weft_pftrace_put_schedule(&writer);
    weft_pftrace_put_threads(&writer);
    weft_pftrace_put_series(&writer);
    weft_pftrace_put_locks(&writer);
    weft_pftrace_put_findings(&writer);
    weft_pftrace_put_notes(&writer);
    weft_pftrace_deinit(&writer);
    return true;
}
