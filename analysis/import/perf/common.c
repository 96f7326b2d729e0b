#include "analysis/import/perf/common.h"

#include "analysis/import/text/scan.h"
#include "analysis/model/index/search.h"
#include "analysis/model/text.h"

#include <math.h>

/* Samples whose counts are within this factor of the usual one tell the rate of the event. Smaller
 * ones come right after a start or a sleep, so their gaps are mostly time off the CPU. */
#define MAX_USUAL_RATIO 2

typedef struct {
    uint64_t events;
    int64_t gap; /* since the thread's last sample; 0 if not known */
} Counted;

void weft_perf_set_switch(WeftSchedEvent *event, bool is_out, bool is_preempted)
{
    event->kind = is_out ? WEFT_SCHED_TASK_OUT : WEFT_SCHED_TASK_IN;
    event->leave = is_preempted ? WEFT_LEAVE_PREEMPTED : WEFT_LEAVE_SLEEPING;
}

void weft_perf_feed(WeftMachine *machine, WeftPerfSwitches switches, const WeftSchedEvent *event)
{
    bool is_record = event->kind == WEFT_SCHED_TASK_IN || event->kind == WEFT_SCHED_TASK_OUT;
    if (is_record ? switches != WEFT_PERF_SWITCH_TRACEPOINT
                  : event->kind != WEFT_SCHED_SWITCH || switches != WEFT_PERF_TASK_SWITCH_RECORDS)
        weft_machine_feed(machine, event);
}

void weft_perf_lose(WeftMachine *machine, WeftPerfSwitches switches, int64_t time, uint32_t cpu,
                    uint64_t count)
{
    WeftRecord loss = {WEFT_RECORD_LOSS, .loss = {time, time, WEFT_LOSS_SAMPLES, cpu, count}};
    if (switches == WEFT_PERF_NO_SWITCHES)
        weft_machine_add(machine, &loss);
    else
        weft_machine_lose(machine, cpu, count);
}

void weft_perf_settle_command(WeftMachine *machine, WeftTargetRecord *command)
{
    if (command->pid > 0)
        weft_machine_add(machine, &(WeftRecord){WEFT_RECORD_TARGET, .target = *command});
    command->pid = 0;
}

void weft_perf_note_name(WeftMachine *machine, WeftTargetRecord *command, int64_t time, int32_t tid,
                         WeftName name)
{
    const bool is_starting = weft_name_is(name, "perf-exec");
    /* In `perf record -a sleep 5`, the command only says how long to record. */
    if (tid == command->pid && (is_starting || weft_name_is(name, "sleep")))
        command->pid = 0;
    if (is_starting || tid == command->pid)
        weft_perf_settle_command(machine, command);
    if (is_starting)
        *command = (WeftTargetRecord){time, tid};
}

void weft_perf_target_all(WeftMachine *machine)
{
    weft_machine_add(machine, &(WeftRecord){WEFT_RECORD_TARGET, .target.pid = WEFT_EVERY_PROCESS});
}

void weft_perf_rename(WeftMachine *machine, int64_t time, int32_t tid, WeftName name)
{
    g_autofree char *text = g_strndup(name.text, name.size);
    weft_machine_add(machine,
                     &(WeftRecord){WEFT_RECORD_THREAD_NAME, .thread_name = {time, tid, text}});
}

WeftName weft_perf_event_without_unit(WeftName event)
{
    /* Any other word before a slash is the event itself, as in cycles/period=1000/. */
    static const char *const units[] = {"cpu/", "cpu_", "armv", "apple_"};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        WeftScan name = weft_scan(event.text, event.size);
        if (!weft_scan_literal(&(WeftScan){name.next, name.end}, units[i]) ||
            !weft_scan_past(&name, "/"))
            continue;
        const char *slash = memchr(name.next, '/', weft_scan_left(&name));
        name.end = slash ? slash : name.end;
        return weft_scan_rest(&name);
    }
    return event;
}

bool weft_perf_event_measures_time(const char *name)
{
    return strstr(name, "-clock") || (strstr(name, "cycles") && !strstr(name, "stall"));
}

void weft_perf_warn_of_event(WeftMachine *machine, const char *name)
{
    g_autofree char *clean = weft_text_clean(name, -1);
    weft_machine_warn(machine,
                      "The samples are of %s, so the profile shows where that event happened and "
                      "not where the time went. For time, record with `perf record -e cpu-clock`.",
                      clean);
}

uint32_t weft_perf_weigh(WeftPerfSampling usual, uint64_t events)
{
    if (events == 0 || usual.events == 0)
        return 0;
    const double weight = round((double)usual.period * (double)events / (double)usual.events);
    return (uint32_t)CLAMP(weight, 1, UINT32_MAX);
}

void weft_period_estimate_init(WeftPeriodEstimate *estimate)
{
    estimate->last_times = g_hash_table_new(NULL, NULL);
    estimate->samples = g_array_new(FALSE, FALSE, sizeof(Counted));
}

void weft_period_estimate_add(WeftPeriodEstimate *estimate, int32_t tid, int64_t time,
                              uint64_t events)
{
    /* Every CPU's idle task has the id 0. */
    if (tid <= 0)
        return;
    gpointer key = GINT_TO_POINTER(tid);
    const int64_t last = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(estimate->last_times, key));
    const Counted sample = {events, last > 0 && time > last ? time - last : 0};
    g_array_append_val(estimate->samples, sample);
    g_hash_table_insert(estimate->last_times, key, GSIZE_TO_POINTER(time));
}

static int compare_events(gconstpointer left, gconstpointer right)
{
    return WEFT_COMPARE(((const Counted *)left)->events, ((const Counted *)right)->events);
}

static int compare_periods(gconstpointer left, gconstpointer right)
{
    return WEFT_COMPARE(*(const double *)left, *(const double *)right);
}

/* Half of all the events are in samples no larger than this. */
static uint64_t find_usual_events(GArray *samples)
{
    g_array_sort(samples, compare_events);
    double left = 0;
    for (guint i = 0; i < samples->len; i++)
        left += (double)g_array_index(samples, Counted, i).events / 2;
    uint64_t events = 0;
    for (guint i = 0; i < samples->len && left > 0; i++) {
        events = g_array_index(samples, Counted, i).events;
        left -= (double)events;
    }
    return events;
}

WeftPerfSampling weft_period_estimate_finish(WeftPeriodEstimate *estimate)
{
    g_autoptr(GArray) samples = estimate->samples;
    g_hash_table_unref(estimate->last_times);
    WeftPerfSampling usual = {WEFT_PERF_DEFAULT_PERIOD, find_usual_events(samples)};
    g_autoptr(GArray) periods = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < samples->len; i++) {
        const Counted *sample = &g_array_index(samples, Counted, i);
        const double ratio = sample->events ? (double)usual.events / (double)sample->events : 1;
        const double period = (double)sample->gap * ratio;
        if (sample->gap > 0 && ratio <= MAX_USUAL_RATIO && ratio * MAX_USUAL_RATIO >= 1)
            g_array_append_val(periods, period);
    }
    g_array_sort(periods, compare_periods);
    if (periods->len > 0) {
        const double median = round(g_array_index(periods, double, periods->len / 2));
        usual.period = (int64_t)CLAMP(median, 1, WEFT_PERF_MAX_PERIOD);
    }
    return usual;
}
