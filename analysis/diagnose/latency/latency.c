#include "analysis/diagnose/latency/latency.h"

#include "analysis/diagnose/diagnosis.h"
#include "analysis/diagnose/evidence.h"
#include "analysis/model/index/search.h"
#include "analysis/query/locks.h"
#include "analysis/query/sched/usage.h"

/* More would bury the findings about throughput. */
#define MOST_FINDINGS 4

WeftFinding weft_latency_finding(const WeftStudy *study, const WeftStall *stall, WeftRange worst)
{
    const WeftTrace *trace = study->trace;
    const uint32_t stacks[] = {stall->holder_stack, stall->stack, stall->lock_stack};
    WeftFinding finding = {
        .predicted_wall = study->wall,
        .predicted_low = study->wall,
        .predicted_high = study->wall,
        .next_limit.cause = WEFT_CAUSE_UNEXPLAINED,
        .range = worst,
        .threads = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .lock = stall->lock,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(stacks) && !finding.function; i++) {
        finding.stack = stacks[i];
        finding.function = weft_study_culprit(study, stacks[i]);
    }
    finding.via = weft_stack_via_function(&trace->stacks, stall->stack);
    if (stall->lock == WEFT_NONE)
        finding.object = g_strdup(stall->object);
    else if (trace->locks[stall->lock].name)
        finding.object = g_strdup(trace->locks[stall->lock].name);
    else
        finding.object = weft_lock_label(&trace->locks[stall->lock]);
    return finding;
}

/* The time in which a thread had something to do, or slept where it might have had. */
static int64_t find_demand(const WeftScope *scope, uint32_t thread, bool is_paced)
{
    WeftShares shares;
    weft_track_shares(&scope->trace->threads[thread].track, scope->range, &shares);
    const int64_t asleep = shares.reason[WEFT_REASON_TIMER] + shares.reason[WEFT_REASON_SOCKET];
    return weft_shares_busy(&shares) + (is_paced ? 0 : asleep);
}

/* It is, if periodic threads last for most of it, and the others have less to do than those and the
 * ones that they feed, or little in any case. */
static bool is_program_paced(const WeftScope *scope, const GArray *paces)
{
    g_autofree bool *is_paced = g_new0(bool, scope->trace->thread_count);
    int64_t longest = 0;
    for (guint i = 0; i < paces->len; i++) {
        const WeftPace *pace = &g_array_index(paces, WeftPace, i);
        if (pace->kind != WEFT_PACE_REQUESTS)
            longest = MAX(longest, weft_range_length(pace->range));
        is_paced[pace->thread] = pace->kind != WEFT_PACE_REQUESTS ||
                                 (pace->feeder != WEFT_NONE && is_paced[pace->feeder]);
    }
    if (longest < weft_range_length(scope->range) / 2)
        return false;
    int64_t demands[2] = {0, 0};
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const uint32_t thread = scope->threads[i];
        demands[is_paced[thread]] += find_demand(scope, thread, is_paced[thread]);
    }
    return demands[false] < MAX(demands[true], weft_range_length(scope->range) / 4);
}

/* Only a lock or storage can give a busy program's request a finding. */
static bool may_be_held_up(const WeftScope *scope, uint32_t thread)
{
    WeftShares shares;
    weft_track_shares(&scope->trace->threads[thread].track, scope->range, &shares);
    return weft_shares_busy(&shares) >
           shares.state[WEFT_STATE_RUNNING] + weft_shares_runnable(&shares);
}

/* The periodic ones come first. */
static GArray *find_paces(const WeftLatencyCase *found)
{
    const WeftScope *scope = found->study->scope;
    GArray *paces = g_array_new(FALSE, FALSE, sizeof(WeftPace));
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    WeftPace pace;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        if (found->study->is_housekeeping[scope->threads[i]])
            continue;
        if (weft_pace_find_periodic(scope, scope->threads[i], &pace))
            g_array_append_val(paces, pace);
        else
            g_array_append_val(others, scope->threads[i]);
    }
    const bool wants_all = paces->len > 0 || found->is_mostly_idle;
    for (guint i = 0; i < others->len; i++) {
        const uint32_t thread = g_array_index(others, uint32_t, i);
        if ((wants_all || may_be_held_up(scope, thread)) &&
            weft_pace_find_requests(scope, thread, &pace))
            g_array_append_val(paces, pace);
    }
    return paces;
}

/* These say that CPUs are left idle, which is as it should be while a clock sets the pace. */
static bool is_about_idleness(WeftCause cause)
{
    return cause == WEFT_CAUSE_SLEEP || cause == WEFT_CAUSE_SERIAL_SECTION ||
           cause == WEFT_CAUSE_LOAD_IMBALANCE || cause == WEFT_CAUSE_PIPELINE_STALL ||
           cause == WEFT_CAUSE_IO_WAIT || cause == WEFT_CAUSE_OVERSUBSCRIPTION;
}

static int compare_findings(gconstpointer a, gconstpointer b)
{
    const WeftFinding *left = a, *right = b;
    const bool is_left_first = left->cause == WEFT_CAUSE_PRIORITY_INVERSION;
    return is_left_first != (right->cause == WEFT_CAUSE_PRIORITY_INVERSION)
               ? (is_left_first ? -1 : 1)
               : WEFT_COMPARE(right->delay, left->delay);
}

/* Many threads are often delayed by one thing. A finding about throughput that names it is the
 * better one, unless the clock sets the pace. */
static bool is_told(const GArray *findings, const WeftFinding *finding)
{
    for (guint i = 0; i < findings->len; i++) {
        const WeftFinding *other = &g_array_index(findings, WeftFinding, i);
        if (other->cause == finding->cause && other->lock == finding->lock &&
            (finding->lock != WEFT_NONE || other->delay == 0 ||
             g_array_index(other->threads, uint32_t, 0) ==
                 g_array_index(finding->threads, uint32_t, 0)))
            return true;
    }
    return false;
}

static bool is_replaced(const WeftLatencyCase *found, const WeftFinding *finding)
{
    for (guint i = 0; finding->lock != WEFT_NONE && i < found->findings->len; i++) {
        if (g_array_index(found->findings, WeftFinding, i).lock == finding->lock)
            return true;
    }
    return is_about_idleness(finding->cause);
}

static void merge(const WeftLatencyCase *found, GArray *findings)
{
    for (guint i = findings->len; found->is_paced && i-- > 0;) {
        if (is_replaced(found, &g_array_index(findings, WeftFinding, i)))
            g_array_remove_index(findings, i);
    }
    g_array_sort(found->findings, compare_findings);
    guint added = 0;
    guint first = 0;
    for (guint i = 0; i < found->findings->len; i++) {
        WeftFinding *finding = &g_array_index(found->findings, WeftFinding, i);
        if (added == MOST_FINDINGS || is_told(findings, finding)) {
            weft_finding_deinit(finding);
            continue;
        }
        finding->evidence = weft_evidence_of_delay(found->study->trace, finding);
        const bool leads = found->is_paced || finding->cause == WEFT_CAUSE_PRIORITY_INVERSION;
        g_array_insert_vals(findings, leads ? first++ : findings->len, finding, 1);
        added++;
    }
}

void weft_findings_add_latency(const WeftStudy *study, GArray *findings)
{
    g_autoptr(WeftStalls) stalls = weft_stalls_create(study->scope);
    weft_stalls_set_locks(stalls, study->locks->uses);
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(WeftFinding));
    g_autofree bool *is_inverted = g_new0(bool, study->trace->lock_count + 1);
    g_autofree bool *is_outranked = g_new0(bool, study->trace->thread_count + 1);
    WeftLatencyCase found = {
        .study = study,
        .stalls = stalls,
        .findings = own,
        .is_mostly_idle = study->cpu < study->wall / 2,
        .is_inverted = is_inverted,
        .is_outranked = is_outranked,
    };
    g_autoptr(GArray) paces = find_paces(&found);
    found.is_paced = is_program_paced(study->scope, paces);
    weft_find_inversions(&found);
    for (guint i = 0; i < paces->len; i++)
        weft_find_late_cycles(&found, &g_array_index(paces, WeftPace, i));
    merge(&found, findings);
}
