/* Shares out the time for which the program left CPUs idle.
 *
 * The total is exact. It is split by looking at instants spread evenly over the run, which costs
 * the same however many events there are and is accurate to under a percent. */
#include "analysis/diagnose/cause.h"
#include "analysis/diagnose/charging.h"
#include "analysis/diagnose/roles.h"
#include "analysis/query/live_threads.h"

#include <math.h>

#define MAX_INSTANTS 10000
#define MIN_INSTANTS 1000
/* Each instant visits every thread. */
#define MAX_VISITS 2000000
/* Steps of the golden ratio keep the instants from falling in with a program's own rhythm. */
#define GOLDEN_STEP 0.6180339887498949

typedef struct {
    WeftStudy *study;
    int64_t time;
    GArray *threads; /* WeftPresence, of those that exist */
    uint32_t running;
    uint32_t active;
    const WeftPresence *working; /* one of the working threads, or NULL */
    int64_t weight;              /* the time that one CPU stands for */
    int64_t idle;                /* the CPUs still to be explained */
    bool is_cpu;
    bool has_first;
    WeftCharge first;
} Instant;

/* `threads` holds at least those that exist then. */
static void look(Instant *instant, const uint32_t *threads, uint32_t count)
{
    const WeftStudy *study = instant->study;
    g_array_set_size(instant->threads, 0);
    for (uint32_t i = 0; i < count; i++) {
        WeftPresence presence;
        if (weft_presence_find(study, threads[i], instant->time, &presence))
            g_array_append_val(instant->threads, presence);
    }
    for (guint i = 0; i < instant->threads->len; i++) {
        const WeftPresence *presence = &g_array_index(instant->threads, WeftPresence, i);
        const bool is_worker = study->is_worker[presence->thread];
        /* A thread whose state is not known may be running, so its CPU goes unexplained. */
        instant->running += presence->moment.state == WEFT_STATE_RUNNING ||
                            presence->moment.state == WEFT_STATE_UNKNOWN;
        instant->active +=
            is_worker && (weft_presence_is_working(presence) || presence->is_interrupted);
        if (weft_presence_is_working(presence) &&
            (!instant->working || (is_worker && !study->is_worker[instant->working->thread])))
            instant->working = presence;
    }
}

static void book(Instant *instant, WeftCharge charge, int64_t cpus)
{
    charge.spent_in = WEFT_NONE;
    charge.is_cpu = instant->is_cpu;
    charge.time = instant->weight * cpus;
    weft_ledger_add(&instant->study->ledger, &charge, instant->time);
    instant->idle -= cpus;
    if (!instant->has_first)
        instant->first = charge;
    instant->has_first = true;
}

static WeftCharge blank_charge(const WeftCauseRules *rules, const WeftPresence *culprit)
{
    return (WeftCharge){.cause = rules->cause,
                        .stack = culprit->moment.stack,
                        .thread = culprit->thread,
                        .object = WEFT_NONE};
}

static bool charge_absence(Instant *instant, const WeftPresence *absent)
{
    for (const WeftCauseRules *const *rules = weft_cause_rules(); *rules; rules++) {
        WeftCharge charge = blank_charge(*rules, absent);
        if ((*rules)->claim_absence && (*rules)->claim_absence(instant->study, absent, &charge)) {
            book(instant, charge, 1);
            return true;
        }
    }
    return false;
}

static bool charge_gap(Instant *instant, const WeftPresence *culprit, const WeftPresence *victim,
                       int64_t cpus)
{
    const WeftGap gap = {instant->time, culprit, victim, instant->active};
    for (const WeftCauseRules *const *rules = weft_cause_rules(); culprit && *rules; rules++) {
        WeftCharge charge = blank_charge(*rules, culprit);
        if ((*rules)->claim_gap && (*rules)->claim_gap(instant->study, &gap, &charge)) {
            book(instant, charge, cpus);
            return true;
        }
    }
    return false;
}

/* Workers are asked in the order of how directly each could have used an idle CPU. */
typedef enum {
    READY,
    HELD_OUTSIDE,
    LOCKED_OUT,
    WITHOUT_WORK,
    RANK_COUNT,
    NO_RANK
} Rank;

static Rank rank_of(const Instant *instant, const WeftPresence *presence)
{
    const WeftStudy *study = instant->study;
    if (!study->is_worker[presence->thread] || presence->moment.state == WEFT_STATE_RUNNING ||
        presence->moment.state == WEFT_STATE_UNKNOWN)
        return NO_RANK;
    /* A preempted thread that would only spin has no use for a CPU. */
    if (weft_state_is_runnable(presence->moment.state))
        return presence->moment.state == WEFT_STATE_PREEMPTED &&
                       (study->operations[presence->moment.stack] & WEFT_OP_OPENMP)
                   ? NO_RANK
                   : READY;
    if (presence->reason == WEFT_REASON_JOIN || presence->reason == WEFT_REASON_CHILD)
        return NO_RANK;
    if (weft_reason_is_lock(presence->reason) ||
        (presence->wait->lock != WEFT_NONE && study->use_of_lock[presence->wait->lock]))
        return LOCKED_OUT;
    /* A timed wait for work that runs out while others are busy is no sleep. */
    if (weft_presence_awaits_peer(study, presence) ||
        (instant->working &&
         (weft_reason_is_futex(presence->reason) || presence->reason == WEFT_REASON_POLL)))
        return WITHOUT_WORK;
    return HELD_OUTSIDE;
}

static void charge_waiter(Instant *instant, const WeftPresence *waiter)
{
    const WeftPresence root = weft_presence_root(instant->study, *waiter, instant->time);
    if (weft_presence_is_working(&root))
        charge_gap(instant, &root, waiter, 1);
    else if (root.thread == waiter->thread || rank_of(instant, &root) == WITHOUT_WORK ||
             !charge_absence(instant, &root))
        charge_gap(instant, instant->working, waiter, 1);
}

/* With no worker at hand, the program is waiting for whatever its other threads are: the root of a
 * join, or else the thread that is next to wake. */
static void charge_standstill(Instant *instant)
{
    const WeftPresence *next = NULL;
    for (guint i = 0; i < instant->threads->len; i++) {
        const WeftPresence *presence = &g_array_index(instant->threads, WeftPresence, i);
        const bool is_join =
            presence->reason == WEFT_REASON_JOIN || presence->reason == WEFT_REASON_CHILD;
        if (!next || is_join || presence->moment.range.to < next->moment.range.to)
            next = presence;
        if (is_join)
            break;
    }
    if (!next)
        return;
    const WeftPresence root = weft_presence_root(instant->study, *next, instant->time);
    charge_absence(instant, &root);
}

/* More threads may run than the program was asked to use, on CPUs that were never counted. There a
 * spinner costs nothing, and another stage of a pipeline is a gain. */
static void credit_extra_cpus(Instant *instant)
{
    const WeftStudy *study = instant->study;
    for (guint i = 0; instant->idle < 0 && i < instant->threads->len; i++) {
        const WeftPresence *presence = &g_array_index(instant->threads, WeftPresence, i);
        if (presence->moment.state == WEFT_STATE_RUNNING && study->spins_in[presence->moment.stack])
            book(instant, blank_charge(&weft_cause_spinning, presence), -1);
    }
    const WeftPresence *first = instant->working;
    for (guint i = 0; instant->idle < 0 && first && i < instant->threads->len; i++) {
        const WeftPresence *presence = &g_array_index(instant->threads, WeftPresence, i);
        const uint32_t function = weft_study_culprit(study, first->moment.stack);
        if (weft_presence_is_working(presence) && presence != first && function != 0 &&
            !weft_roles_are_peers(study->roles, first->thread, presence->thread, function))
            book(instant,
                 (WeftCharge){WEFT_CAUSE_PIPELINE_STALL, .thread = WEFT_NONE, .object = WEFT_NONE},
                 -1);
    }
}

static void explain(Instant *instant)
{
    credit_extra_cpus(instant);
    for (Rank rank = READY; rank < RANK_COUNT; rank++) {
        for (guint i = 0; instant->idle > 0 && i < instant->threads->len; i++) {
            const WeftPresence *presence = &g_array_index(instant->threads, WeftPresence, i);
            if (rank_of(instant, presence) != rank)
                continue;
            const int64_t idle = instant->idle;
            if (rank == WITHOUT_WORK)
                charge_waiter(instant, presence);
            else if (!charge_absence(instant, presence) &&
                     presence->moment.state == WEFT_STATE_WOKEN)
                charge_gap(instant, instant->working, presence, 1);
            /* What no cause claims for this thread is not another's either. */
            if (rank != WITHOUT_WORK || instant->working)
                instant->idle = idle - 1;
        }
    }
    if (instant->idle > 0 && instant->working) {
        charge_gap(instant, instant->working, NULL, instant->idle);
        return;
    }
    if (instant->idle > 0 && !instant->has_first)
        charge_standstill(instant);
    if (instant->idle > 0 && instant->has_first)
        book(instant, instant->first, instant->idle);
}

void weft_charge_idle_time(WeftStudy *study)
{
    const uint32_t count =
        CLAMP(MAX_VISITS / MAX(study->scope->thread_count, 1), MIN_INSTANTS, MAX_INSTANTS);
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(WeftPresence));
    g_auto(WeftLiveThreads) roster;
    weft_live_threads_init(&roster, study->scope);
    for (uint32_t i = 0; i < count; i++) {
        const double offset = fmod(i * GOLDEN_STEP, 1);
        Instant instant = {
            .study = study,
            .time =
                study->scope->range.from + (int64_t)((double)study->wall * (i + offset) / count),
            .threads = threads,
            .weight = study->wall / count,
        };
        weft_live_threads_seek(&roster, instant.time);
        look(&instant, roster.threads, roster.thread_count);
        instant.idle = (int64_t)study->cpus - instant.running;
        explain(&instant);
    }
}

void weft_charge_spinner(WeftStudy *study, uint32_t thread, const WeftSample *sample)
{
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(WeftPresence));
    Instant instant = {study,     sample->time,  threads, .weight = study->sample_time,
                       .idle = 1, .is_cpu = true};
    look(&instant, study->scope->threads, study->scope->thread_count);
    for (guint i = 0; instant.idle > 0 && i < threads->len; i++) {
        const WeftPresence *presence = &g_array_index(threads, WeftPresence, i);
        if (rank_of(&instant, presence) < LOCKED_OUT)
            charge_absence(&instant, presence);
    }
    /* With nobody to wait for, the time is the barrier's own. */
    if (instant.idle > 0 && !charge_gap(&instant, instant.working, NULL, 1))
        book(&instant,
             (WeftCharge){WEFT_CAUSE_SPINNING, 0, sample->stack, thread, WEFT_NONE, .time = 0}, 1);
}
