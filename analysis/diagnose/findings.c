#include "analysis/diagnose/findings.h"

#include "analysis/diagnose/cause.h"
#include "analysis/query/critical_path.h"

/* In one trace alone, a cause must take this share of the CPUs' time. Start-up, the last uneven
 * slices and a machine's background work take up to about that in any program. */
#define MIN_SHARE_ALONE 0.12

/* A shorter run is mostly start-up, and has too few samples. */
#define MIN_WALL (INT64_C(20) * 1000 * 1000)

#define MAX_EVIDENCE_THREADS 64

static bool belongs(const WeftStudy *study, const WeftCauseRules *rules, const WeftCharge *charge,
                    uint32_t function)
{
    return charge->cause == rules->cause &&
           (!rules->is_by_function || weft_study_culprit(study, charge->stack) == function);
}

static WeftCase gather(const WeftStudy *study, const WeftCauseRules *rules, uint32_t function)
{
    WeftCase found = {.cause = rules->cause};
    const GArray *charges = study->ledger.charges.rows;
    for (guint i = 0; i < charges->len; i++) {
        const WeftCharge *charge = &g_array_index(charges, WeftCharge, i);
        if (!belongs(study, rules, charge, function))
            continue;
        found.time += charge->time;
        found.cpu_time += charge->is_cpu ? charge->time : 0;
        found.details[charge->detail] += charge->time;
    }
    for (uint32_t i = 1; i < WEFT_DETAIL_COUNT; i++)
        found.detail = found.details[i] > found.details[found.detail] ? i : found.detail;

    WeftTally stacks;
    WeftTally threads;
    WeftTally objects;
    weft_tally_init(&stacks);
    weft_tally_init(&threads);
    weft_tally_init(&objects);
    for (guint i = 0; i < charges->len; i++) {
        const WeftCharge *charge = &g_array_index(charges, WeftCharge, i);
        if (!belongs(study, rules, charge, function))
            continue;
        if (charge->object != WEFT_NONE)
            weft_tally_add(&objects, charge->object, charge->time, 1);
        /* The culprit is that of the evidence which the finding will describe. */
        if (charge->detail != found.detail)
            continue;
        if (weft_study_culprit(study, charge->stack))
            weft_tally_add(&stacks, charge->stack, charge->time, 1);
        if (charge->thread != WEFT_NONE)
            weft_tally_add(&threads, charge->thread, charge->time, 1);
    }
    g_autoptr(GArray) by_stack = weft_tally_finish(&stacks);
    found.stacks = weft_shares_by_culprit(&study->trace->stacks, by_stack);
    found.threads = weft_tally_finish(&threads);
    found.objects = weft_tally_finish(&objects);
    return found;
}

/* Code near contention runs slower than it does alone, and that goes when the contention does. It
 * has no evidence of its own, so it counts only here, and for no more than the cause itself. */
static int64_t find_side_effect(const WeftStudy *study, const WeftCase *found)
{
    const int64_t contended = weft_ledger_contended_time(&study->ledger);
    if (!weft_cause_is_contention(found->cause) || found->cpu_time <= 0 || contended <= 0)
        return 0;
    const double share = MIN((double)found->cpu_time / (double)contended, 1);
    return CLAMP((int64_t)(share * (double)study->stray_growth), 0, found->cpu_time);
}

/* The wall time if the cause's time were spread over all the CPUs as useful work. A cure that
 * leaves the work where it is cannot make the run shorter than what stays on the critical path. */
static int64_t predict(const WeftStudy *study, const WeftCauseRules *rules, const WeftCase *found)
{
    const int64_t side_effect = find_side_effect(study, found);
    const int64_t work = MAX(study->cpu - found->cpu_time - side_effect, 0);
    const int64_t saved = found->time + side_effect + weft_study_recorder_time(study);
    const int64_t spread =
        CLAMP(study->wall - saved / study->cpus, MIN(work / study->cpus, study->wall), study->wall);
    if (rules->spreads_work)
        return spread;
    g_autoptr(WeftCriticalPath) path = weft_critical_path_create(study->scope);
    const double kept = (double)work / (double)MAX(study->cpu, 1);
    const int64_t on_path = (int64_t)((double)path->shares.state[WEFT_STATE_RUNNING] * kept) +
                            weft_shares_blocked(&path->shares);
    return MIN(MAX(spread, on_path), study->wall);
}

static GArray *list_threads(const WeftStudy *study, const WeftCase *found)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const uint32_t culprit = weft_shares_top(found->threads, WEFT_NONE);
    if (culprit != WEFT_NONE)
        g_array_append_val(threads, culprit);
    for (uint32_t i = 0; i < study->scope->thread_count && threads->len < MAX_EVIDENCE_THREADS;
         i++) {
        if (study->is_worker[study->scope->threads[i]] && study->scope->threads[i] != culprit)
            g_array_append_val(threads, study->scope->threads[i]);
    }
    return threads;
}

static WeftFinding conclude(const WeftStudy *study, const WeftCauseRules *rules, uint32_t function,
                            int64_t cost)
{
    const WeftCase found = gather(study, rules, function);
    WeftFinding finding = {
        .cause = rules->cause,
        .cost = cost,
        .predicted_wall = predict(study, rules, &found),
        .stack = weft_shares_top(found.stacks, WEFT_STACK_NONE),
        .range = weft_ledger_worst_stretch(&study->ledger, rules->cause),
        .threads = list_threads(study, &found),
        .lock = WEFT_NONE,
    };
    finding.function = weft_study_culprit(study, finding.stack);
    rules->describe(study, &found, &finding);
    g_array_unref(found.stacks);
    g_array_unref(found.threads);
    g_array_unref(found.objects);
    return finding;
}

/* WeftShare rows: the time of each of a cause's findings, by function or else under 0. */
static GArray *split(const WeftStudy *study, const WeftCauseRules *rules)
{
    WeftTally tally;
    weft_tally_init(&tally);
    const GArray *charges = study->ledger.charges.rows;
    for (guint i = 0; i < charges->len; i++) {
        const WeftCharge *charge = &g_array_index(charges, WeftCharge, i);
        if (charge->cause == rules->cause)
            weft_tally_add(&tally,
                           rules->is_by_function ? weft_study_culprit(study, charge->stack) : 0,
                           charge->time, 1);
    }
    return weft_tally_finish(&tally);
}

static void clear_finding(gpointer data)
{
    WeftFinding *finding = data;
    g_free(finding->object);
    g_free(finding->summary);
    g_free(finding->advice);
    g_array_unref(finding->threads);
}

static int compare_findings(gconstpointer a, gconstpointer b)
{
    const int64_t left = ((const WeftFinding *)a)->cost;
    const int64_t right = ((const WeftFinding *)b)->cost;
    return (left < right) - (left > right);
}

GArray *weft_findings_create(const WeftStudy *study, const int64_t net[WEFT_CAUSE_COUNT],
                             int64_t least)
{
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(WeftFinding));
    g_array_set_clear_func(findings, clear_finding);
    for (const WeftCauseRules *const *rules = weft_cause_rules(); *rules && study->wall >= MIN_WALL;
         rules++) {
        const int64_t gross = study->ledger.totals[(*rules)->cause];
        if (net[(*rules)->cause] < MAX(least, 1) || gross <= 0)
            continue;
        g_autoptr(GArray) parts = split(study, *rules);
        for (guint i = 0; i < parts->len; i++) {
            const WeftShare *part = &g_array_index(parts, WeftShare, i);
            const int64_t cost =
                (int64_t)((double)net[(*rules)->cause] * (double)part->time / (double)gross);
            /* A cause that is spread over many functions is still told of, by its costliest. */
            if (cost < least && i > 0)
                break;
            const WeftFinding finding = conclude(study, *rules, part->index, cost);
            g_array_append_val(findings, finding);
        }
    }
    g_array_sort(findings, compare_findings);
    return findings;
}

GArray *weft_scope_findings(const WeftScope *scope)
{
    g_autoptr(WeftStudy) study = weft_study_create(scope, 0, true);
    return weft_findings_create(study, study->ledger.totals,
                                (int64_t)(MIN_SHARE_ALONE * (double)study->wall * study->cpus));
}
