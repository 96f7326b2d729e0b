#include "analysis/import/perf/common.h"

#include "analysis/import/text/scan.h"
#include "analysis/model/text.h"

/* The median of this many gaps is well within a percent of the period. */
#define ENOUGH_GAPS 4096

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

void weft_perf_note_command(WeftMachine *machine, int64_t time, int32_t pid, WeftName name)
{
    if (weft_name_is(name, "perf-exec"))
        weft_machine_add(machine, &(WeftRecord){WEFT_RECORD_TARGET, .target = {time, pid}});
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

void weft_period_estimate_init(WeftPeriodEstimate *estimate)
{
    estimate->last_times = g_hash_table_new(NULL, NULL);
    estimate->gaps = g_array_new(FALSE, FALSE, sizeof(int64_t));
}

bool weft_period_estimate_add(WeftPeriodEstimate *estimate, int32_t tid, int64_t time)
{
    /* Every CPU's idle task has the id 0. */
    if (tid <= 0 || estimate->gaps->len >= ENOUGH_GAPS)
        return tid <= 0;
    gpointer key = GINT_TO_POINTER(tid);
    int64_t last = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(estimate->last_times, key));
    int64_t gap = time - last;
    if (last > 0 && gap > 0)
        g_array_append_val(estimate->gaps, gap);
    g_hash_table_insert(estimate->last_times, key, GSIZE_TO_POINTER(time));
    return true;
}

static int compare_gaps(gconstpointer left, gconstpointer right)
{
    const int64_t *a = left;
    const int64_t *b = right;
    return (*a > *b) - (*a < *b);
}

int64_t weft_period_estimate_finish(WeftPeriodEstimate *estimate)
{
    g_autoptr(GArray) gaps = estimate->gaps;
    g_hash_table_unref(estimate->last_times);
    g_array_sort(gaps, compare_gaps);
    return gaps->len ? g_array_index(gaps, int64_t, gaps->len / 2) : WEFT_PERF_DEFAULT_PERIOD;
}
