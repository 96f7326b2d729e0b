/* A .weft file from any loaded trace. Only the modules, frames and stacks that it uses go in.
 *
 * Like a recording, it has first what describes the whole, and then steps of time that each end
 * with a progress record. A copy that is cut short therefore opens as far as its last whole step.
 */
#include "analysis/export/formats.h"

#include "analysis/export/weft/weft_copy.h"
#include "analysis/query/profile/counts.h"

/* Events, intervals, samples and zones in an average step: about a chunk of them. */
#define STEP_SIZE 8192
/* A step visits every thread and ends a chunk for every CPU, so it grows with their numbers. */
#define STEP_SIZE_PER_THREAD 16
#define STEP_SIZE_PER_CPU 1024

uint32_t weft_copy_module(WeftCopy *copy, uint32_t module)
{
    uint32_t *id = &copy->modules.ids[module];
    if (module != 0 && *id == 0) {
        const WeftModule *row = &copy->trace->stacks.modules[module];
        *id = ++copy->modules.last;
        WEFT_COPY_ADD(copy, MODULE,
                      .module = {*id, weft_scrub_module_flags(copy->scrub, row),
                                 copy->request->scrub ? row->name : row->path, row->build_id});
    }
    return *id;
}

static uint32_t copy_frame(WeftCopy *copy, uint32_t frame)
{
    uint32_t *id = &copy->frames.ids[frame];
    if (frame == 0 || *id != 0)
        return *id;
    const WeftFrame *row = &copy->trace->stacks.frames[frame];
    const WeftFunction *function = &copy->trace->stacks.functions[row->function];
    const WeftFrameRecord record = {
        .id = *id = ++copy->frames.last,
        .module = weft_copy_module(copy, function->module),
        .offset = row->offset,
        .flags = row->flags,
        .function = function->has_symbol ? weft_scrub_text(copy->scrub, function->name) : NULL,
        .function_offset = row->function_offset,
        .file = weft_scrub_path(copy->scrub, row->file),
        .line = row->line,
    };
    WEFT_COPY_ADD(copy, FRAME, .frame = record);
    return *id;
}

uint32_t weft_copy_stack(WeftCopy *copy, uint32_t stack)
{
    const WeftStack *rows = copy->trace->stacks.stacks;
    uint32_t *ids = copy->stacks.ids;
    if (!weft_stack_has_frame(stack) || ids[stack] != 0)
        return ids[stack];
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t rest = stack; weft_stack_has_frame(rest) && ids[rest] == 0;
         rest = rows[rest].caller)
        g_array_append_val(missing, rest);
    for (guint i = missing->len; i-- > 0;) {
        const uint32_t next = g_array_index(missing, uint32_t, i);
        const uint32_t frame = copy_frame(copy, rows[next].frame);
        ids[next] = ++copy->stacks.last;
        WEFT_COPY_ADD(copy, STACK, .stack = {ids[next], ids[rows[next].caller], frame});
    }
    return ids[stack];
}

static void write_session(WeftCopy *copy)
{
    const WeftTrace *trace = copy->trace;
    const uint32_t long_size = weft_event_copy_long_size(trace);
    g_autofree char *page_header = weft_page_header_text(WEFT_COPY_PAGE_SIZE, long_size);
    WeftSessionRecord session = {
        .start = copy->range.from,
        .cpu_count = trace->cpu_count,
        .sample_period = trace->sample_period,
        .flags = trace->flags | (copy->request->scrub ? WEFT_SESSION_SCRUBBED : 0),
        .page_size = trace->events ? WEFT_COPY_PAGE_SIZE : 0,
        .long_size = long_size,
        .page_header = trace->events ? page_header : NULL,
    };
    if (copy->request->scrub || copy->request->is_narrowed)
        session.flags &= ~(uint32_t)WEFT_SESSION_WHOLE_MACHINE;
    WEFT_COPY_ADD(copy, SESSION, .session = session);

    for (guint i = 0; i < trace->info->len; i++) {
        const WeftInfoRecord *info = &g_array_index(trace->info, WeftInfoRecord, i);
        if (weft_scrub_keeps_info(copy->scrub, info->key))
            WEFT_COPY_ADD(copy, INFO, .info = *info);
    }
    /* A file's first affinity is the one that its target began with. */
    if (trace->start_cpus)
        WEFT_COPY_ADD(copy, AFFINITY, .affinity = {copy->range.from, 0, trace->start_cpus});
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        if (trace->cpus[cpu].has_topology)
            WEFT_COPY_ADD(copy, CPU, .cpu = trace->cpus[cpu].topology);
    for (guint i = 0; i < trace->notes->len; i++)
        WEFT_COPY_ADD(copy, WARNING,
                      .warning = {weft_scrub_text(copy->scrub, trace->notes->pdata[i])});
    if (copy->request->is_narrowed)
        WEFT_COPY_ADD(copy, WARNING,
                      .warning = {"This copy has samples and stacks only for the threads that were "
                                  "chosen when it was exported."});
}

static void write_formats(WeftCopy *copy)
{
    for (guint i = 0; i < copy->events->formats->len; i++) {
        const WeftCopiedFormat *format = &g_array_index(copy->events->formats, WeftCopiedFormat, i);
        WEFT_COPY_ADD(copy, EVENT_FORMAT, .event_format = {format->system, format->text});
    }
}

static void write_losses(WeftCopy *copy)
{
    for (guint i = 0; i < copy->trace->losses->len; i++) {
        WeftLossRecord loss = g_array_index(copy->trace->losses, WeftLossRecord, i);
        if (copy->events->is_loss_copied[i] || loss.end < copy->range.from ||
            loss.time > copy->range.to)
            continue;
        loss.time = MAX(loss.time, copy->range.from);
        loss.end = MIN(loss.end, copy->range.to);
        WEFT_COPY_ADD(copy, LOSS, .loss = loss);
    }
}

/* These are totals whose differences count, so those outside the range are needed too. */
static void write_readings(WeftCopy *copy)
{
    const WeftTrace *trace = copy->trace;
    for (guint i = 0; i < trace->cpu_usage->len; i++)
        WEFT_COPY_ADD(copy, CPU_USAGE,
                      .cpu_usage = g_array_index(trace->cpu_usage, WeftCpuUsageRecord, i));
    for (guint i = 0; i < trace->quotas->len; i++) {
        WeftQuotaRecord quota = g_array_index(trace->quotas, WeftQuotaRecord, i);
        if (copy->request->scrub)
            quota.cgroup = NULL;
        WEFT_COPY_ADD(copy, QUOTA, .quota = quota);
    }
}

static void write_counts(WeftCopy *copy)
{
    for (guint i = 0; i < copy->trace->counts->len; i++) {
        WeftCountRecord count = g_array_index(copy->trace->counts, WeftCountRecord, i);
        if (!weft_scope_has_count(copy->request->scope, &count))
            continue;
        count.stack = weft_copy_stack(copy, count.stack);
        WEFT_COPY_ADD(copy, COUNT, .count = count);
    }
}

static int64_t choose_step_length(const WeftCopy *copy)
{
    const WeftTrace *trace = copy->trace;
    const WeftEvents *events = trace->events;
    const uint64_t first = events ? events->find(events, copy->range.from) : 0;
    uint64_t rows = events ? MAX(events->find(events, copy->range.to), first) - first : 0;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftSlice intervals = weft_track_slice(&trace->threads[i].track, copy->range);
        const WeftSlice samples = weft_thread_samples(&trace->threads[i], copy->range);
        rows += (uint64_t)(intervals.end - intervals.first) + (samples.end - samples.first);
    }
    for (guint i = 0; i < trace->zones.rows->len; i++) {
        const WeftSlice zones = weft_zone_row_slice(weft_zones_row(&trace->zones, i), copy->range);
        rows += zones.end - zones.first;
    }
    const uint64_t size = STEP_SIZE + (uint64_t)trace->thread_count * STEP_SIZE_PER_THREAD +
                          (uint64_t)trace->cpu_count * STEP_SIZE_PER_CPU;
    return weft_range_length(copy->range) / (int64_t)(rows / size + 1) + 1;
}

int64_t weft_copy_step_end(const WeftCopy *copy, int64_t time)
{
    const int64_t offset = CLAMP(time, copy->range.from, copy->range.to) - copy->range.from;
    const int64_t end = (offset / copy->step_length + 1) * copy->step_length;
    return end < weft_range_length(copy->range) ? copy->range.from + end : INT64_MAX;
}

static void write_steps(WeftCopy *copy)
{
    for (int64_t from = INT64_MIN; from < INT64_MAX; from = copy->step.to) {
        copy->step = (WeftRange){from, weft_copy_step_end(copy, from)};
        weft_writer_flush(copy->writer, NULL);
        weft_copy_pages(copy);
        weft_copy_threads(copy);
        weft_copy_zones(copy);
        weft_copy_series(copy);
        if (copy->step.to < INT64_MAX)
            WEFT_COPY_ADD(copy, PROGRESS, .progress = {copy->step.to - 1});
    }
}

static WeftTidClaim *list_execs(const WeftTrace *trace)
{
    WeftTidClaim *execs = g_new0(WeftTidClaim, trace->thread_count);
    for (guint i = 0; i < trace->claims->len; i++) {
        const WeftTidClaim *claim = &g_array_index(trace->claims, WeftTidClaim, i);
        if (claim->kernel_tid == trace->threads[claim->thread].kernel_tid)
            execs[claim->thread].since = claim->since;
        else
            execs[claim->thread].kernel_tid = claim->kernel_tid;
    }
    return execs;
}

static void write_end(WeftCopy *copy)
{
    const bool is_whole = weft_range_length(copy->range) == weft_range_length(copy->trace->range);
    WeftEndRecord end = is_whole ? copy->trace->end : (WeftEndRecord){0, -1, -1, -1};
    end.time = copy->range.to;
    WEFT_COPY_ADD(copy, END, .end = end);
}

bool weft_export_weft(const WeftExport *request, FILE *out, GError **error)
{
    const WeftTrace *trace = request->scope->trace;
    g_autoptr(WeftWriter) writer = weft_writer_create(fileno(out), "the copy");
    g_auto(WeftScrub) scrub;
    weft_scrub_init(&scrub, request);
    g_autofree uint32_t *modules = g_new0(uint32_t, trace->stacks.module_count);
    g_autofree uint32_t *frames = g_new0(uint32_t, trace->stacks.frame_count);
    g_autofree uint32_t *stacks = g_new0(uint32_t, trace->stacks.stack_count);
    g_autofree uint32_t *locks = g_new0(uint32_t, trace->lock_count);
    stacks[WEFT_STACK_CUT] = WEFT_STACK_CUT;
    g_autofree WeftTidClaim *execs = list_execs(trace);
    g_auto(WeftEventCopy) events;
    WeftCopy copy = {
        .request = request,
        .trace = trace,
        .range = request->scope->range,
        .writer = writer,
        .scrub = &scrub,
        .events = &events,
        .modules = {modules, 0},
        .frames = {frames, 0},
        .stacks = {stacks, WEFT_STACK_CUT},
        .locks = {locks, 0},
        .execs = execs,
    };

    copy.step_length = choose_step_length(&copy);
    weft_copy_pack_pages(&copy);
    write_session(&copy);
    write_formats(&copy);
    weft_copy_identities(&copy);
    write_losses(&copy);
    write_readings(&copy);
    write_counts(&copy);
    write_steps(&copy);
    write_end(&copy);
    return weft_writer_flush(writer, error);
}
