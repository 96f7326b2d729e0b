/* A periodic or request-driven thread is held up for long enough to matter. */
#include "analysis/classify/names.h"
#include "analysis/diagnose/account/prose.h"
#include "analysis/diagnose/latency/latency.h"

#define MICROSECOND INT64_C(1000)

/* A cycle is late after half its period, within these bounds. Below the first of each pair lie the
 * delays of any quiet machine; past the second, a delay matters whatever the period. */
#define LEAST_REAL_TIME (250 * MICROSECOND)
#define MOST_REAL_TIME (2000 * MICROSECOND)
#define LEAST_FAIR (1000 * MICROSECOND)
#define MOST_FAIR (5000 * MICROSECOND)
/* A request is late after this many times its usual work, and no sooner than a time slice. */
#define REQUEST_FACTOR 5
#define LEAST_REQUEST (3000 * MICROSECOND)
/* It takes this many late cycles for a finding, or one that is this many times over the limit. */
#define ENOUGH 3
/* What any machine does now and then must affect at least one cycle in this many. */
#define RARE 100
/* Or it must once last this long, which is several time slices. */
#define LONG_STALL (20000 * MICROSECOND)

typedef struct {
    const WeftLatencyCase *found;
    const WeftPace *pace;
    bool is_real_time;
    bool minds_cpu;    /* waits for a CPU count; in a busy program they are to be expected */
    bool is_outranked; /* it holds locks for more urgent threads, so those may preempt it at will */
    int64_t limit;
    uint64_t cycles;
    int64_t longest; /* of their delays, whatever its cause */
} Judge;

/* Some late cycles, and the worst of them. */
typedef struct {
    uint64_t count;
    int64_t total;
    int64_t worst;
    WeftCycle cycle;
    WeftStall stall; /* its largest that counts */
} Lateness;

static int64_t find_limit(const Judge *judge)
{
    const WeftPace *pace = judge->pace;
    if (pace->kind != WEFT_PACE_REQUESTS && judge->is_real_time)
        return CLAMP(pace->period / 2, LEAST_REAL_TIME, MOST_REAL_TIME);
    /* Beside the program's own busy threads, only a deadline that is in danger matters. */
    if (pace->kind == WEFT_PACE_FIXED_RATE && !judge->found->is_paced)
        return MAX(pace->period / 2, MOST_FAIR);
    if (pace->kind != WEFT_PACE_REQUESTS)
        return CLAMP(pace->period / 2, LEAST_FAIR, MOST_FAIR);
    WeftDurations work;
    WeftDistribution usual;
    weft_durations_init(&work, pace->trace->threads[pace->thread].wait_count);
    for (WeftCycle cycle = {0}; weft_pace_next_cycle(pace, &cycle);)
        weft_durations_add(&work, cycle.running + cycle.io);
    weft_durations_finish(&work, &usual);
    return MAX(REQUEST_FACTOR * usual.median, LEAST_REQUEST);
}

static WeftPriority priority_in(const Judge *judge, uint32_t thread, const WeftStall *stall)
{
    return weft_priorities_at(&judge->pace->trace->threads[thread].priorities,
                              stall->longest.to - 1);
}

static bool overruns(const WeftPace *pace, const WeftCycle *cycle)
{
    return pace->kind == WEFT_PACE_FIXED_RATE && weft_range_length(cycle->range) > pace->period;
}

/* A program that ranks its threads means the more urgent to come first, until that costs a cycle.
 */
static bool is_intended(const Judge *judge, const WeftCycle *cycle, const WeftStall *stall)
{
    const WeftPace *pace = judge->pace;
    const WeftPriority other = priority_in(judge, stall->cpu.thread, stall);
    if (!judge->found->study->scope->has_thread[stall->cpu.thread] ||
        other.level >= priority_in(judge, pace->thread, stall).level)
        return false;
    return judge->is_outranked || weft_priority_is_boosted(other) ||
           !(overruns(pace, cycle) || cycle->wake_delay >= MAX(pace->period / 2, judge->limit));
}

static bool is_kernels_chore(const Judge *judge, const WeftStall *stall)
{
    return stall->kind == WEFT_STALL_CPU && stall->cpu.kind == WEFT_DELAY_THREAD &&
           judge->pace->trace->threads[stall->cpu.thread].is_kernel;
}

/* Whether something that the user can change caused it. */
static bool counts(const Judge *judge, const WeftCycle *cycle, const WeftStall *stall)
{
    const WeftPace *pace = judge->pace;
    if (stall->lock != WEFT_NONE && judge->found->is_inverted[stall->lock])
        return false;
    if (stall->kind == WEFT_STALL_WAIT)
        return stall->holder != WEFT_NONE || pace->kind == WEFT_PACE_REQUESTS ||
               overruns(pace, cycle);
    /* With inheritance, a wait is as short as the critical section lets it be. */
    if (stall->holder != WEFT_NONE &&
        weft_priority_is_boosted(priority_in(judge, stall->holder, stall)))
        return false;
    if (stall->kind == WEFT_STALL_WORK)
        return judge->minds_cpu || pace->kind == WEFT_PACE_REQUESTS;
    const WeftDelayKind kind = stall->cpu.kind;
    if (!judge->minds_cpu || kind == WEFT_DELAY_IDLE || kind == WEFT_DELAY_UNKNOWN ||
        is_kernels_chore(judge, stall))
        return false;
    return kind != WEFT_DELAY_THREAD ||
           (stall->kind == WEFT_STALL_CPU &&
            !weft_thread_is_recorders(pace->trace, stall->cpu.thread) &&
            !is_intended(judge, cycle, stall));
}

/* The delays that a hypervisor, a CPU's deep sleep or the kernel's own threads cause. */
static bool is_machines(const Judge *judge, const WeftCycle *cycle, const WeftStall *stall)
{
    (void)cycle;
    return judge->minds_cpu &&
           (is_kernels_chore(judge, stall) ||
            (judge->pace->kind == WEFT_PACE_FIXED_RATE &&
             (stall->kind == WEFT_STALL_LATE_TIMER || stall->cpu.kind == WEFT_DELAY_IDLE)));
}

typedef bool Test(const Judge *judge, const WeftCycle *cycle, const WeftStall *stall);

static void add_cycle(Lateness *late, const Judge *judge, const WeftCycle *cycle,
                      const GArray *stalls, Test *test)
{
    const WeftStall *largest = NULL;
    int64_t time = 0;
    for (guint i = stalls->len; i-- > 0;) {
        const WeftStall *stall = &g_array_index(stalls, WeftStall, i);
        if (test(judge, cycle, stall)) {
            largest = stall;
            time += stall->time;
        }
    }
    if (!largest ||
        time < (test == is_machines ? MAX(judge->pace->period, judge->limit) : judge->limit))
        return;
    late->count++;
    late->total += time;
    if (time > late->worst)
        *late = (Lateness){late->count, late->total, time, *cycle, *largest};
}

static WeftCause find_cause(const WeftTrace *trace, const WeftStall *stall)
{
    if (stall->lock != WEFT_NONE)
        return trace->locks[stall->lock].kind == WEFT_REASON_KERNEL_LOCK
                   ? WEFT_CAUSE_KERNEL_LOCK_CONTENTION
                   : WEFT_CAUSE_LOCK_CONTENTION;
    if (stall->kind == WEFT_STALL_WAIT)
        return weft_reason_is_lock(stall->reason) ? WEFT_CAUSE_LOCK_CONTENTION : WEFT_CAUSE_IO_WAIT;
    return stall->cpu.kind == WEFT_DELAY_THROTTLED ? WEFT_CAUSE_CPU_QUOTA
                                                   : WEFT_CAUSE_SCHEDULING_LATENCY;
}

static const char *advise(const Judge *judge, const WeftStall *stall)
{
    if (stall->kind == WEFT_STALL_WAIT)
        return stall->holder != WEFT_NONE
                   ? "Release the lock before waiting: copy what is needed under it, and do the "
                     "I/O or the sleep outside."
                   : "Hand the I/O to another thread, and lock or touch the memory beforehand.";
    if (stall->lock != WEFT_NONE)
        return "Hold the lock for less time, or let this thread read a copy that needs no lock.";
    if (stall->cpu.kind == WEFT_DELAY_THROTTLED)
        return "Raise the cgroup's CPU limit, or shorten its period.";
    if (stall->cpu.kind == WEFT_DELAY_IRQ || stall->cpu.kind == WEFT_DELAY_SOFTIRQ)
        return "Move those interrupts to another CPU, or this thread away from them.";
    if (stall->kind != WEFT_STALL_CPU || stall->cpu.kind != WEFT_DELAY_THREAD)
        return "The CPU itself was slow to respond. In a virtual machine that is the host's doing; "
               "otherwise limit the idle states, such as through /dev/cpu_dma_latency.";
    if (judge->is_real_time && priority_in(judge, stall->cpu.thread, stall).level >
                                   priority_in(judge, judge->pace->thread, stall).level)
        return "That thread is less urgent, so it was in kernel code that cannot be preempted, or "
               "real-time threads were throttled. Keep the two on different CPUs, or boot with "
               "preempt=full.";
    return "Give this thread a more urgent priority than that one (chrt -f), or keep the two on "
           "different CPUs (taskset).";
}

static char *summarise(const Judge *judge, const Lateness *late)
{
    const WeftPace *pace = judge->pace;
    const WeftStudy *study = judge->found->study;
    g_autoptr(GArray) stalls =
        weft_stalls_split(judge->found->stalls, pace->thread, late->cycle.range);
    g_autofree char *name =
        weft_stall_name_thread(pace->trace, pace->thread, late->cycle.range.from);
    g_autofree char *parts = weft_stalls_describe(pace->trace, stalls);
    g_autofree char *held_in = weft_prose_place(study, late->stall.holder_stack, NULL);
    const bool is_periodic = pace->kind != WEFT_PACE_REQUESTS;
    GString *text = g_string_new(name);
    if (is_periodic)
        g_string_append_printf(text, " wakes every %s", weft_format_duration(pace->period).text);
    else
        g_string_append(text, " serves requests");
    g_string_append_printf(text, ", and was delayed by up to %s. It spent %s.",
                           weft_format_duration(late->cycle.delay).text, parts);
    if (held_in)
        g_string_append_printf(text, " The lock is held in %s.", held_in);
    g_string_append_printf(
        text, " %s of its %s %s %s more than %s late.", weft_format_count(late->count).text,
        weft_format_count(judge->cycles).text, is_periodic ? "cycles" : "requests",
        late->count == 1 ? "was" : "were", weft_format_duration(judge->limit).text);
    if (judge->longest > late->cycle.delay)
        g_string_append_printf(text, " Its longest delay of all, %s, had another cause.",
                               weft_format_duration(judge->longest).text);
    return g_string_free(text, FALSE);
}

static void add_finding(const Judge *judge, const Lateness *late)
{
    const WeftStudy *study = judge->found->study;
    const WeftStall *stall = &late->stall;
    WeftFinding finding = weft_latency_finding(study, stall, late->cycle.range);
    finding.cause = find_cause(study->trace, stall);
    finding.cost = late->total;
    finding.delay = late->cycle.delay;
    finding.summary = summarise(judge, late);
    finding.advice = g_strdup(advise(judge, stall));
    if (!finding.function) {
        finding.stack = judge->pace->stack;
        finding.function = weft_study_culprit(study, finding.stack);
    }
    const uint32_t culprit = stall->holder != WEFT_NONE      ? stall->holder
                             : stall->kind == WEFT_STALL_CPU ? stall->cpu.thread
                                                             : WEFT_NONE;
    if (culprit != WEFT_NONE)
        g_array_append_val(finding.threads, culprit);
    if (culprit != WEFT_NONE && !finding.object)
        finding.object = g_strdup(study->trace->threads[culprit].name);
    g_array_append_val(finding.threads, judge->pace->thread);
    g_array_append_val(judge->found->findings, finding);
}

static bool is_ever_boosted(const WeftPriorities *priorities)
{
    for (uint32_t i = 0; i < priorities->count; i++) {
        if (weft_priority_is_boosted(priorities->steps[i]))
            return true;
    }
    return false;
}

static Judge create_judge(const WeftLatencyCase *found, const WeftPace *pace)
{
    Judge judge = {
        .found = found,
        .pace = pace,
        .is_real_time = weft_pace_is_real_time(pace),
        .is_outranked = found->is_outranked[pace->thread] ||
                        is_ever_boosted(&pace->trace->threads[pace->thread].priorities),
    };
    judge.minds_cpu = judge.is_real_time || pace->kind == WEFT_PACE_FIXED_RATE ||
                      (pace->kind == WEFT_PACE_REQUESTS ? found->is_mostly_idle : found->is_paced);
    judge.limit = find_limit(&judge);
    return judge;
}

void weft_find_late_cycles(WeftLatencyCase *found, const WeftPace *pace)
{
    Judge judge = create_judge(found, pace);
    Lateness own = {0}, machine = {0};
    for (WeftCycle cycle = {0}; weft_pace_next_cycle(pace, &cycle); judge.cycles++) {
        judge.longest = MAX(judge.longest, cycle.delay);
        if (cycle.delay < judge.limit)
            continue;
        g_autoptr(GArray) stalls = weft_stalls_split(found->stalls, pace->thread, cycle.range);
        add_cycle(&own, &judge, &cycle, stalls, counts);
        add_cycle(&machine, &judge, &cycle, stalls, is_machines);
    }
    const uint64_t often = MAX(ENOUGH, judge.cycles / RARE);
    /* No request has a deadline, and any may meet another process or a slow disk. */
    const bool may_be_chance =
        pace->kind == WEFT_PACE_REQUESTS && own.stall.kind != WEFT_STALL_WORK &&
        !(own.stall.kind == WEFT_STALL_WAIT && own.stall.holder != WEFT_NONE);
    if (may_be_chance ? own.count >= often
                      : own.count >= ENOUGH || own.worst >= ENOUGH * judge.limit)
        add_finding(&judge, &own);
    else if (machine.count >= often ||
             (machine.worst >= LONG_STALL && pace->kind == WEFT_PACE_FIXED_RATE))
        add_finding(&judge, &machine);
}
