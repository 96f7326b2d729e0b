#include "analysis/diagnose/run/study.h"

#include "analysis/classify/runtimes/managed.h"
#include "analysis/diagnose/run/workers.h"

/* A diagnosis replays its graph some twenty times. These bound that work to about a second for a
 * whole job, and to a small part of the time that loading takes for any other trace. */
#define MOST_INTERVALS_OF_A_JOB 500000
#define MOST_OTHER_INTERVALS 60000

static void narrow_to_life(WeftScope *scope)
{
    WeftRange life = {scope->range.to, scope->range.from};
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftRange own = weft_thread_life(&scope->trace->threads[scope->threads[i]]);
        life = (WeftRange){MIN(life.from, own.from), MAX(life.to, own.to)};
    }
    scope->range = weft_range_intersect(scope->range, life);
    scope->range.to = MAX(scope->range.to, scope->range.from);
}

WeftStudy *weft_study_create(const WeftScope *scope, WeftStudyKind kind, uint32_t threads,
                             const WeftStudy *base)
{
    const WeftTrace *trace = scope->trace;
    WeftStudy *study = g_new0(WeftStudy, 1);
    study->trace = trace;
    study->scope = weft_scope_copy(scope);
    narrow_to_life(study->scope);
    study->base = base;
    study->work = 1;
    study->kind = kind;
    study->is_whole = kind != WEFT_STUDY_ALONE || trace->end.exit_status == 0;
    study->wall = weft_range_length(study->scope->range);
    WeftShares shares;
    weft_scope_shares(study->scope, &shares);
    study->cpu = shares.state[WEFT_STATE_RUNNING];

    study->is_housekeeping = g_new0(bool, study->trace->thread_count + 1);
    for (uint32_t i = 0; i < study->scope->thread_count; i++) {
        const uint32_t thread = study->scope->threads[i];
        study->is_housekeeping[thread] =
            weft_thread_is_housekeeping(&study->trace->stacks, &study->trace->threads[thread]);
    }
    study->is_worker = weft_scope_workers(study->scope);
    study->may_use_cpu = g_new0(bool, trace->cpu_count + 1);
    study->usable_cpus = weft_scope_usable_cpus(study->scope, study->may_use_cpu);
    if (kind == WEFT_STUDY_COMPARED)
        study->load = weft_load_create(study->scope, study->may_use_cpu);
    study->threads = threads ? threads : weft_scope_worker_count(study->scope, study->is_worker);
    study->cpus = MIN(study->threads, study->usable_cpus);

    study->operations = weft_classify_operations(&trace->stacks);
    study->locks = weft_lock_sites_create(study->scope, study->operations);
    study->lines = weft_cache_lines_create(study->scope);
    const WeftGraphSource source = {study->scope,
                                    study->may_use_cpu,
                                    study->is_worker,
                                    study->operations,
                                    study->locks->use_of_lock,
                                    study->is_whole ? MOST_INTERVALS_OF_A_JOB
                                                    : MOST_OTHER_INTERVALS};
    study->graph = weft_graph_create(&source);
    study->signals = weft_signal_uses(&source, study->graph, study->threads);
    return study;
}

void weft_study_destroy(WeftStudy *study)
{
    g_free(study->load);
    g_free(study->signals);
    weft_graph_destroy(study->graph);
    weft_cache_lines_destroy(study->lines);
    weft_lock_sites_destroy(study->locks);
    g_free(study->operations);
    g_free(study->may_use_cpu);
    g_free(study->is_worker);
    g_free(study->is_housekeeping);
    weft_scope_destroy(study->scope);
    g_free(study);
}

int64_t weft_study_sample_time(const WeftStudy *study)
{
    int64_t samples = 0;
    for (uint32_t i = 0; i < study->scope->thread_count; i++) {
        const WeftSlice slice = weft_thread_samples(
            &study->trace->threads[study->scope->threads[i]], study->scope->range);
        samples += slice.end - slice.first;
    }
    return MAX(study->cpu / MAX(samples, 1), 1);
}

bool weft_study_is_of_wakeups_mutex(const WeftStudy *study, const WeftStep *step)
{
    uint32_t lock = weft_step_lock(step);
    if (weft_study_operations(study, step) & WEFT_OP_LOCKING) {
        const WeftLockUse *use =
            study->locks->use_of_function[weft_study_inner_function(study, step->sample->stack)];
        lock = use ? use->lock : WEFT_NONE;
    }
    return lock != WEFT_NONE && study->signals[lock].comes_with_wakeups;
}
