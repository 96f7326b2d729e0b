#include "analysis/diagnose/cause.h"
#include "analysis/diagnose/charging.h"

static bool is_openmp_wait(const WeftSampleView *view)
{
    return (view->operations & WEFT_OP_OPENMP) &&
           !(view->operations & (WEFT_OP_LOCKING | WEFT_OP_THREAD_LIFE)) &&
           ((view->sample->access & WEFT_ACCESS_WAIT_LOOP) ||
            (view->operations & WEFT_OP_SPIN_CALL));
}

static bool claim(WeftStudy *study, const WeftSampleView *view)
{
    for (const WeftCauseRules *const *rules = weft_cause_rules(); *rules; rules++) {
        WeftCharge charge = {
            .cause = (*rules)->cause,
            .stack = view->sample->stack,
            .thread = view->thread,
            .object = WEFT_NONE,
            .spent_in = weft_study_culprit(study, view->sample->stack),
            .is_cpu = true,
            .time = study->sample_time,
        };
        if ((*rules)->claim_sample && (*rules)->claim_sample(study, view, &charge)) {
            study->spins_in[view->sample->stack] |= charge.cause == WEFT_CAUSE_SPINNING;
            weft_ledger_add(&study->ledger, &charge, view->sample->time);
            return true;
        }
    }
    return false;
}

static void charge_sample(WeftStudy *study, uint32_t thread, const WeftSample *sample)
{
    const WeftSampleView view = {
        .thread = thread,
        .sample = sample,
        .operations = study->operations[sample->stack],
        .line = weft_cache_lines_find(study->lines, thread, sample),
    };
    if (is_openmp_wait(&view)) {
        weft_charge_spinner(study, thread, sample);
    } else if (!claim(study, &view)) {
        WeftPlainWork *plain = &study->plain[weft_study_culprit(study, sample->stack)];
        /* Taken from well inside the samples, so that it is not one of the start-up. */
        if (plain->samples++ == 0 || (plain->samples & (plain->samples - 1)) == 0)
            plain->stack = sample->stack;
        plain->memory_samples += (sample->access & (WEFT_ACCESS_LOAD | WEFT_ACCESS_STORE)) != 0;
    }
}

void weft_charge_samples(WeftStudy *study)
{
    for (uint32_t i = 0; i < study->scope->thread_count; i++) {
        const WeftThread *thread = &study->trace->threads[study->scope->threads[i]];
        const WeftSlice slice = weft_thread_samples(thread, study->scope->range);
        for (uint32_t k = slice.first; k < slice.end; k++)
            charge_sample(study, study->scope->threads[i], &thread->samples[k]);
    }
}
