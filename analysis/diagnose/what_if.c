#include "analysis/diagnose/changes.h"

#include "analysis/diagnose/account/trial.h"
#include "analysis/model/index/search.h"
#include "analysis/model/text.h"
#include "analysis/query/profile/units.h"
#include "analysis/replay/timeline.h"
#include "format/error.h"

/* Each function that is tried costs a replay. */
#define MOST_OPPORTUNITIES 20

/* WeftShare rows by stack: the CPU time of the work, with the time of the CPUs that wait for it. */
static GArray *weigh_work(const WeftAccount *account)
{
    const WeftStudy *study = account->ledger->study;
    WeftTally tally;
    weft_tally_init(&tally);
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        const double time =
            (double)step->duration * (account->variant.kept ? account->variant.kept[i] : 1);
        if (step->kind == WEFT_STEP_WORK && weft_study_culprit(study, weft_step_stack(step)))
            weft_tally_add(&tally, step->sample->stack,
                           (int64_t)(time + MAX(account->timings[i].idle, 0)), 1);
    }
    return weft_tally_finish(&tally);
}

static int compare_opportunities(gconstpointer a, gconstpointer b)
{
    const WeftOpportunity *left = a;
    const WeftOpportunity *right = b;
    return left->saving != right->saving ? WEFT_COMPARE(right->saving, left->saving)
                                         : WEFT_COMPARE(right->cpu, left->cpu);
}

static GArray *list_opportunities(const WeftLedger *ledger, WeftVariant variant, const GArray *work)
{
    const WeftStudy *study = ledger->study;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(WeftOpportunity));
    g_autoptr(GArray) functions = weft_shares_by_culprit(&study->trace->stacks, work);
    g_autofree bool *is_function = g_new0(bool, study->trace->stacks.function_count);
    const int64_t before = weft_variant_wall(ledger, variant);
    for (guint i = 0; i < MIN(functions->len, MOST_OPPORTUNITIES); i++) {
        WeftOpportunity row = {
            .function = weft_study_culprit(study, g_array_index(functions, WeftShare, i).index)};
        g_autofree float *kept =
            g_memdup2(variant.kept, (study->graph->step_count + 1) * sizeof *kept);
        is_function[row.function] = true;
        row.cpu = weft_speed_up(study, is_function, 2, kept);
        is_function[row.function] = false;
        /* A function that only calls others would top the table, and say nothing. */
        if (row.cpu <= 0 || (double)g_array_index(functions, WeftShare, i).time <
                                2 * WEFT_NOTICEABLE * (double)row.cpu)
            continue;
        const int64_t after = weft_variant_wall(ledger, (WeftVariant){kept, variant.cpus});
        row.saving = MAX(before - after, 0);
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_opportunities);
    return rows;
}

static void find_limit(WeftWhatIf *what_if, const WeftAccount *account, const GArray *work)
{
    const WeftStudy *study = account->ledger->study;
    uint32_t best = WEFT_NONE;
    int64_t most = 0;
    int64_t lost = 0;
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++) {
        const uint32_t suspect = weft_account_next_best(account, row, WEFT_NONE);
        lost += weft_cause_rules[row] == &weft_cause_recorder ? 0 : MAX(account->costs[row], 0);
        /* Causes that hide each other save little alone, so what they cost counts too. */
        const int64_t worth =
            suspect == WEFT_NONE
                ? 0
                : account->worths[suspect].saving * account->cpus + account->worths[suspect].cost;
        if (worth > most) {
            best = suspect;
            most = worth;
        }
    }
    const double capacity = (double)account->replayed * account->cpus;
    what_if->limit = weft_account_limit(
        account, (double)most > 4 * WEFT_NOTICEABLE * capacity ? best : WEFT_NONE);
    double busy = 0;
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        if (study->graph->steps[i].kind == WEFT_STEP_WORK ||
            study->graph->steps[i].denial == WEFT_DENIAL_RECORDER)
            busy += (double)study->graph->steps[i].duration *
                    (account->variant.kept ? account->variant.kept[i] : 1);
    }
    what_if->is_cpu_bound = what_if->limit.cause == WEFT_CAUSE_UNEXPLAINED &&
                            (double)lost < 2 * WEFT_POOR_LOSS * capacity &&
                            busy > (1 - 2 * WEFT_POOR_LOSS) * capacity;
    if (what_if->is_cpu_bound)
        what_if->limit.function =
            weft_study_culprit(study, weft_shares_majority(&study->trace->stacks, work));
}

static char *summarise(const WeftWhatIf *what_if, const WeftAccount *account)
{
    GString *text = g_string_new(NULL);
    const double speedup = (double)MAX(what_if->replayed, 1) / (double)MAX(what_if->predicted, 1);
    if (what_if->is_changed)
        g_string_printf(
            text,
            "With these changes, the run would take %s %s, against %s without: %s times as %s.",
            what_if->is_best_case ? "at best" : "about",
            weft_format_duration(what_if->predicted).text,
            weft_format_duration(what_if->replayed).text,
            weft_format_ratio(speedup < 1 ? 1 / speedup : speedup).text,
            speedup < 1 ? "long" : "fast");
    else
        g_string_printf(text, "The run took %s.", weft_format_duration(what_if->wall).text);
    const char *opening =
        what_if->is_changed ? " It would then be limited by" : " It is limited by";
    g_autofree char *limit = weft_limit_describe(what_if->trace, &what_if->limit);
    if (what_if->is_cpu_bound)
        g_string_append_printf(
            text, "%s the work itself, which keeps %u CPU%s busy%s%s.", opening, account->cpus,
            weft_plural(account->cpus), what_if->limit.function ? ", mostly in " : "",
            what_if->limit.function
                ? weft_text_short_name(
                      what_if->trace->stacks.functions[what_if->limit.function].name)
                : "");
    else if (what_if->limit.cause != WEFT_CAUSE_UNEXPLAINED)
        g_string_append_printf(text, "%s %s.", opening, limit);
    else
        g_string_append(text, " No one limit has enough evidence to be named.");
    return g_string_free(text, FALSE);
}

static void add_notes(WeftWhatIf *what_if, const WeftStudy *study, const WeftChanges *changes)
{
    GPtrArray *notes = what_if->notes;
    if (what_if->is_rough)
        g_ptr_array_add(notes, g_strdup_printf(WEFT_ROUGH_REPLAY,
                                               weft_format_duration(what_if->replayed).text,
                                               weft_format_duration(what_if->wall).text));
    if (what_if->is_best_case)
        g_ptr_array_add(
            notes,
            g_strdup("A result for another number of CPUs is a best case. It leaves out "
                     "contention that the recording could not show, such as for cache lines."));
    if (changes->cpus > study->threads)
        g_ptr_array_add(notes, g_strdup_printf("The run has %u thread%s at work at once, and a "
                                               "replay adds none, so it cannot use all %u CPUs.",
                                               study->threads, weft_plural(study->threads),
                                               changes->cpus));
    if (changes->without_locks && *changes->without_locks && !study->base)
        g_ptr_array_add(
            notes,
            g_strdup("Contention also slows the code around it, which one recording cannot show. "
                     "The real gain may be larger; a folder from `weft scale` shows it."));
    for (guint i = 0; i < study->trace->warnings->len; i++)
        g_ptr_array_add(notes, g_strdup(study->trace->warnings->pdata[i]));
}

/* A trial takes the gain of work that is shared out off the total. In a timeline it has to show
 * where it arises, so that work is shortened as far as the CPUs that stood idle would shorten it.
 */
static void draw(WeftWhatIf *what_if, const WeftLedger *ledger, WeftVariant variant)
{
    const WeftStudy *study = ledger->study;
    g_auto(WeftTrial) trial;
    weft_trial_init(&trial, ledger, variant);
    weft_trial_run(&trial);
    double shared = 0;
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        if (!weft_ledger_shares_out(ledger, i))
            continue;
        WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, i)) {
            float *kept = &trial.kept[charge->step];
            const float work = (float)study->graph->steps[charge->step].duration * *kept;
            const float idle = trial.timings[charge->step].idle;
            *kept *= idle > 0 ? work / (work + idle) : 1;
            shared += MAX(idle, 0);
        }
    }
    const WeftReplayOptions options = {
        .cpus = trial.cpus, .threads = study->threads, .kept = trial.kept};
    what_if->timeline = weft_replayed_trace_create(
        study->graph, &options, (WeftRange){what_if->start, what_if->start + what_if->predicted});
    if (shared > WEFT_NOTICEABLE * (double)what_if->predicted * trial.cpus)
        g_ptr_array_add(what_if->notes,
                        g_strdup("Work that the other threads would share is drawn on the thread "
                                 "that did it, as short as it would then be."));
    if (study->graph->windows->len > 1)
        g_ptr_array_add(what_if->notes,
                        g_strdup_printf("The run is too long to replay whole. The timeline has %u "
                                        "short stretches of it, each drawn out to stand for the "
                                        "time around it.",
                                        study->graph->windows->len));
}

static WeftWhatIf *create(const WeftScope *scope, const WeftTrace *base, const WeftChanges *changes,
                          bool is_drawn, GError **error)
{
    const uint32_t needed = WEFT_HAS_SWITCHES | WEFT_HAS_WAKEUPS;
    if ((scope->trace->contents & needed) != needed) {
        g_set_error(
            error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED,
            "A replay needs the scheduler's switches and wakeups, and this trace has no %s. "
            "Record the program as root, with `weft record`.",
            scope->trace->contents & WEFT_HAS_SWITCHES ? "wakeups" : "switches");
        return NULL;
    }
    g_autoptr(WeftScope) base_scope = base ? weft_scope_create(base) : NULL;
    g_autoptr(WeftDiagnosis) before =
        base ? weft_diagnosis_create(base_scope, WEFT_STUDY_COMPARED, 0, NULL) : NULL;
    g_autoptr(WeftDiagnosis) diagnosis =
        weft_diagnosis_create(scope, WEFT_STUDY_WHAT_IF, 0, before);
    const WeftStudy *study = diagnosis->study;
    g_autofree float *kept = weft_changes_apply(changes, diagnosis, error);
    if (!kept)
        return NULL;

    const bool is_changed = changes->faster_count > 0 || changes->fix_count > 0 ||
                            changes->cpus > 0 || changes->is_quiet ||
                            (changes->without_locks && *changes->without_locks);
    const WeftVariant variant = {kept, changes->cpus};
    g_autoptr(WeftAccount) changed =
        is_changed ? weft_account_create(diagnosis->ledger, variant) : NULL;
    if (changed)
        weft_account_predict(changed);
    const WeftAccount *account = changed ? changed : diagnosis->account;
    g_autoptr(GArray) work = weigh_work(account);

    WeftWhatIf *what_if = g_new(WeftWhatIf, 1);
    *what_if = (WeftWhatIf){
        .trace = scope->trace,
        .wall = study->wall,
        .replayed = diagnosis->account->replayed,
        .predicted = account->replayed,
        .is_changed = is_changed,
        .is_best_case = changes->cpus > 0 && changes->cpus != study->usable_cpus,
        .is_rough = weft_diagnosis_is_rough(diagnosis),
        .opportunities = list_opportunities(diagnosis->ledger, variant, work),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .cpus = study->usable_cpus,
        .start = study->scope->range.from,
    };
    find_limit(what_if, account, work);
    what_if->summary = summarise(what_if, account);
    add_notes(what_if, study, changes);
    if (is_drawn)
        draw(what_if, diagnosis->ledger, variant);
    return what_if;
}

WeftWhatIf *weft_what_if_create(const WeftScope *scope, const WeftTrace *base,
                                const WeftChanges *changes, GError **error)
{
    return create(scope, base, changes, false, error);
}

WeftWhatIf *weft_what_if_create_drawn(const WeftScope *scope, const WeftTrace *base,
                                      const WeftChanges *changes, GError **error)
{
    return create(scope, base, changes, true, error);
}

void weft_what_if_destroy(WeftWhatIf *what_if)
{
    g_clear_pointer(&what_if->timeline, weft_replayed_trace_destroy);
    g_free(what_if->limit.object);
    g_free(what_if->summary);
    g_array_unref(what_if->opportunities);
    g_ptr_array_unref(what_if->notes);
    g_free(what_if);
}
