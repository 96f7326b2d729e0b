#include "analysis/diagnose/changes.h"

#include "format/error.h"

#include <string.h>

#define NAMES_SUGGESTED 5

int64_t weft_speed_up(const WeftStudy *study, const bool *is_function, double factor, float *kept)
{
    const WeftStacks *stacks = &study->trace->stacks;
    g_autofree bool *is_under = g_new0(bool, stacks->stack_count);
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++)
        is_under[stack] = is_under[stacks->stacks[stack].caller] ||
                          is_function[weft_stack_frame(stacks, stack)->function];
    double time = 0;
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        if (step->kind != WEFT_STEP_WORK || !is_under[weft_step_stack(step)])
            continue;
        time += (double)step->duration * kept[i];
        kept[i] /= (float)factor;
    }
    return (int64_t)time;
}

static bool is_called(const char *function, const char *name)
{
    const size_t length = strlen(function);
    const size_t tail = strlen(name);
    return g_str_has_suffix(function, name) &&
           (tail == length || (length > tail + 2 && function[length - tail - 1] == ':'));
}

static void append_hottest(const WeftStudy *study, GString *text)
{
    WeftTally tally;
    weft_tally_init(&tally);
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        if (step->sample && weft_study_culprit(study, step->sample->stack))
            weft_tally_add(&tally, weft_study_culprit(study, step->sample->stack), step->duration,
                           1);
    }
    g_autoptr(GArray) functions = weft_tally_finish(&tally);
    for (guint i = 0; i < MIN(functions->len, NAMES_SUGGESTED); i++)
        g_string_append_printf(
            text, "%s%s", i ? ", " : " The busiest are ",
            study->trace->stacks.functions[g_array_index(functions, WeftShare, i).index].name);
    g_string_append(text, functions->len ? "." : "");
}

static bool make_faster(const WeftStudy *study, const WeftFaster *faster, float *kept,
                        GError **error)
{
    if (!(faster->factor >= 1.0 / WEFT_MAX_FASTER && faster->factor <= WEFT_MAX_FASTER)) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "A function's factor must be a number from 1/%d to %d.", WEFT_MAX_FASTER,
                    WEFT_MAX_FASTER);
        return false;
    }
    if (study->trace->counters.samples == 0) {
        g_set_error(
            error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
            "This trace has no CPU samples, so it does not show where a function ran. Record "
            "the program with `weft record`.");
        return false;
    }
    const WeftStacks *stacks = &study->trace->stacks;
    g_autofree bool *is_function = g_new0(bool, stacks->function_count);
    for (uint32_t i = 1; i < stacks->function_count; i++)
        is_function[i] = is_called(stacks->functions[i].name, faster->function);
    g_autofree float *probe = g_new(float, study->graph->step_count + 1);
    for (uint32_t i = 0; i < study->graph->step_count; i++)
        probe[i] = 1;
    if (weft_speed_up(study, is_function, 1, probe) > 0) {
        weft_speed_up(study, is_function, faster->factor, kept);
        return true;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    append_hottest(study, text);
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                "No sample shows a function named %s at work.%s", faster->function, text->str);
    return false;
}

static bool is_lock_called(const WeftTrace *trace, const WeftLockUse *use, const char *name)
{
    const WeftLock *lock = &trace->locks[use->lock];
    g_autofree char *label = weft_lock_label(lock);
    g_autofree char *address = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", lock->address);
    const uint32_t site = weft_stack_blamed_function(&trace->stacks, weft_lock_use_site(use));
    /* The locks in an array or a struct have its name and an offset. */
    const bool is_part =
        lock->name && g_str_has_prefix(lock->name, name) && lock->name[strlen(name)] == '+';
    return is_part || g_str_equal(name, label) || g_str_equal(name, use->title) ||
           g_str_equal(name, address) || (lock->name && is_called(lock->name, name)) ||
           g_strcmp0(lock->inside, name) == 0 ||
           (site && is_called(trace->stacks.functions[site].name, name));
}

static bool choose_locks(const WeftStudy *study, const char *name, bool *is_removed, GError **error)
{
    const GArray *uses = study->locks->uses;
    bool is_found = false;
    for (guint i = 0; i < uses->len; i++) {
        const WeftLockUse *use = &g_array_index(uses, WeftLockUse, i);
        if (is_lock_called(study->trace, use, name))
            is_found = is_removed[use->lock] = true;
    }
    if (is_found)
        return true;
    g_autoptr(GString) text = g_string_new(uses->len ? "" : " No thread waited for any lock");
    for (guint i = 0; i < MIN(uses->len, NAMES_SUGGESTED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : " The costliest are ",
                               g_array_index(uses, WeftLockUse, i).title);
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH, "No thread waited for a lock named %s.%s.",
                name, text->str);
    return false;
}

/* What a suspect claims for no one lock goes in the proportion of its locks' waits that do. */
static void remove_locks(WeftLedger *ledger, const WeftSuspect *suspect, const bool *is_removed,
                         float *kept)
{
    const WeftStep *steps = ledger->study->graph->steps;
    double removed = 0;
    double all = 0;
    WEFT_FOR_EACH_CHARGE (charge, suspect) {
        if (charge->object != WEFT_NONE && steps[charge->step].wait) {
            removed += is_removed[charge->object];
            all++;
        }
    }
    WEFT_FOR_EACH_CHARGE (charge, suspect) {
        const bool is_general = charge->object == WEFT_NONE || steps[charge->step].sample;
        const double part = is_general ? removed / MAX(all, 1) : is_removed[charge->object];
        kept[charge->step] = MAX(kept[charge->step] - charge->share * (float)part, 0);
        charge->share *= (float)(1 - part);
    }
}

static bool apply_removals(const WeftChanges *changes, WeftLedger *ledger, float *kept,
                           GError **error)
{
    const WeftStudy *study = ledger->study;
    g_autofree bool *is_removed = g_new0(bool, study->trace->lock_count + 1);
    for (const char *const *name = changes->without_locks; name && *name; name++) {
        if (!choose_locks(study, *name, is_removed, error))
            return false;
    }
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        const WeftCause cause = weft_ledger_rules(ledger, i)->cause;
        if (cause == WEFT_CAUSE_LOCK_CONTENTION || cause == WEFT_CAUSE_KERNEL_LOCK_CONTENTION)
            remove_locks(ledger, weft_ledger_suspect(ledger, i), is_removed, kept);
    }
    /* At best, further CPUs leave room for everybody else. */
    const bool is_quiet = changes->is_quiet || changes->cpus > study->usable_cpus;
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        if ((step->kind == WEFT_STEP_ACQUIRE && is_removed[step->target]) ||
            (is_quiet &&
             (step->denial == WEFT_DENIAL_PROCESS || step->denial == WEFT_DENIAL_RECORDER ||
              step->denial == WEFT_DENIAL_PLACEMENT)))
            kept[i] = 0;
    }
    return true;
}

/* A finding may name another function than the one by which its suspect goes. */
static bool is_in_function(const WeftAccount *account, uint32_t index, const char *name)
{
    const WeftFunction *functions = account->ledger->study->trace->stacks.functions;
    if (is_called(functions[weft_ledger_suspect(account->ledger, index)->function].name, name))
        return true;
    if (account->worths[index].predicted < 0)
        return false;
    const WeftLimit limit = weft_account_limit(account, index);
    g_free(limit.object);
    return is_called(functions[limit.function].name, name);
}

static bool choose_suspects(const WeftAccount *account, const WeftFix *fix, bool *is_fixed,
                            GError **error)
{
    const WeftLedger *ledger = account->ledger;
    bool is_found = false;
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        WeftSuspect twin = *weft_ledger_suspect(ledger, i);
        if (weft_ledger_rules(ledger, i)->cause != fix->cause || twin.charges->len == 0 ||
            (fix->function && !is_in_function(account, i, fix->function)))
            continue;
        is_found = is_fixed[i] = true;
        /* A cause's gaps are cured along with the rest of it. */
        twin.is_gap = !twin.is_gap;
        const uint32_t other = weft_row_set_find(&ledger->suspects, &twin);
        is_fixed[other == WEFT_NONE ? i : other] = true;
    }
    if (!is_found)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                    "This run shows no %s%s%s to fix. `weft report --findings` lists what it does "
                    "show.",
                    weft_cause_label(fix->cause), fix->function ? " in " : "",
                    fix->function ? fix->function : "");
    return is_found;
}

static bool apply_fixes(const WeftChanges *changes, WeftDiagnosis *diagnosis, float *kept,
                        GError **error)
{
    WeftLedger *ledger = diagnosis->ledger;
    g_autofree bool *is_fixed = g_new0(bool, weft_ledger_size(ledger) + 1);
    for (size_t i = 0; i < changes->fix_count; i++) {
        if (!choose_suspects(diagnosis->account, &changes->fixes[i], is_fixed, error))
            return false;
    }
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        WeftSuspect *suspect = &g_array_index(ledger->suspects.rows, WeftSuspect, i);
        suspect->is_shared_out = is_fixed[i] && suspect->is_gap;
        if (!is_fixed[i] || suspect->is_gap)
            continue;
        WEFT_FOR_EACH_CHARGE (charge, suspect) {
            kept[charge->step] = MAX(kept[charge->step] - charge->share, 0);
            charge->share = 0;
        }
    }
    return true;
}

float *weft_changes_apply(const WeftChanges *changes, WeftDiagnosis *diagnosis, GError **error)
{
    WeftLedger *ledger = diagnosis->ledger;
    const WeftStudy *study = ledger->study;
    if (changes->cpus > WEFT_MAX_WHAT_IF_CPUS) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE,
                    "A run can be replayed on at most %d CPUs.", WEFT_MAX_WHAT_IF_CPUS);
        return NULL;
    }
    g_autofree float *kept = g_new(float, study->graph->step_count + 1);
    for (uint32_t i = 0; i <= study->graph->step_count; i++)
        kept[i] = 1;
    if (!apply_fixes(changes, diagnosis, kept, error) ||
        !apply_removals(changes, ledger, kept, error))
        return NULL;
    for (size_t i = 0; i < changes->faster_count; i++) {
        if (!make_faster(study, &changes->faster[i], kept, error))
            return NULL;
    }
    return g_steal_pointer(&kept);
}
