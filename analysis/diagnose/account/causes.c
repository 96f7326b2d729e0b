/* The table of causes. */
#include "analysis/diagnose/account/cause.h"

#include "analysis/model/text.h"

/* A cause with more specific evidence comes before one that could claim the same step. The account
 * takes them out of a run in this order too, so one that can make a run look uneven comes before
 * those that judge its shape. */
const WeftCauseRules *const weft_cause_rules[WEFT_RULES_COUNT] = {
    &weft_cause_recorder,         &weft_cause_other_processes, &weft_cause_shared_hardware,
    &weft_cause_slower_cpu,       &weft_cause_cpu_quota,       &weft_cause_affinity,
    &weft_cause_start_up,         &weft_cause_nested_pool,     &weft_cause_thread_churn,
    &weft_cause_thundering_herd,  &weft_cause_lock_contention, &weft_cause_kernel_lock_contention,
    &weft_cause_spinning,         &weft_cause_false_sharing,   &weft_cause_true_sharing,
    &weft_cause_extra_work,       &weft_cause_sleep,           &weft_cause_load_generator,
    &weft_cause_io_wait,          &weft_cause_handover,        &weft_cause_turn_taking,
    &weft_cause_serial_section,   &weft_cause_slow_stage,      &weft_cause_load_imbalance,
    &weft_cause_unexplained_wait,
};

static const struct {
    const char *name;
    const char *label;
} names[WEFT_CAUSE_COUNT] = {
    [WEFT_CAUSE_LOCK_CONTENTION] = {"lock-contention", "lock contention"},
    [WEFT_CAUSE_KERNEL_LOCK_CONTENTION] = {"kernel-lock-contention", "kernel lock contention"},
    [WEFT_CAUSE_SPINNING] = {"spinning", "spinning"},
    [WEFT_CAUSE_FALSE_SHARING] = {"false-sharing", "false sharing"},
    [WEFT_CAUSE_TRUE_SHARING] = {"true-sharing", "true sharing"},
    [WEFT_CAUSE_SERIAL_SECTION] = {"serial-section", "serial section"},
    [WEFT_CAUSE_LOAD_IMBALANCE] = {"load-imbalance", "load imbalance"},
    [WEFT_CAUSE_PIPELINE_STALL] = {"pipeline-stall", "pipeline stall"},
    [WEFT_CAUSE_OVERSUBSCRIPTION] = {"oversubscription", "oversubscription"},
    [WEFT_CAUSE_SLOWER_CPU] = {"slower-cpu", "slower CPUs"},
    [WEFT_CAUSE_SHARED_HARDWARE] = {"shared-hardware", "shared hardware"},
    [WEFT_CAUSE_CPU_QUOTA] = {"cpu-quota", "CPU quota"},
    [WEFT_CAUSE_THREAD_CHURN] = {"thread-churn", "thread churn"},
    [WEFT_CAUSE_IO_WAIT] = {"io-wait", "waiting for I/O"},
    [WEFT_CAUSE_SLEEP] = {"sleep", "sleeping"},
    [WEFT_CAUSE_EXTRA_WORK] = {"extra-work", "extra work"},
    [WEFT_CAUSE_UNEXPLAINED] = {"unexplained", "unexplained"},
    [WEFT_CAUSE_THUNDERING_HERD] = {"thundering-herd", "thundering herd"},
    [WEFT_CAUSE_LOAD_GENERATOR] = {"load-generator", "the load generator"},
    [WEFT_CAUSE_START_UP] = {"start-up", "runtime start-up"},
    [WEFT_CAUSE_PRIORITY_INVERSION] = {"priority-inversion", "priority inversion"},
    [WEFT_CAUSE_SCHEDULING_LATENCY] = {"scheduling-latency", "scheduling latency"},
    [WEFT_CAUSE_RECORDER] = {"recorder", "recording"},
};

uint32_t weft_cause_row(const WeftCauseRules *rules)
{
    uint32_t row = 0;
    while (weft_cause_rules[row] != rules)
        row++;
    return row;
}

const char *weft_cause_name(WeftCause cause)
{
    return names[cause].name;
}

const char *weft_cause_label(WeftCause cause)
{
    return names[cause].label;
}

char *weft_limit_describe(const WeftTrace *trace, const WeftLimit *limit)
{
    GString *text = g_string_new(weft_cause_label(limit->cause));
    if (limit->object)
        g_string_append_printf(text, " (%s)", limit->object);
    if (limit->function)
        g_string_append_printf(text, " in %s",
                               weft_text_short_name(trace->stacks.functions[limit->function].name));
    return g_string_free(text, FALSE);
}
