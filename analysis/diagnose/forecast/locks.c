/* Bottlenecks that serve one thread at a time: locks, and cache lines that all threads write. */
#include "analysis/diagnose/account/prose.h"
#include "analysis/diagnose/forecast/survey.h"

#include <math.h>

/* Fewer waits than this may all be from one moment, such as the threads' start. */
#define MIN_WAITS 30

/* The locks or lines that are looked at, of each kind. */
#define MOST_EXAMINED 4

/* What the causes have charged to one lock or line. */
typedef struct {
    WeftBottleneck hand_over; /* CPU time, other than spinning */
    double waiting;
    uint32_t lock_spins; /* samples that spin in the call that takes it */
    uint32_t stack;      /* where most of both is */
} Contention;

/* The locks of parallel runtimes spin for long before they sleep, in loops of many shapes. */
static bool is_lock_spin(const WeftStudy *study, const WeftStep *step)
{
    const uint16_t operations = weft_study_operations(study, step);
    if (weft_study_is_spin(study, step))
        return operations & (WEFT_OP_SPIN_CALL | WEFT_OP_LOCKING);
    return (operations & (WEFT_OP_LOCKING | WEFT_OP_FUTEX)) == WEFT_OP_LOCKING &&
           (operations & (WEFT_OP_OPENMP | WEFT_OP_TEAM));
}

/* A lock that has no address, with WEFT_NONE for an object, goes by the function that takes it. */
static Contention measure_contention(const WeftSurvey *survey, const WeftCauseRules *rules,
                                     uint32_t object, uint32_t function)
{
    const WeftLedger *ledger = survey->diagnosis->ledger;
    const WeftStudy *study = survey->study;
    Contention contention = {.hand_over = WEFT_NO_BOTTLENECK};
    WeftTally tally;
    weft_tally_init(&tally);
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        if (weft_ledger_rules(ledger, i) != rules ||
            (object == WEFT_NONE && weft_ledger_suspect(ledger, i)->function != function))
            continue;
        WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, i)) {
            const WeftStep *step = &study->graph->steps[charge->step];
            if (charge->object != object || step->kind == WEFT_STEP_DENIED)
                continue;
            const double time = (double)weft_range_length(step->range) * charge->share;
            const bool is_waiting =
                !step->sample || weft_study_is_spin(study, step) || is_lock_spin(study, step);
            weft_bottleneck_add(&contention.hand_over, step, is_waiting ? 0 : time);
            contention.waiting += is_waiting && (step->wait || step->sample) ? time : 0;
            contention.lock_spins += is_lock_spin(study, step);
            weft_tally_add(&tally, charge->stack, (int64_t)time, 1);
        }
    }
    g_autoptr(GArray) stacks = weft_tally_finish(&tally);
    contention.stack = weft_shares_top(stacks, WEFT_STACK_NONE);
    /* The threads that pass it between them all pay at once. */
    contention.hand_over.time /= MAX(study->cpus, 2);
    return contention;
}

/* The work under one function, which no hold that begins and ends in it can exceed. */
static WeftBottleneck find_work_under(const WeftSurvey *survey, uint32_t function, bool is_kernels)
{
    const WeftStacks *stacks = &survey->study->trace->stacks;
    g_autofree bool *is_under = g_new0(bool, stacks->stack_count);
    for (uint32_t stack = WEFT_STACK_CUT + 1; function && stack < stacks->stack_count; stack++)
        is_under[stack] = is_under[stacks->stacks[stack].caller] ||
                          weft_stack_frame(stacks, stack)->function == function;
    WeftBottleneck work = WEFT_NO_BOTTLENECK;
    for (uint32_t i = 0; i < survey->study->graph->step_count; i++) {
        const WeftStep *step = &survey->study->graph->steps[i];
        const uint32_t stack = weft_step_stack(step);
        if (is_under[stack] && (!is_kernels || weft_stack_in_kernel(stacks, stack)))
            weft_bottleneck_add(&work, step, survey->times[i]);
    }
    return work;
}

/* For a lock whose code is not known. If it is held for a share h of the job, a thread that comes
 * at a random moment finds each other thread in it with chance h, so waiting grows as h squared. */
static WeftBottleneck infer_holds(const WeftSurvey *survey, const Contention *contention,
                                  bool is_kernels)
{
    const WeftStudy *study = survey->study;
    WeftBottleneck held =
        find_work_under(survey, weft_study_culprit(study, contention->stack), is_kernels);
    held.time =
        MIN(held.time, sqrt(contention->waiting * survey->job / MAX(study->threads - 1, 1)));
    /* A holder that has lost its CPU to a peer keeps the others waiting for far longer. */
    return study->threads > study->cpus ? WEFT_NO_BOTTLENECK : held;
}

/* The holds that waiters witnessed, and the samples of the code inside, each give a part of the
 * time. The larger counts. */
static WeftBottleneck measure_holds(const WeftSurvey *survey, uint32_t lock, bool *is_code_known)
{
    const WeftStudy *study = survey->study;
    WeftBottleneck witnessed = WEFT_NO_BOTTLENECK;
    WeftBottleneck sampled = WEFT_NO_BOTTLENECK;
    bool is_held = false;
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        if (step->kind == WEFT_STEP_ACQUIRE || step->kind == WEFT_STEP_RELEASE)
            is_held = step->kind == WEFT_STEP_ACQUIRE && !step->wait && step->target == lock;
        if (survey->duties[i] == WEFT_DUTY_NONE || survey->duties[i] == WEFT_DUTY_SERIAL)
            continue;
        if (is_held)
            weft_bottleneck_add(&witnessed, step, survey->times[i]);
        if (study->locks->lock_around[weft_step_stack(step)] == lock)
            weft_bottleneck_add(&sampled, step, survey->times[i]);
    }
    *is_code_known = sampled.time > witnessed.time / 2;
    return sampled.time > witnessed.time ? sampled : witnessed;
}

/* Takes over the limit's object. One that is busy for less than a few samples may be chance. */
static void add(const WeftSurvey *survey, WeftBottleneck held, const Contention *contention,
                WeftLimit limit, uint32_t stack, GArray *found)
{
    const WeftStudy *study = survey->study;
    const WeftBottleneck *extra = &contention->hand_over;
    const double inside = held.time;
    held.time = MIN(held.time + extra->time, (double)survey->diagnosis->account->quiet);
    held.range =
        (WeftRange){MIN(held.range.from, extra->range.from), MAX(held.range.to, extra->range.to)};
    held.limit = limit;
    held.limit.function = weft_study_culprit(study, stack);
    g_autofree char *place = weft_prose_place(study, stack, "code without symbols");
    const char *name = limit.object ? limit.object : "a lock";
    g_autofree char *passing =
        held.time - inside > WEFT_NOTICEABLE * survey->job
            ? g_strdup_printf(", and passing it between CPUs takes %s",
                              weft_format_duration((int64_t)(held.time - inside)).text)
            : g_strdup("");
    held.reason =
        extra->time > inside
            ? g_strdup_printf("passing %s between CPUs, in %s, takes %s", name, place,
                              weft_format_duration((int64_t)held.time).text)
            : g_strdup_printf("%s of the work is done while holding %s, in %s%s",
                              weft_survey_share(survey, inside).text, name, place, passing);
    if (held.time >= WEFT_MIN_SAMPLES * (double)weft_study_sample_time(study))
        g_array_append_val(found, held);
    else
        weft_bottleneck_deinit(&held);
}

static bool is_evident(const WeftSurvey *survey, const Contention *contention)
{
    return contention->lock_spins >= WEFT_MIN_SAMPLES ||
           contention->waiting + contention->hand_over.time > WEFT_POOR_LOSS * survey->job;
}

static void examine_lock(const WeftSurvey *survey, const WeftLockUse *use, GArray *found)
{
    const WeftLock *lock = &survey->study->trace->locks[use->lock];
    const bool is_kernels = lock->kind == WEFT_REASON_KERNEL_LOCK;
    const WeftCauseRules *rules =
        is_kernels ? &weft_cause_kernel_lock_contention : &weft_cause_lock_contention;
    const Contention contention = measure_contention(survey, rules, use->lock, 0);
    bool is_code_known = false;
    WeftBottleneck held = measure_holds(survey, use->lock, &is_code_known);
    if (!is_code_known && (use->waits.count >= MIN_WAITS || is_evident(survey, &contention))) {
        const WeftBottleneck inferred = infer_holds(survey, &contention, is_kernels);
        held = inferred.time > held.time ? inferred : held;
    }
    char *name = lock->name ? g_strdup(lock->name) : weft_lock_label(lock);
    add(survey, held, &contention, (WeftLimit){rules->cause, 0, name}, weft_lock_use_site(use),
        found);
}

static void examine_lines(const WeftSurvey *survey, const WeftCauseRules *rules, GArray *found)
{
    const WeftLedger *ledger = survey->diagnosis->ledger;
    WeftTally tally;
    weft_tally_init(&tally);
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, i)) {
            if (weft_ledger_rules(ledger, i) == rules && charge->object != WEFT_NONE)
                weft_tally_add(&tally, charge->object, 1, 1);
        }
    }
    g_autoptr(GArray) lines = weft_tally_finish(&tally);
    for (guint i = 0; i < MIN(lines->len, MOST_EXAMINED); i++) {
        const uint32_t line = g_array_index(lines, WeftShare, i).index;
        const Contention contention = measure_contention(survey, rules, line, 0);
        WeftBottleneck held = WEFT_NO_BOTTLENECK;
        /* Any other loop may be a barrier, whose waits say nothing of holds. */
        if (contention.lock_spins >= WEFT_MIN_SAMPLES)
            held = infer_holds(survey, &contention, false);
        add(survey, held, &contention,
            (WeftLimit){rules->cause, 0, weft_cache_line_name(survey->study->lines, line)},
            contention.stack, found);
    }
}

/* Threads that spin for a lock, or poll it, may never wait in the kernel, which would name it. */
static void examine_site(const WeftSurvey *survey, GArray *found)
{
    const WeftAccount *account = survey->diagnosis->account;
    const WeftCauseRules *rules = &weft_cause_lock_contention;
    uint32_t top = WEFT_NONE;
    for (uint32_t i = 0; i < weft_ledger_size(account->ledger); i++) {
        if (weft_ledger_rules(account->ledger, i) == rules &&
            (top == WEFT_NONE || account->worths[i].time > account->worths[top].time))
            top = i;
    }
    if (top == WEFT_NONE)
        return;
    const Contention contention = measure_contention(
        survey, rules, WEFT_NONE, weft_ledger_suspect(account->ledger, top)->function);
    if (is_evident(survey, &contention))
        add(survey, infer_holds(survey, &contention, false), &contention,
            (WeftLimit){.cause = rules->cause}, contention.stack, found);
}

void weft_find_lock_bottlenecks(const WeftSurvey *survey, GArray *found)
{
    const GArray *uses = survey->study->locks->uses;
    for (guint i = 0; i < MIN(uses->len, MOST_EXAMINED); i++)
        examine_lock(survey, &g_array_index(uses, WeftLockUse, i), found);
    examine_site(survey, found);
    examine_lines(survey, &weft_cause_spinning, found);
    examine_lines(survey, &weft_cause_true_sharing, found);
}
