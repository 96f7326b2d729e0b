#include "analysis/query/system/delay.h"

#include "analysis/model/index/row_set.h"
#include "analysis/model/index/search.h"
#include "analysis/query/system/cpu_walk.h"

static void add_part(WeftRowSet *parts, WeftDelayPart key, WeftRange range)
{
    if (weft_range_length(range) > 0)
        ((WeftDelayPart *)weft_row_set_get(parts, &key))->time += weft_range_length(range);
}

static void add_piece(const WeftCpuPiece *piece, void *parts)
{
    WeftDelayPart key = {WEFT_DELAY_UNKNOWN, WEFT_NONE, NULL, 0};
    const bool is_idle = piece->thread == WEFT_CPU_IDLE;
    if (weft_cpu_piece_is_interrupt(piece))
        key.kind = piece->kind == WEFT_SERIES_IRQ ? WEFT_DELAY_IRQ : WEFT_DELAY_SOFTIRQ;
    else if (is_idle)
        key.kind = WEFT_DELAY_IDLE;
    else if (piece->thread != WEFT_CPU_UNKNOWN)
        key = (WeftDelayPart){WEFT_DELAY_THREAD, piece->thread, NULL, 0};
    /* An idle state that has lost its end says nothing of a thread. */
    if (piece->span && *piece->span->name && key.kind != WEFT_DELAY_UNKNOWN &&
        (piece->kind == WEFT_SERIES_IDLE) == (key.kind == WEFT_DELAY_IDLE))
        key.name = piece->span->name;
    add_part(parts, key, piece->range);
}

static int compare_parts(gconstpointer a, gconstpointer b)
{
    return WEFT_COMPARE(((const WeftDelayPart *)b)->time, ((const WeftDelayPart *)a)->time);
}

static GArray *finish(WeftRowSet *parts)
{
    GArray *rows = weft_row_set_steal(parts);
    g_array_sort(rows, compare_parts);
    return rows;
}

GArray *weft_delay_split(const WeftTrace *trace, uint32_t thread, WeftRange range)
{
    WeftRowSet parts;
    weft_row_set_init(&parts, sizeof(WeftDelayPart), offsetof(WeftDelayPart, time));
    const WeftTrack *track = &trace->threads[thread].track;
    const WeftSlice slice = weft_track_slice(track, range);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftRange queued = weft_range_intersect(weft_track_interval(track, i), range);
        if (!weft_state_is_runnable(track->state[i]))
            continue;
        if (track->reason[i] == WEFT_REASON_THROTTLED)
            add_part(&parts, (WeftDelayPart){WEFT_DELAY_THROTTLED, WEFT_NONE, NULL, 0}, queued);
        else if (track->detail[i] < trace->cpu_count)
            weft_cpu_walk(trace, track->detail[i], queued, add_piece, &parts);
        else
            add_part(&parts, (WeftDelayPart){WEFT_DELAY_UNKNOWN, WEFT_NONE, NULL, 0}, queued);
    }
    return finish(&parts);
}

GArray *weft_delay_split_cpu(const WeftTrace *trace, uint32_t cpu, WeftRange range)
{
    WeftRowSet parts;
    weft_row_set_init(&parts, sizeof(WeftDelayPart), offsetof(WeftDelayPart, time));
    weft_cpu_walk(trace, cpu, range, add_piece, &parts);
    return finish(&parts);
}

const char *weft_delay_kind_name(WeftDelayKind kind)
{
    static const char *const names[] = {
        [WEFT_DELAY_THREAD] = "thread",       [WEFT_DELAY_IRQ] = "irq",
        [WEFT_DELAY_SOFTIRQ] = "softirq",     [WEFT_DELAY_IDLE] = "idle",
        [WEFT_DELAY_THROTTLED] = "throttled", [WEFT_DELAY_UNKNOWN] = "unknown",
    };
    return names[kind];
}

char *weft_delay_part_describe(const WeftTrace *trace, const WeftDelayPart *part)
{
    const char *name = part->name;
    switch (part->kind) {
    case WEFT_DELAY_THREAD: {
        const WeftThread *thread = &trace->threads[part->thread];
        return g_strdup_printf("%s %d%s%s", thread->name, thread->tid, name ? " in " : "",
                               name ? name : "");
    }
    case WEFT_DELAY_IRQ:
        return name ? g_strdup_printf("the %s interrupt", name) : g_strdup("an interrupt");
    case WEFT_DELAY_SOFTIRQ:
        return name ? g_strdup_printf("the %s softirq", name) : g_strdup("a softirq");
    case WEFT_DELAY_IDLE:
        return name ? g_strdup_printf("leaving idle (%s)", name) : g_strdup("leaving idle");
    case WEFT_DELAY_THROTTLED:
        return g_strdup("a cgroup quota");
    default:
        return g_strdup("unknown");
    }
}
