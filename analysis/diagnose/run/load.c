#include "analysis/diagnose/run/load.h"

#include "analysis/classify/names.h"
#include "analysis/model/runs.h"
#include "analysis/query/sched/runnable.h"
#include "analysis/query/sched/usage.h"

static bool is_third_party(const WeftLoad *load, const WeftTrace *trace, uint32_t thread)
{
    return thread < trace->thread_count && !trace->is_target[thread] && !load->has_thread[thread];
}

/* A thread that third processes keep from a CPU would have time to spare without them. */
static int64_t measure_demand(const WeftLoad *load, const WeftScope *server)
{
    g_autoptr(WeftScope) scope = weft_scope_copy(server);
    weft_scope_set_threads(scope, &load->busiest, 1);
    g_autoptr(WeftRunnable) runnable = weft_runnable_create(scope);
    int64_t demand = load->busiest_cpu + runnable->total;
    for (guint i = 0; i < runnable->holders->len; i++) {
        const WeftShare *holder = &g_array_index(runnable->holders, WeftShare, i);
        demand -= is_third_party(load, scope->trace, holder->index) ? holder->time : 0;
    }
    return demand;
}

/* `taken` is the CPU time of third processes. */
static bool is_crowded_out(const WeftLoad *load, const WeftScope *scope, const bool *may_use_cpu,
                           int64_t taken)
{
    const WeftTrace *trace = scope->trace;
    const int64_t length = weft_range_length(scope->range);
    int64_t capacity = 0;
    int64_t idle = 0;
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
        WeftCpuShares shares;
        weft_cpu_track_shares(&trace->cpus[cpu].track, trace->is_target, scope->range, &shares);
        capacity += may_use_cpu[cpu] ? length : 0;
        idle += may_use_cpu[cpu] ? shares.idle + shares.unknown : 0;
    }
    const double little = (1 - WEFT_SATURATED) * (double)capacity;
    return (double)idle < little && (double)taken > little && !weft_load_is_saturated(load, length);
}

WeftLoad *weft_load_create(const WeftScope *scope, const bool *may_use_cpu)
{
    const WeftTrace *trace = scope->trace;
    if (!weft_trace_has_load(trace))
        return NULL;
    const int64_t first = g_ascii_strtoll(weft_trace_info(trace, "load_tid"), NULL, 10);
    WeftLoad *load = g_malloc0(sizeof *load + trace->thread_count * sizeof(bool));
    load->busiest = WEFT_NONE;
    int64_t taken = 0;
    /* A thread comes after the one that started it. */
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        load->has_thread[i] = !trace->is_target[i] &&
                              (thread->kernel_tid == first ||
                               (thread->creator != WEFT_NONE && load->has_thread[thread->creator]));
        WeftShares shares;
        weft_track_shares(&thread->track, scope->range, &shares);
        if (is_third_party(load, trace, i) && !weft_thread_is_recorders(trace, i))
            taken += shares.state[WEFT_STATE_RUNNING];
        if (!load->has_thread[i])
            continue;
        load->cpu += shares.state[WEFT_STATE_RUNNING];
        if (shares.state[WEFT_STATE_RUNNING] > load->busiest_cpu) {
            load->busiest = i;
            load->busiest_cpu = shares.state[WEFT_STATE_RUNNING];
        }
    }
    load->busiest_demand = load->busiest == WEFT_NONE ? 0 : measure_demand(load, scope);
    load->is_crowded_out = is_crowded_out(load, scope, may_use_cpu, taken);
    return load;
}

bool weft_load_holds_up(const WeftLoad *load, const WeftStep *step)
{
    if (load && step->denial == WEFT_DENIAL_PROCESS)
        return load->has_thread[step->intruder];
    if (!load || !weft_step_is_of_wait(step) || step->kind == WEFT_STEP_AWAIT ||
        step->kind == WEFT_STEP_ACQUIRE)
        return false;
    if (step->wait->waker_kind == WEFT_WAKER_THREAD)
        return load->has_thread[step->wait->waker] && weft_reason_passes_work(step->reason);
    return step->reason == WEFT_REASON_SOCKET || step->reason == WEFT_REASON_POLL;
}

/* The CPU for which the sender of a request is queued; or WEFT_NONE. The busiest thread stands for
 * a sender that is not known. */
static uint32_t find_senders_queue(const WeftLoad *load, const WeftTrace *trace,
                                   const WeftWait *wait, int64_t time)
{
    const uint32_t sender = wait->waker_kind == WEFT_WAKER_THREAD ? wait->waker : load->busiest;
    if (sender == WEFT_NONE)
        return WEFT_NONE;
    const WeftTrack *track = &trace->threads[sender].track;
    const uint32_t interval = weft_track_find(track, time);
    return interval != WEFT_NONE && weft_state_is_runnable(track->state[interval])
               ? track->detail[interval]
               : WEFT_NONE;
}

/* One instant speaks for the step. Unless a third process has the very CPU that the thread is
 * queued for, one of those that the server lacks speaks for all. Over many steps, that comes out
 * even. */
uint32_t weft_load_find_intruder(const WeftLoad *load, const WeftTrace *trace, const WeftStep *step)
{
    if (!weft_load_holds_up(load, step) || step->denial == WEFT_DENIAL_WAKEUP)
        return WEFT_NONE;
    const int64_t middle = step->range.from + weft_range_length(step->range) / 2;
    const uint32_t cpu = step->kind == WEFT_STEP_DENIED
                             ? step->target
                             : find_senders_queue(load, trace, step->wait, middle);
    if (cpu == WEFT_NONE)
        return WEFT_NONE;
    uint32_t occupant = weft_cpu_occupant(trace, cpu, middle);
    for (uint32_t i = 0; i < trace->cpu_count && !is_third_party(load, trace, occupant); i++) {
        occupant =
            weft_cpu_occupant(trace, (uint32_t)(((uint64_t)middle + i) % trace->cpu_count), middle);
        if (occupant >= trace->thread_count || load->has_thread[occupant])
            break;
    }
    return is_third_party(load, trace, occupant) ? occupant : WEFT_NONE;
}
