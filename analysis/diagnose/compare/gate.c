#include "analysis/diagnose/compare/gate.h"

#include "analysis/diagnose/compare/comparison_parts.h"
#include "analysis/query/profile/units.h"
#include "format/error.h"

static void add_result(WeftComparison *comparison, WeftGateStatus status, const char *sentences)
{
    char *before = comparison->gate_message;
    comparison->gate = MAX(comparison->gate, status);
    comparison->gate_message = g_strjoin(before ? " " : "", before ? before : "", sentences, NULL);
    g_free(before);
}

static void check_speedup(WeftComparison *comparison, const WeftComparison *study, double least)
{
    const WeftRunSummary *first = weft_comparison_summary(study, 0);
    const WeftRunSummary *last = weft_comparison_last_summary(study);
    const double quiet = first->quiet_pace.median / last->quiet_pace.median;
    const double best = MAX(last->speedup_high, first->quiet_pace.high / last->quiet_pace.low);
    const WeftGateStatus status = last->speedup >= least ? WEFT_GATE_PASSED
                                  : best >= least        ? WEFT_GATE_IN_DOUBT
                                                         : WEFT_GATE_FAILED;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "The speedup with %u %s%s is %s, and --min-speedup asks for %g.",
                    last->threads, weft_comparison_unit(study), weft_plural(last->threads),
                    weft_format_ratio(last->speedup).text, least);
    if (status == WEFT_GATE_IN_DOUBT && quiet >= least)
        g_string_append_printf(text, " Without other processes and the recorder, it would be %s.",
                               weft_format_ratio(quiet).text);
    else if (status == WEFT_GATE_IN_DOUBT)
        g_string_append_printf(text, " The repeats allow up to %s.", weft_format_ratio(best).text);
    else if (status == WEFT_GATE_FAILED && study->has_account && least * first->cpus > last->cpus)
        g_string_append_printf(text, " That is more than the %u CPU%s here can give.", last->cpus,
                               weft_plural(last->cpus));
    if (status == WEFT_GATE_FAILED && last->cause != WEFT_CAUSE_UNEXPLAINED)
        g_string_append_printf(text, " The main cause is %s.", weft_cause_label(last->cause));
    add_result(comparison, status, text->str);
}

static WeftGateStatus judge_change(const WeftCountChange *change, double most)
{
    if (change->slowdown <= most)
        return WEFT_GATE_PASSED;
    return change->is_clear ? WEFT_GATE_FAILED : WEFT_GATE_IN_DOUBT;
}

static void check_slowdown(WeftComparison *comparison, double most)
{
    const WeftCountChange *worst = &g_array_index(comparison->changes, WeftCountChange, 0);
    for (guint i = 1; i < comparison->changes->len; i++) {
        const WeftCountChange *change = &g_array_index(comparison->changes, WeftCountChange, i);
        const int order = (int)judge_change(change, most) - (int)judge_change(worst, most);
        worst = order > 0 || (order == 0 && change->slowdown > worst->slowdown) ? change : worst;
    }
    const WeftGateStatus status = judge_change(worst, most);
    g_autoptr(GString) text = g_string_new(NULL);
    if (worst->slowdown <= 0)
        g_string_append(text, "Nothing has become slower");
    else
        g_string_append_printf(text, "The same work takes %.1f%% longer with %u %s%s",
                               100 * worst->slowdown, worst->after->threads,
                               weft_comparison_unit(comparison),
                               weft_plural(worst->after->threads));
    g_string_append_printf(text, ", and --max-slowdown allows %g%%.", 100 * most);
    if (status == WEFT_GATE_IN_DOUBT)
        g_string_append(text, " The repeats vary too much to tell that from noise. Record more of "
                              "them with --repeat.");
    add_result(comparison, status, text->str);
}

bool weft_comparison_apply_gate(WeftComparison *comparison, WeftGate gate, GError **error)
{
    const WeftComparison *study = comparison->after ? comparison->after : comparison;
    if (gate.min_speedup <= 0 && gate.max_slowdown < 0)
        return true;
    if (study->is_timed) {
        g_set_error_literal(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                            "The gate cannot be judged, because the command seems to run for a "
                            "fixed time. Run the study with --throughput.");
        return false;
    }
    if (gate.min_speedup > 0)
        check_speedup(comparison, study, gate.min_speedup);
    if (gate.max_slowdown >= 0 && comparison->changes->len == 0)
        weft_comparison_add_change(comparison, weft_comparison_summary(comparison, 0),
                                   weft_comparison_last_summary(comparison));
    if (gate.max_slowdown >= 0)
        check_slowdown(comparison, gate.max_slowdown);
    return true;
}
