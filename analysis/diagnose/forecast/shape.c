#include "analysis/diagnose/account/prose.h"
#include "analysis/diagnose/forecast/survey.h"
#include "analysis/model/index/search.h"

/* Extra work is taken to be repeated by every thread if it comes to this much of what that would
 * add, or up to the inverse of it. */
#define REPETITION_LIKENESS 0.7

/* ", mostly in load_index (index.c:41)", or nothing. */
static char *describe_place(const WeftStudy *study, uint32_t stack)
{
    g_autofree char *place = weft_prose_place(study, stack, NULL);
    return place ? g_strconcat(", mostly in ", place, NULL) : g_strdup("");
}

/* The steps with one duty, of one thread or with WEFT_NONE of all. Returns the stack to name. */
static uint32_t gather(const WeftSurvey *survey, WeftDuty duty, uint32_t thread,
                       WeftBottleneck *bottleneck)
{
    const WeftGraph *graph = survey->study->graph;
    WeftTally stacks;
    weft_tally_init(&stacks);
    for (uint32_t i = 0; i < graph->step_count; i++) {
        const WeftStep *step = &graph->steps[i];
        if (survey->duties[i] != duty || (thread != WEFT_NONE && step->thread != thread))
            continue;
        weft_bottleneck_add(bottleneck, step, survey->times[i]);
        weft_tally_add(&stacks, weft_step_stack(step), (int64_t)survey->times[i], 1);
    }
    const uint32_t stack = weft_survey_main_stack(survey, &stacks);
    bottleneck->limit.function = weft_study_culprit(survey->study, stack);
    return stack;
}

static WeftBottleneck find_serial(const WeftSurvey *survey, uint32_t working_threads)
{
    WeftBottleneck serial = WEFT_NO_BOTTLENECK;
    g_autofree char *place =
        describe_place(survey->study, gather(survey, WEFT_DUTY_SERIAL, WEFT_NONE, &serial));
    if (working_threads == 1) {
        serial.limit.cause = WEFT_CAUSE_LOAD_IMBALANCE;
        serial.limit.object = g_strdup("1 piece of work");
        serial.reason = g_strconcat("one thread gets all of the work", place, NULL);
    } else {
        serial.limit.cause = WEFT_CAUSE_SERIAL_SECTION;
        serial.reason = g_strdup_printf("%s of the work is serial%s",
                                        weft_survey_share(survey, serial.time).text, place);
    }
    return serial;
}

/* A thread with a duty of its own stays one thread, if the thread count went to other threads.
 * Where it went to one thread for each duty, a larger count may well give each duty more. */
static void find_stage(const WeftSurvey *survey, GArray *found)
{
    const WeftStudy *study = survey->study;
    WeftTally tally;
    weft_tally_init(&tally);
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const uint32_t thread = study->graph->steps[i].thread;
        if (survey->duties[i] == WEFT_DUTY_OWN && !survey->is_in_pool[thread])
            weft_tally_add(&tally, thread, (int64_t)survey->times[i], 1);
    }
    g_autoptr(GArray) threads = weft_tally_finish(&tally);
    if (threads->len == 0 || survey->pool_size < 2)
        return;
    WeftBottleneck stage = WEFT_NO_BOTTLENECK;
    g_autofree char *place =
        describe_place(study, gather(survey, WEFT_DUTY_OWN, weft_shares_top(threads, 0), &stage));
    stage.limit.cause = WEFT_CAUSE_PIPELINE_STALL;
    stage.reason = g_strdup_printf("%s of the work is a stage that only one thread runs%s",
                                   weft_survey_share(survey, stage.time).text, place);
    g_array_append_val(found, stage);
}

/* Causes of idle CPUs that make no bottleneck, and that more threads do not cure. */
static bool wastes_idle_time(const WeftCauseRules *rules)
{
    return rules == &weft_cause_load_imbalance || rules == &weft_cause_turn_taking ||
           rules == &weft_cause_sleep || rules == &weft_cause_io_wait;
}

/* The CPUs' time that a row of causes wastes. Spinning is left out, as only a way to wait. */
static double measure_waste(const WeftDiagnosis *diagnosis, uint32_t row, double cost)
{
    const WeftLedger *ledger = diagnosis->ledger;
    const WeftCauseRules *rules = weft_cause_rules[row];
    const double capacity = (double)diagnosis->account->quiet * diagnosis->account->cpus;
    if (wastes_idle_time(rules))
        return cost > WEFT_POOR_LOSS * capacity ? cost : 0;
    if (rules->role != WEFT_ROLE_FAULT && rules->role != WEFT_ROLE_OVERHEAD)
        return 0;
    double time = rules->base_cost ? -(double)rules->base_cost(ledger->states[row]) : 0;
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        const WeftSuspect *suspect = weft_ledger_suspect(ledger, i);
        if (suspect->row != row || suspect->is_gap)
            continue;
        WEFT_FOR_EACH_CHARGE (charge, suspect) {
            const WeftStep *step = &ledger->study->graph->steps[charge->step];
            if (step->kind == WEFT_STEP_WORK && !weft_study_is_spin(ledger->study, step))
                time += (double)step->duration * charge->share;
        }
    }
    return MAX(time, 0);
}

static WeftBottleneck find_waste(const WeftSurvey *survey)
{
    const WeftAccount *account = survey->diagnosis->account;
    const WeftOutcome outcome = weft_diagnosis_outcome(survey->diagnosis);
    WeftBottleneck waste = WEFT_NO_BOTTLENECK;
    uint32_t largest = WEFT_NONE;
    double most = 0;
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++) {
        const uint32_t best = weft_account_next_best(account, row, WEFT_NONE);
        const double time = best == WEFT_NONE
                                ? 0
                                : measure_waste(survey->diagnosis, row, (double)outcome.costs[row]);
        waste.time += time;
        largest = time > most ? best : largest;
        most = MAX(most, time);
    }
    waste.limit = weft_account_limit(account, largest);
    g_autofree char *limit = weft_limit_describe(survey->study->trace, &waste.limit);
    waste.reason = g_strdup_printf(
        "%s of the CPUs' time is lost already, above all to %s",
        weft_format_whole_percent((int64_t)waste.time, (int64_t)(waste.time + survey->job)).text,
        limit);
    return waste;
}

/* Work that every thread repeats takes as long with any number of them, and nothing overlaps it.
 * The ledger leaves the functions what the base needs for them, and calls the rest extra. */
static void find_repeated_work(const WeftSurvey *survey, GArray *found)
{
    const WeftStudy *study = survey->study;
    const WeftLedger *ledger = survey->diagnosis->ledger;
    const uint32_t suspect = weft_ledger_lookup(ledger, &weft_cause_extra_work, false);
    if (suspect == WEFT_NONE || study->threads <= study->base->threads)
        return;
    WeftBottleneck repeated = WEFT_NO_BOTTLENECK;
    double extra = 0;
    WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, suspect)) {
        const WeftStep *step = &study->graph->steps[charge->step];
        extra += (double)step->duration * charge->share;
        weft_bottleneck_add(&repeated, step,
                            (double)survey->times[charge->step] / study->base->threads);
    }
    const double expected = repeated.time * (study->threads - study->base->threads);
    if (extra < REPETITION_LIKENESS * expected || expected < REPETITION_LIKENESS * extra)
        return;
    repeated.limit = weft_account_limit(survey->diagnosis->account, suspect);
    g_autofree char *limit = weft_limit_describe(study->trace, &repeated.limit);
    repeated.reason = g_strdup_printf("every thread repeats %s of the job, as %s",
                                      weft_survey_share(survey, repeated.time).text, limit);
    g_array_append_val(found, repeated);
}

static int compare_bottlenecks(gconstpointer a, gconstpointer b)
{
    return WEFT_COMPARE(((const WeftBottleneck *)b)->time, ((const WeftBottleneck *)a)->time);
}

static WeftBottleneck *find_phase(const GArray *phases, guint count, WeftRange range)
{
    for (guint i = 0; i < count; i++) {
        WeftBottleneck *phase = &g_array_index(phases, WeftBottleneck, i);
        if (phase->range.from < range.to && range.from < phase->range.to)
            return phase;
    }
    return NULL;
}

/* Bottlenecks that follow each other add up, and of those that overlap only the longest counts. */
static void divide_into_phases(const WeftSurvey *survey, WeftShape *shape)
{
    GArray *phases = shape->phases;
    g_array_sort(phases, compare_bottlenecks);
    for (guint i = 0; i < phases->len;) {
        if (find_phase(phases, i, g_array_index(phases, WeftBottleneck, i).range))
            g_array_remove_index(phases, i);
        else
            i++;
    }
    for (uint32_t i = 0; i < survey->study->graph->step_count; i++) {
        if (survey->duties[i] == WEFT_DUTY_SERIAL)
            continue;
        WeftBottleneck *phase =
            find_phase(phases, phases->len, survey->study->graph->steps[i].range);
        *(phase ? &phase->work : &shape->free_work) += survey->times[i];
    }
}

WeftShape *weft_shape_create(const WeftDiagnosis *diagnosis, bool is_steady)
{
    g_auto(WeftSurvey) survey;
    g_auto(WeftSurvey) base;
    weft_survey_init(&survey, diagnosis, !is_steady);
    weft_survey_init(&base, diagnosis->base, true);
    WeftShape *shape = g_new0(WeftShape, 1);
    shape->trace = diagnosis->study->trace;
    shape->job = survey.job;
    /* Shares of one run are surer than times of two, between which the machine's speed changes. */
    shape->base_wall =
        survey.job * MIN((double)diagnosis->base->account->quiet / MAX(base.job, 1), 1);
    shape->working_threads = is_steady ? 0 : weft_survey_working_threads(&survey, &base);
    shape->serial = find_serial(&survey, shape->working_threads);
    shape->waste = find_waste(&survey);
    shape->phases = g_array_new(FALSE, FALSE, sizeof(WeftBottleneck));
    g_array_set_clear_func(shape->phases, (GDestroyNotify)weft_bottleneck_deinit);
    weft_find_lock_bottlenecks(&survey, shape->phases);
    find_stage(&survey, shape->phases);
    if (!is_steady)
        weft_find_piece_bottleneck(&survey, &base, shape->phases);
    find_repeated_work(&survey, shape->phases);
    divide_into_phases(&survey, shape);
    return shape;
}

void weft_shape_destroy(WeftShape *shape)
{
    weft_bottleneck_deinit(&shape->serial);
    weft_bottleneck_deinit(&shape->waste);
    g_array_unref(shape->phases);
    g_free(shape);
}
