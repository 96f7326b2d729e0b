#include "tests/unit/system/machine.h"

#include <inttypes.h>

#define IDLE "<idle>-0"

void text_add(GString *text, int time, int cpu, const char *task, char context, const char *format,
              ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_printf(text, "%16s [%03d] d.%c1 10.%06d: ", task, cpu, context, time);
    g_string_append_vprintf(text, format, arguments);
    g_string_append_c(text, '\n');
    va_end(arguments);
}

#define NAME_AND_ID(task) (int)(strrchr(task, '-') - (task)), task, strrchr(task, '-') + 1

void text_switch(GString *text, int time, int cpu, const char *from, char state, const char *to)
{
    text_add(text, time, cpu, from, '.',
             "sched_switch: prev_comm=%.*s prev_pid=%s prev_prio=120 prev_state=%c ==> "
             "next_comm=%.*s next_pid=%s next_prio=120",
             NAME_AND_ID(from), state, NAME_AND_ID(to));
}

void text_wake(GString *text, int time, int cpu, const char *waker, char context, const char *task)
{
    text_add(text, time, cpu, waker, context,
             "sched_waking: comm=%.*s pid=%s prio=120 target_cpu=000", NAME_AND_ID(task));
}

GString *text_of_machine(void)
{
    GString *text = g_string_new("# tracer: nop\n");
    const char *app = "app-71";
    const char *worker = "kworker/0:1-9";
    text_switch(text, 0, 0, IDLE, 'R', app);
    text_switch(text, 0, 1, "other-80", 'S', IDLE);
    text_add(text, 0, 1, IDLE, '.', "cpu_frequency: state=1000000 cpu_id=0");
    text_add(text, 100, 0, app, 's', "softirq_entry: vec=3 [action=NET_RX]");
    text_add(text, 110, 0, app, 'h', "irq_handler_entry: irq=28 name=eth0 rx");
    text_add(text, 120, 0, app, 'h', "irq_handler_exit: irq=28 ret=handled");
    text_add(text, 150, 0, app, 's', "softirq_exit: vec=3 [action=NET_RX]");
    text_add(text, 200, 0, app, '.', "block_rq_insert: 8,16 R 4096 () 2048 + 8 [app]");
    text_add(text, 210, 0, app, '.', "block_rq_issue: 8,16 R 4096 () 2048 + 8 be,0,4 [app]");
    text_switch(text, 220, 0, app, 'D', IDLE);
    text_add(text, 230, 0, IDLE, '.', "cpu_idle: state=2 cpu_id=0");
    text_add(text, 250, 1, IDLE, '.', "cpu_frequency: state=3000000 cpu_id=0");
    text_add(text, 400, 1, IDLE, 'h', "irq_handler_entry: irq=30 name=ahci");
    text_add(text, 405, 1, IDLE, 'h', "block_rq_complete: 8,16 R () 2048 + 8 [0]");
    text_wake(text, 410, 1, IDLE, 'h', app);
    text_add(text, 415, 1, IDLE, 'h', "irq_handler_exit: irq=30 ret=handled");
    text_add(text, 500, 0, IDLE, '.', "cpu_idle: state=4294967295 cpu_id=0");
    text_add(text, 505, 0, IDLE, 'h', "local_timer_entry: vector=236");
    text_add(text, 525, 0, IDLE, 'h', "local_timer_exit: vector=236");
    text_switch(text, 530, 0, IDLE, 'R', worker);
    text_add(text, 540, 0, worker, '.',
             "workqueue_execute_start: work struct 00000000c0ffee00: function flush_to_disk");
    text_switch(text, 600, 0, worker, 'R', app);
    text_switch(text, 650, 1, IDLE, 'R', worker);
    text_add(text, 680, 1, worker, '.', "workqueue_execute_end: work struct 00000000c0ffee00");
    text_switch(text, 690, 1, worker, 'I', IDLE);
    text_add(text, 700, 0, app, '.',
             "amdgpu_cs_ioctl: sched_job=5, timeline=gfx, context=7, seqno=1, ring_name=gfx");
    text_add(text, 720, 1, IDLE, '.',
             "amdgpu_sched_run_job: sched_job=5, timeline=gfx, context=7, seqno=1, ring_name=gfx");
    text_add(text, 900, 1, IDLE, 'h',
             "dma_fence_signaled: driver=amd_sched timeline=gfx context=7 seqno=1");
    text_add(text, 950, 1, IDLE, 'h', "drm_vblank_event: crtc=1, seq=44");
    text_switch(text, 1000, 0, app, 'S', IDLE);
    return text;
}

static int64_t microseconds(int64_t time)
{
    return (time - TEXT_AT(0)) / 1000;
}

static int32_t tid_of(const WeftTrace *trace, uint32_t thread)
{
    return thread == WEFT_NONE ? 0 : trace->threads[thread].tid;
}

static void describe_row(GString *text, const WeftTrace *trace, const WeftSeries *series,
                         uint32_t row)
{
    if (series->points) {
        const WeftCounterPoint *point = &series->points[row];
        g_string_append_printf(text,
                               point->value == WEFT_VALUE_UNKNOWN ? " %" PRId64 " ?\n"
                                                                  : " %" PRId64 " %" PRId64 "\n",
                               microseconds(point->time), point->value);
        return;
    }
    const WeftSeriesSpan *span = &series->spans[row];
    g_string_append_printf(text, " '%s' %" PRId64 " %" PRId64 " %" PRId64 " %d %d%s%s\n",
                           span->name, microseconds(span->queued), microseconds(span->range.from),
                           microseconds(span->range.to), tid_of(trace, span->thread),
                           tid_of(trace, span->waiter), span->flags & WEFT_SPAN_CUT ? " cut" : "",
                           span->flags & WEFT_SPAN_CONTINUED ? " continued" : "");
}

char *describe_series(const WeftTrace *trace, WeftSeriesKind kind)
{
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < trace->series.count; i++) {
        const WeftSeries *series = &trace->series.all[i];
        for (uint32_t row = 0; series->kind == kind && row < series->count; row++) {
            if (series->owner == WEFT_NONE)
                g_string_append(text, series->device);
            else
                g_string_append_printf(text, "%u", series->owner);
            describe_row(text, trace, series, row);
        }
    }
    return g_string_free(text, FALSE);
}
