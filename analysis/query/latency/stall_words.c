/* Stalls in plain words. */
#include "analysis/query/latency/stalls.h"

#include "analysis/query/locks.h"
#include "analysis/query/profile/units.h"

/* A sentence has room for this many parts, each with at least one part in ten of the whole. */
#define MOST_PARTS 3
#define SMALLEST_PART 10

char *weft_stall_name_thread(const WeftTrace *trace, uint32_t index, int64_t time)
{
    const WeftThread *thread = &trace->threads[index];
    const WeftPriorityText words =
        weft_priority_describe(weft_priorities_at(&thread->priorities, time));
    return g_strdup_printf("%s (thread %d%s%s)", thread->name, thread->tid, *words.text ? ", " : "",
                           words.text);
}

static void append_occupant(GString *text, const WeftTrace *trace, const WeftStall *stall)
{
    const bool is_thread = stall->cpu.kind == WEFT_DELAY_THREAD;
    g_autofree char *name =
        is_thread ? weft_stall_name_thread(trace, stall->cpu.thread, stall->longest.to - 1)
                  : weft_delay_part_describe(trace, &stall->cpu);
    g_string_append(text, name);
    if (is_thread && stall->cpu.name)
        g_string_append_printf(text, " in %s", stall->cpu.name);
}

static void append_cpu(GString *text, const WeftTrace *trace, const WeftStall *stall)
{
    if (stall->cpu.kind == WEFT_DELAY_IDLE) {
        g_string_append(text, "waiting for an idle CPU to wake");
    } else if (stall->cpu.kind == WEFT_DELAY_UNKNOWN) {
        g_string_append(text, "waiting for a CPU");
    } else {
        g_string_append(text,
                        stall->cpu.kind == WEFT_DELAY_THROTTLED ? "held back by " : "behind ");
        append_occupant(text, trace, stall);
    }
}

static void append_late_timer(GString *text, const WeftTrace *trace, const WeftStall *stall)
{
    g_string_append(text, "waiting for the timer's interrupt");
    if (stall->cpu.kind == WEFT_DELAY_IDLE) {
        g_string_append(text, " to reach an idle CPU");
    } else if (stall->cpu.kind != WEFT_DELAY_UNKNOWN) {
        g_string_append(text, " to get through to a CPU that ran ");
        append_occupant(text, trace, stall);
    }
}

static void append_wait(GString *text, const WeftTrace *trace, const WeftStall *stall)
{
    const char *call = weft_stack_via_name(&trace->stacks, stall->stack);
    g_string_append(text, "blocked");
    if (call)
        g_string_append_printf(text, " in %s", call);
    if (stall->object)
        g_string_append_printf(text, " on %s", stall->object);
    else
        g_string_append_printf(text, " (%s)", weft_reason_label(stall->reason));
}

/* A phrase that can follow a length of time: "behind cc1 (thread 812, nice 0)". */
static char *describe(const WeftTrace *trace, const WeftStall *stall)
{
    GString *text = g_string_new(NULL);
    if (stall->lock != WEFT_NONE) {
        g_autofree char *label = weft_lock_label(&trace->locks[stall->lock]);
        g_string_append_printf(text, "waiting for %s", label);
        if (stall->kind == WEFT_STALL_HANDOVER)
            return g_string_free(text, FALSE);
        g_autofree char *holder =
            weft_stall_name_thread(trace, stall->holder, stall->longest.to - 1);
        g_string_append_printf(text, " while its holder %s was ", holder);
    }
    if (stall->kind == WEFT_STALL_SLACK)
        g_string_append(text, "in the timer's slack");
    else if (stall->kind == WEFT_STALL_RETURN)
        g_string_append(text, "returning from the kernel");
    else if (stall->kind == WEFT_STALL_LATE_TIMER)
        append_late_timer(text, trace, stall);
    else if (stall->kind == WEFT_STALL_CPU)
        append_cpu(text, trace, stall);
    else if (stall->kind == WEFT_STALL_WAIT)
        append_wait(text, trace, stall);
    else
        g_string_append(text, "running");
    return g_string_free(text, FALSE);
}

char *weft_stalls_describe(const WeftTrace *trace, const GArray *stalls)
{
    const WeftStall *rows = (const WeftStall *)stalls->data;
    int64_t total = 0;
    for (guint i = 0; i < stalls->len; i++)
        total += rows[i].time;
    guint count = MIN(stalls->len, MOST_PARTS);
    while (count > 1 && rows[count - 1].time < total / SMALLEST_PART)
        count--;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        g_autofree char *words = describe(trace, &rows[i]);
        g_string_append_printf(text, "%s%s %s",
                               i == 0          ? ""
                               : i + 1 < count ? ", "
                                               : ", and ",
                               weft_format_duration(rows[i].time).text, words);
    }
    return g_string_free(text, FALSE);
}

const char *weft_stall_kind_name(WeftStallKind kind)
{
    static const char *const names[] = {
        [WEFT_STALL_SLACK] = "slack",       [WEFT_STALL_LATE_TIMER] = "late-timer",
        [WEFT_STALL_CPU] = "cpu",           [WEFT_STALL_WAIT] = "blocked",
        [WEFT_STALL_RETURN] = "return",     [WEFT_STALL_WORK] = "running",
        [WEFT_STALL_HANDOVER] = "handover",
    };
    return names[kind];
}
