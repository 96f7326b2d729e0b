/* Says of each step of a run whether more threads could share it. */
#include "analysis/diagnose/forecast/survey.h"

/* A function matters to a thread if it has this share of its work. */
#define LEAST_LED_SHARE 0.01

/* A thread of the pool may do up to this many times as much other work as work like the leader's.
 */
#define UNLIKE_PARTS 3

/* The share of a timed run, at each of its ends, in which connections and caches may still be set
 * up or taken down. That happens once, however long the program then runs. */
#define SETTLING_SHARE 0.1

static void assign_duty(const WeftGap *gap, void *data)
{
    WeftSurvey *survey = data;
    const WeftStudy *study = survey->study;
    const bool is_left_over = !gap->shares_work && !gap->is_stage && gap->is_alone;
    WeftDuty duty = gap->shares_work ? WEFT_DUTY_SHARED : WEFT_DUTY_OWN;
    /* Code inside a lock has little company too, but other work can overlap it. */
    if ((gap->is_serial || gap->is_outside_region || is_left_over) &&
        study->locks->lock_around[weft_step_stack(gap->step)] == WEFT_NONE)
        duty = WEFT_DUTY_SERIAL;
    survey->duties[gap->step - study->graph->steps] = (uint8_t)duty;
}

/* From the birth of the second thread to the end of the last but one. */
static WeftRange find_company(const WeftScope *scope)
{
    WeftRange outer = {INT64_MAX, INT64_MIN};
    WeftRange inner = outer;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftRange life = weft_thread_life(&scope->trace->threads[scope->threads[i]]);
        inner = (WeftRange){MIN(inner.from, MAX(outer.from, life.from)),
                            MAX(inner.to, MIN(outer.to, life.to))};
        outer = (WeftRange){MIN(outer.from, life.from), MAX(outer.to, life.to)};
    }
    return inner;
}

/* By step: what no cause claims, and a runtime's start-up, which every run needs. */
static float *find_useful_shares(const WeftLedger *ledger)
{
    float *useful =
        g_memdup2(ledger->unclaimed, (ledger->study->graph->step_count + 1) * sizeof *useful);
    const uint32_t start_up = weft_ledger_lookup(ledger, &weft_cause_start_up, false);
    if (start_up != WEFT_NONE) {
        WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, start_up))
            useful[charge->step] += charge->share;
    }
    return useful;
}

/* A wait for a timer or a device is as serial as the work that leads to it. */
static void measure_chain(WeftSurvey *survey, WeftSlice chain, WeftRange company, bool has_ends,
                          const float *useful)
{
    const WeftStudy *study = survey->study;
    WeftDuty latest = WEFT_DUTY_SHARED;
    for (uint32_t i = chain.first; i < chain.end; i++) {
        const WeftStep *step = &study->graph->steps[i];
        const bool is_only_thread =
            step->range.to <= company.from || step->range.from >= company.to;
        const bool is_work = step->kind == WEFT_STEP_WORK && !weft_study_is_spin(study, step);
        const bool is_wait = step->kind == WEFT_STEP_DELAY && step->wait &&
                             (study->is_worker[step->thread] || is_only_thread);
        latest = is_work && survey->duties[i] ? survey->duties[i] : latest;
        if ((!is_work && !is_wait) || study->is_housekeeping[step->thread] ||
            (is_only_thread && !has_ends)) {
            survey->duties[i] = WEFT_DUTY_NONE;
            continue;
        }
        survey->duties[i] = (uint8_t)(is_only_thread ? WEFT_DUTY_SERIAL : latest);
        survey->times[i] = (float)step->duration * (is_work ? useful[i] : 1);
        survey->job += survey->times[i];
    }
}

/* The thread with most shared work, if that is a real part of the job; or WEFT_NONE. */
static uint32_t find_leader(const WeftSurvey *survey)
{
    const WeftGraph *graph = survey->study->graph;
    WeftTally tally;
    weft_tally_init(&tally);
    double shared = 0;
    for (uint32_t i = 0; i < graph->step_count; i++) {
        if (survey->duties[i] != WEFT_DUTY_SHARED)
            continue;
        weft_tally_add(&tally, graph->steps[i].thread, (int64_t)survey->times[i], 1);
        shared += survey->times[i];
    }
    g_autoptr(GArray) threads = weft_tally_finish(&tally);
    return shared > WEFT_NOTICEABLE * survey->job ? weft_shares_top(threads, WEFT_NONE) : WEFT_NONE;
}

/* Two helpers that both copy memory share a little too. The pool is the threads that spend much of
 * their time in functions that matter to its leader. */
static void find_pool(WeftSurvey *survey)
{
    const WeftStudy *study = survey->study;
    const WeftStep *steps = study->graph->steps;
    const uint32_t leader = find_leader(survey);
    g_autofree double *led = g_new0(double, study->trace->stacks.function_count);
    g_autofree double *lead = g_new0(double, study->trace->thread_count + 1);
    double total = 0;
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        if (steps[i].thread == leader && survey->duties[i] == WEFT_DUTY_SHARED) {
            led[weft_study_inner_function(study, weft_step_stack(&steps[i]))] += survey->times[i];
            total += survey->times[i];
        }
    }
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const uint32_t function = weft_study_inner_function(study, weft_step_stack(&steps[i]));
        const bool is_like =
            survey->duties[i] == WEFT_DUTY_SHARED && led[function] > LEAST_LED_SHARE * total;
        if (survey->duties[i] != WEFT_DUTY_SERIAL)
            lead[steps[i].thread] += is_like ? survey->times[i] : -survey->times[i] / UNLIKE_PARTS;
    }
    for (uint32_t thread = 0; thread < study->trace->thread_count; thread++) {
        survey->is_in_pool[thread] = lead[thread] > 0 && study->is_worker[thread];
        survey->pool_size += survey->is_in_pool[thread];
    }
}

void weft_survey_init(WeftSurvey *survey, const WeftDiagnosis *diagnosis, bool has_ends)
{
    const WeftStudy *study = diagnosis->study;
    const WeftGraph *graph = study->graph;
    *survey = (WeftSurvey){
        .diagnosis = diagnosis,
        .study = study,
        .duties = g_new0(uint8_t, graph->step_count + 1),
        .times = g_new0(float, graph->step_count + 1),
        .is_in_pool = g_new0(bool, study->trace->thread_count + 1),
    };
    weft_visit_gaps(study, diagnosis->account->timings, assign_duty, survey);
    g_autofree float *useful = find_useful_shares(diagnosis->ledger);
    WeftRange company = find_company(study->scope);
    const int64_t margin = has_ends || company.from >= company.to
                               ? 0
                               : (int64_t)(SETTLING_SHARE * (double)weft_range_length(company));
    company = (WeftRange){company.from + margin, company.to - margin};
    for (guint i = 0; i < graph->chains->len; i++)
        measure_chain(survey, weft_graph_chain(graph, i)->steps, company,
                      has_ends || company.from >= company.to, useful);
    find_pool(survey);
}

void weft_survey_deinit(WeftSurvey *survey)
{
    g_free(survey->duties);
    g_free(survey->times);
    g_free(survey->is_in_pool);
}

void weft_bottleneck_add(WeftBottleneck *bottleneck, const WeftStep *step, double time)
{
    bottleneck->time += time;
    bottleneck->range = (WeftRange){MIN(bottleneck->range.from, step->range.from),
                                    MAX(bottleneck->range.to, step->range.to)};
}

void weft_bottleneck_deinit(WeftBottleneck *bottleneck)
{
    g_free(bottleneck->limit.object);
    g_free(bottleneck->reason);
}

uint32_t weft_survey_main_stack(const WeftSurvey *survey, WeftTally *stacks)
{
    g_autoptr(GArray) shares = weft_tally_finish(stacks);
    return weft_shares_majority(&survey->study->trace->stacks, shares);
}

WeftFigure weft_survey_share(const WeftSurvey *survey, double time)
{
    const int64_t part = (int64_t)MIN(time, survey->job);
    return time < WEFT_NOTICEABLE * survey->job
               ? weft_format_percent(part, (int64_t)survey->job)
               : weft_format_whole_percent(part, (int64_t)survey->job);
}
