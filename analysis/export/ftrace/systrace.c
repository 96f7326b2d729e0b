#include "analysis/export/ftrace/systrace.h"

#include <inttypes.h>
#include <string.h>

/* Bytes. */
#define NAME_SIZE 64

/* Perfetto splits a line at spaces and `=`, so a name keeps only what cannot pass for a field. */
static const char *plain_name(const char *name, char copy[NAME_SIZE])
{
    g_strlcpy(copy, *name ? name : "_", NAME_SIZE);
    const char *valid_end;
    g_utf8_validate(copy, -1, &valid_end);
    copy[valid_end - copy] = '\0';
    return g_strdelimit(copy, " =[]#\"\\", '_');
}

static void put_line(const WeftTrace *trace, const WeftScheduleStep *step, FILE *out)
{
    char name[NAME_SIZE], other_name[NAME_SIZE];
    const WeftScheduleTask task = weft_schedule_task(trace, step->task, step->time);
    const WeftScheduleTask other = weft_schedule_task(trace, step->other, step->time);
    const int64_t time = step->time - trace->range.from;
    fprintf(out, "%s-%d (%d) [%03u] .... %" PRId64 ".%09" PRId64 ": ", plain_name(task.name, name),
            task.tid, task.pid, step->cpu, time / 1000000000, time % 1000000000);
    if (step->kind == WEFT_SCHEDULE_SWITCH)
        fprintf(out,
                "sched_switch: prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%c ==> "
                "next_comm=%s next_pid=%d next_prio=%d\\n",
                name, task.tid, task.priority, step->state, plain_name(other.name, other_name),
                other.tid, other.priority);
    else
        fprintf(out, "sched_waking: comm=%s pid=%d prio=%d target_cpu=%03u\\n",
                plain_name(other.name, other_name), other.tid, other.priority, step->target_cpu);
}

void weft_systrace_write(const WeftExport *request, FILE *out)
{
    g_autoptr(GArray) steps = weft_schedule_create(request);
    fputs("# tracer: nop\\n", out);
    for (guint i = 0; i < steps->len; i++) {
        const WeftScheduleStep *step = &g_array_index(steps, WeftScheduleStep, i);
        if (step->kind != WEFT_SCHEDULE_BIRTH && step->kind != WEFT_SCHEDULE_EARLY_WAKING)
            put_line(request->scope->trace, step, out);
    }
}
