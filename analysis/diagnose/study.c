#include "analysis/diagnose/study.h"

#include "analysis/diagnose/charging.h"
#include "analysis/diagnose/delays.h"
#include "analysis/diagnose/roles.h"
#include "analysis/diagnose/workers.h"
#include "analysis/query/sched/affinity.h"

#include <string.h>

/* Starting and ending a thread costs some tens of microseconds. That adds up to a share of a run
 * only if there are many threads, each shorter than this. */
#define SHORT_LIFE (INT64_C(5) * 1000 * 1000)
#define MIN_SHORT_THREADS 40

/* Page faults and mapping calls count as contention if threads also wait or spin for each other in
 * them for this share of their time. */
#define MIN_MEMORY_WAIT_SHARE 0.1

/* A stack is under a lock if over one in this many of its samples are of a holder with waiters. */
#define HELD_PARTS 3

/* How far to look, each way, for a thread's wait on a held lock. */
#define NEARBY_WAITS 8

static void narrow_to_life(WeftScope *scope)
{
    WeftRange life = {scope->range.to, scope->range.from};
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftRange own = weft_thread_life(&scope->trace->threads[scope->threads[i]]);
        life = (WeftRange){MIN(life.from, own.from), MAX(life.to, own.to)};
    }
    scope->range = weft_range_intersect(scope->range, life);
}

static void map_functions(WeftStudy *study, const WeftLockUse *use, const GArray *stacks)
{
    for (guint i = 0; i < stacks->len; i++) {
        const uint32_t function =
            weft_study_culprit(study, g_array_index(stacks, WeftShare, i).index);
        if (function && !study->lock_of_function[function])
            study->lock_of_function[function] = use;
    }
}

static void index_locks(WeftStudy *study)
{
    study->locks = weft_scope_locks(study->scope, WEFT_LOCKS_HELD);
    study->use_of_lock = g_new0(const WeftLockUse *, study->trace->lock_count);
    study->use_at_address = g_hash_table_new(g_int64_hash, g_int64_equal);
    study->lock_of_function = g_new0(const WeftLockUse *, study->trace->stacks.function_count);
    for (guint i = 0; i < study->locks->len; i++) {
        const WeftLockUse *use = &g_array_index(study->locks, WeftLockUse, i);
        study->use_of_lock[use->lock] = use;
        if (study->trace->locks[use->lock].kind == WEFT_REASON_KERNEL_LOCK)
            continue;
        const uint64_t *address = &study->trace->locks[use->lock].address;
        if (!g_hash_table_contains(study->use_at_address, address))
            g_hash_table_insert(study->use_at_address, (gpointer)address, (gpointer)use);
        map_functions(study, use, use->holder_stacks);
        map_functions(study, use, use->waiter_stacks);
    }
}

static void mark_held_stacks(WeftStudy *study, const uint32_t *samples_of_stack)
{
    study->is_under_lock = g_new0(bool, study->trace->stacks.stack_count);
    for (guint i = 0; i < study->locks->len; i++) {
        const GArray *work = g_array_index(study->locks, WeftLockUse, i).holder_work;
        for (guint k = 0; k < work->len; k++) {
            const WeftShare *share = &g_array_index(work, WeftShare, k);
            study->is_under_lock[share->index] |=
                share->count > samples_of_stack[share->index] / HELD_PARTS;
        }
    }
}

static void weigh_samples(WeftStudy *study)
{
    g_autofree uint32_t *samples_of_stack = g_new0(uint32_t, study->trace->stacks.stack_count);
    uint64_t samples = 0;
    study->contends_in = g_new0(bool, study->trace->stacks.function_count);
    uint64_t in_memory = 0;
    uint64_t spinning = 0;
    for (uint32_t i = 0; i < study->scope->thread_count; i++) {
        const WeftThread *thread = &study->trace->threads[study->scope->threads[i]];
        const WeftSlice slice = weft_thread_samples(thread, study->scope->range);
        samples += slice.end - slice.first;
        for (uint32_t k = slice.first; k < slice.end; k++) {
            const uint16_t operations = study->operations[thread->samples[k].stack];
            samples_of_stack[thread->samples[k].stack]++;
            if (operations & WEFT_OP_CONTENDED)
                study->contends_in[weft_study_culprit(study, thread->samples[k].stack)] = true;
            in_memory += (operations & WEFT_OP_MEMORY) != 0;
            spinning += (operations & WEFT_OP_MEMORY) && (operations & WEFT_OP_KERNEL_SPIN);
        }
    }
    mark_held_stacks(study, samples_of_stack);
    study->sample_time = samples ? study->cpu / (int64_t)samples : 0;

    int64_t waited = (int64_t)spinning * study->sample_time;
    for (guint i = 0; i < study->locks->len; i++) {
        const WeftLockUse *use = &g_array_index(study->locks, WeftLockUse, i);
        if (study->operations[weft_shares_top(use->waiter_stacks, 0)] & WEFT_OP_MEMORY)
            waited += use->waits.total;
    }
    study->has_memory_contention =
        study->cpus > 1 &&
        (double)waited > MIN_MEMORY_WAIT_SHARE * (double)in_memory * (double)study->sample_time;
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void list_turnover(WeftStudy *study)
{
    study->turnover = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (uint32_t i = 0; i < study->scope->thread_count; i++) {
        const WeftThread *thread = &study->trace->threads[study->scope->threads[i]];
        const WeftRange life = weft_thread_life(thread);
        WeftShares shares;
        weft_track_shares(&thread->track, life, &shares);
        if (!thread->was_born || !thread->has_ended ||
            shares.state[WEFT_STATE_RUNNING] > SHORT_LIFE ||
            study->trace->processes[thread->process].threads[0] == study->scope->threads[i])
            continue;
        study->short_threads++;
        g_array_append_vals(study->turnover, (const int64_t[]){life.from, life.to}, 2);
    }
    if (study->short_threads < MIN_SHORT_THREADS)
        g_array_set_size(study->turnover, 0);
    g_array_sort(study->turnover, compare_times);
}

WeftStudy *weft_study_create(const WeftScope *scope, uint32_t threads, bool is_alone)
{
    const WeftTrace *trace = scope->trace;
    WeftStudy *study = g_new0(WeftStudy, 1);
    study->trace = trace;
    study->scope = weft_scope_copy(scope);
    narrow_to_life(study->scope);
    study->is_alone = is_alone;
    study->is_whole = !is_alone || trace->end.exit_status == 0;
    study->wall = weft_range_length(study->scope->range);
    WeftShares shares;
    weft_scope_shares(study->scope, &shares);
    study->cpu = shares.state[WEFT_STATE_RUNNING];
    study->is_worker = weft_scope_workers(study->scope);
    if (threads == 0)
        threads = weft_scope_worker_count(study->scope, study->is_worker);
    study->cpus = MIN(threads, weft_trace_usable_cpus(trace));

    study->may_use_cpu = g_new0(bool, trace->cpu_count + 1);
    weft_cpus_add(trace, trace->start_cpus, study->may_use_cpu);

    study->operations = weft_classify_operations(&trace->stacks);
    index_locks(study);
    weigh_samples(study);
    list_turnover(study);
    study->lines = weft_cache_lines_create(study->scope);
    study->roles = weft_roles_create(study);
    study->delays = weft_delays_create(study->scope);

    weft_ledger_init(&study->ledger, study->scope->range);
    study->plain = g_new0(WeftPlainWork, trace->stacks.function_count);
    study->spins_in = g_new0(bool, trace->stacks.stack_count);
    weft_charge_samples(study);
    weft_charge_idle_time(study);
    return study;
}

void weft_study_destroy(WeftStudy *study)
{
    g_free(study->spins_in);
    g_free(study->plain);
    weft_ledger_deinit(&study->ledger);
    weft_delays_destroy(study->delays);
    weft_roles_destroy(study->roles);
    weft_cache_lines_destroy(study->lines);
    g_array_unref(study->turnover);
    g_free(study->lock_of_function);
    g_hash_table_unref(study->use_at_address);
    g_free(study->use_of_lock);
    g_array_unref(study->locks);
    g_free(study->contends_in);
    g_free(study->is_under_lock);
    g_free(study->may_use_cpu);
    g_free(study->operations);
    g_free(study->is_worker);
    weft_scope_destroy(study->scope);
    g_free(study);
}

const WeftWait *weft_study_nearby_wait(const WeftStudy *study, uint32_t thread, int64_t time,
                                       bool is_held)
{
    const WeftThread *subject = &study->trace->threads[thread];
    const uint32_t passed = weft_thread_waits(subject, (WeftRange){INT64_MIN, time + 1}).end;
    if (!is_held)
        return subject->wait_count ? &subject->waits[MAX(passed, 1) - 1] : NULL;
    for (uint32_t step = 0; step < 2 * NEARBY_WAITS; step++) {
        const uint32_t index = step % 2 ? passed + step / 2 : passed - 1 - step / 2;
        const uint32_t lock = index < subject->wait_count ? subject->waits[index].lock : WEFT_NONE;
        if (lock != WEFT_NONE && study->use_of_lock[lock] &&
            study->trace->locks[lock].kind != WEFT_REASON_KERNEL_LOCK)
            return &subject->waits[index];
    }
    return NULL;
}
