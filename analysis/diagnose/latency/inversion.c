/* A thread waits for a lock whose holder is kept off the CPU by work that is less urgent than it.
 */
#include "analysis/classify/names.h"
#include "analysis/diagnose/account/prose.h"
#include "analysis/diagnose/latency/latency.h"
#include "analysis/query/locks.h"

#define MICROSECOND INT64_C(1000)

/* A shorter wait is mostly the handing over of the lock. */
#define MIN_WAIT (100 * MICROSECOND)
/* One inversion this long matters to a real-time thread. A fair scheduler lets any thread run for a
 * few milliseconds at a time, so it takes more among nice values. */
#define REAL_TIME_LIMIT (1000 * MICROSECOND)
#define FAIR_LIMIT (10000 * MICROSECOND)
/* Shorter ones matter once they add up to this many times as much. */
#define TOTAL_FACTOR 5

typedef struct {
    uint32_t lock;
    uint32_t waiter; /* of the worst wait, as the next three are */
    WeftRange wait;
    WeftStall stall;
    int64_t worst;
    int64_t total;
    uint64_t count;
} Inversion;

/* A lower number is more urgent; 0 is not known. */
static unsigned rank_of(WeftPriority priority)
{
    return priority.policy == WEFT_POLICY_IDLE && !weft_priority_is_boosted(priority)
               ? WEFT_LEVEL_LAST + 1
               : priority.level;
}

static unsigned rank_at(const WeftTrace *trace, uint32_t thread, int64_t time)
{
    return rank_of(weft_priorities_at(&trace->threads[thread].priorities, time));
}

/* By lock: the least urgent rank that any of its holders has at any time. */
static unsigned *rank_holders(const WeftStudy *study)
{
    unsigned *ranks = g_new0(unsigned, study->trace->lock_count + 1);
    g_autofree unsigned *by_thread = g_new0(unsigned, study->trace->thread_count + 1);
    for (uint32_t i = 0; i < study->trace->thread_count; i++) {
        const WeftPriorities *priorities = &study->trace->threads[i].priorities;
        for (uint32_t k = 0; k < priorities->count; k++)
            by_thread[i] = MAX(by_thread[i], rank_of(priorities->steps[k]));
    }
    for (guint i = 0; i < study->locks->uses->len; i++) {
        const WeftLockUse *use = &g_array_index(study->locks->uses, WeftLockUse, i);
        for (guint k = 0; k < use->holder_threads->len; k++)
            ranks[use->lock] =
                MAX(ranks[use->lock],
                    by_thread[g_array_index(use->holder_threads, WeftShare, k).index]);
    }
    return ranks;
}

static bool inverts(const WeftTrace *trace, const WeftStall *stall, unsigned waiter_rank)
{
    const int64_t time = stall->longest.to - 1;
    return stall->kind == WEFT_STALL_CPU && stall->cpu.kind == WEFT_DELAY_THREAD &&
           stall->holder != WEFT_NONE && rank_at(trace, stall->holder, time) > waiter_rank &&
           rank_at(trace, stall->cpu.thread, time) > waiter_rank &&
           !weft_thread_is_recorders(trace, stall->cpu.thread);
}

static void examine_wait(const WeftLatencyCase *found, uint32_t waiter, const WeftWait *wait,
                         unsigned holders_rank, WeftRowSet *inversions)
{
    const WeftTrace *trace = found->study->trace;
    const WeftRange range =
        weft_range_intersect(weft_track_interval(&trace->threads[waiter].track, wait->interval),
                             found->study->scope->range);
    if (weft_range_length(range) < MIN_WAIT)
        return;
    const unsigned rank = rank_at(trace, waiter, range.from);
    if (rank == 0 || holders_rank <= rank)
        return;
    g_autoptr(GArray) stalls = weft_stalls_split(found->stalls, waiter, range);
    Inversion one = {.lock = wait->lock, .waiter = waiter, .wait = range};
    for (guint i = stalls->len; i-- > 0;) {
        if (inverts(trace, &g_array_index(stalls, WeftStall, i), rank)) {
            one.stall = g_array_index(stalls, WeftStall, i);
            one.worst += one.stall.time;
        }
    }
    if (one.worst < MIN_WAIT)
        return;
    Inversion *all = weft_row_set_get(inversions, &one);
    one.total = all->total + one.worst;
    one.count = all->count + 1;
    if (one.worst > all->worst)
        *all = one;
    all->total = one.total;
    all->count = one.count;
}

static char *summarise(const WeftStudy *study, const Inversion *inversion)
{
    const WeftTrace *trace = study->trace;
    const WeftStall *stall = &inversion->stall;
    const int64_t time = stall->longest.to - 1;
    g_autofree char *waiter = weft_stall_name_thread(trace, inversion->waiter, time);
    g_autofree char *holder = weft_stall_name_thread(trace, stall->holder, time);
    g_autofree char *middle = weft_stall_name_thread(trace, stall->cpu.thread, time);
    g_autofree char *lock = weft_lock_label(&trace->locks[inversion->lock]);
    g_autofree char *place = weft_prose_place(study, stall->holder_stack, NULL);
    GString *text = g_string_new(NULL);
    g_string_printf(
        text,
        "%s waited %s for %s, which %s held%s%s. For %s of that, the holder was kept off "
        "the CPU by %s%s, which is less urgent than the waiter.",
        waiter, weft_format_duration(weft_range_length(inversion->wait)).text, lock, holder,
        place ? " in " : "", place ? place : "", weft_format_duration(inversion->worst).text,
        stall->time < inversion->worst - inversion->worst / 10 ? "work such as " : "", middle);
    if (inversion->count > 1)
        g_string_append_printf(text, " This happened %s times.",
                               weft_format_count(inversion->count).text);
    return g_string_free(text, FALSE);
}

static void add_finding(WeftLatencyCase *found, const Inversion *inversion, bool is_real_time)
{
    const WeftStall *stall = &inversion->stall;
    WeftFinding finding = weft_latency_finding(found->study, stall, inversion->wait);
    finding.cause = WEFT_CAUSE_PRIORITY_INVERSION;
    finding.cost = inversion->total;
    finding.delay = weft_range_length(inversion->wait);
    finding.summary = summarise(found->study, inversion);
    const bool can_inherit =
        is_real_time && found->study->trace->locks[inversion->lock].kind == WEFT_REASON_MUTEX;
    finding.advice = g_strdup(
        can_inherit
            ? "Give the mutex the protocol PTHREAD_PRIO_INHERIT, so that its holder runs at "
              "the waiter's priority, or pass the data without a lock."
            : "Do not share this lock between threads of different priorities, or raise the "
              "holder's priority while it has the lock.");
    const uint32_t threads[] = {stall->holder, stall->cpu.thread, inversion->waiter};
    g_array_append_vals(finding.threads, threads, G_N_ELEMENTS(threads));
    g_array_append_val(found->findings, finding);
    found->is_inverted[inversion->lock] = found->is_outranked[stall->holder] = true;
}

void weft_find_inversions(WeftLatencyCase *found)
{
    const WeftScope *scope = found->study->scope;
    g_auto(WeftRowSet) inversions;
    weft_row_set_init(&inversions, sizeof(Inversion), sizeof(uint32_t));
    g_autofree unsigned *ranks = rank_holders(found->study);
    for (uint32_t i = 0; scope->trace->lock_count > 0 && i < scope->thread_count; i++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[i]];
        const WeftSlice waits = weft_thread_waits(thread, scope->range);
        for (uint32_t k = waits.first; k < waits.end; k++) {
            const WeftWait *wait = &thread->waits[k];
            if (wait->lock != WEFT_NONE && ranks[wait->lock] > 0)
                examine_wait(found, scope->threads[i], wait, ranks[wait->lock], &inversions);
        }
    }
    for (guint i = 0; i < inversions.rows->len; i++) {
        const Inversion *inversion = &g_array_index(inversions.rows, Inversion, i);
        const bool is_real_time = rank_at(scope->trace, inversion->waiter, inversion->wait.from) <=
                                  WEFT_LEVEL_LAST_REAL_TIME;
        const int64_t limit = is_real_time ? REAL_TIME_LIMIT : FAIR_LIMIT;
        if (inversion->worst >= limit || inversion->total >= TOTAL_FACTOR * limit)
            add_finding(found, inversion, is_real_time);
    }
}
