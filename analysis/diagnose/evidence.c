#include "analysis/diagnose/evidence.h"

#include "analysis/diagnose/diagnosis.h"
#include "analysis/model/index/search.h"

/* A stretch as long as this many typical exhibits shows a pattern, and each of them is still wide
 * enough to carry its label. */
#define EXHIBITS_IN_VIEW 8

/* The chosen interval's share of the stretch lies between these, so that it and its ends are seen.
 */
#define NARROWEST_SHARE 0.02
#define WIDEST_SHARE 0.6

/* An exhibit with less than this share of the chosen one's time is not worth a wider stretch. */
#define LEAST_SHOWN_SHARE 0.2

/* The exhibits that a finding names stand for all only if they have this share of the time. */
#define TELLING_SHARE 0.1

typedef enum {
    RUNNING,
    RUNNABLE,
    BLOCKED,
    UNKNOWN,
} Activity;

/* What sets an exhibit apart, in the order in which it counts. */
typedef enum {
    IS_LOCK_WAIT = 1 << 0,
    IS_OF_MAIN_ACTIVITY = 1 << 1,
    IS_OF_NAMED_LOCK = 1 << 2,
    IS_OF_NAMED_FUNCTION = 1 << 3,
    HAS_OWN_SAMPLE = 1 << 4,
    LAST_TRAIT = HAS_OWN_SAMPLE,
} Trait;

/* An interval that shows the cause, or several that follow each other. */
typedef struct {
    WeftRange range;
    double weight;
    uint32_t thread;
    uint32_t interval; /* the weightiest */
    uint8_t activity;
    uint8_t traits;
} Exhibit;

static Activity activity_of(WeftState state)
{
    if (weft_state_is_blocked(state))
        return BLOCKED;
    if (weft_state_is_runnable(state))
        return RUNNABLE;
    return state == WEFT_STATE_RUNNING ? RUNNING : UNKNOWN;
}

static bool passes_through(const WeftStacks *stacks, uint32_t stack, uint32_t function)
{
    for (; function != 0 && weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        if (weft_stack_frame(stacks, stack)->function == function)
            return true;
    }
    return false;
}

static void add_step(GArray *exhibits, const WeftTrace *trace, const WeftFinding *finding,
                     const WeftStep *step, double weight)
{
    const WeftTrack *track = &trace->threads[step->thread].track;
    const uint32_t interval = weft_track_find(track, step->range.from);
    if (weight <= 0 || weft_range_length(step->range) == 0 || interval == WEFT_NONE)
        return;
    Exhibit exhibit = {weft_track_interval(track, interval),         weight, step->thread, interval,
                       (uint8_t)activity_of(track->state[interval]), 0};
    const bool is_about_locks = finding->cause == WEFT_CAUSE_LOCK_CONTENTION ||
                                finding->cause == WEFT_CAUSE_KERNEL_LOCK_CONTENTION;
    if (exhibit.activity == BLOCKED && is_about_locks)
        exhibit.traits |= IS_LOCK_WAIT;
    if (step->wait && finding->lock != WEFT_NONE && step->wait->lock == finding->lock)
        exhibit.traits |= IS_OF_NAMED_LOCK;
    if (passes_through(&trace->stacks, weft_step_stack(step), finding->function))
        exhibit.traits |= IS_OF_NAMED_FUNCTION;
    if (step->sample && step->sample->time >= exhibit.range.from &&
        step->sample->time < exhibit.range.to)
        exhibit.traits |= HAS_OWN_SAMPLE;
    g_array_append_val(exhibits, exhibit);
}

/* Where threads take turns, the work is charged, but it is their waits that show the fault. A herd
 * shows in the wakeups that end such waits. */
static void add_waits_for_lock(GArray *exhibits, const WeftGraph *graph, const WeftFinding *finding,
                               bool takes_wakeups)
{
    for (const WeftStep *step = graph->steps; step < graph->steps + graph->step_count; step++) {
        if (weft_step_is_of_wait(step) && (step->kind == WEFT_STEP_DENIED) == takes_wakeups &&
            step->wait->lock == finding->lock)
            add_step(exhibits, graph->trace, finding, step, (double)weft_range_length(step->range));
    }
}

static void mark_main_activity(GArray *exhibits)
{
    Exhibit *all = (Exhibit *)exhibits->data;
    double weights[UNKNOWN + 1] = {0};
    Activity main = RUNNING;
    for (guint i = 0; i < exhibits->len; i++) {
        weights[all[i].activity] += all[i].weight;
        main = weights[all[i].activity] > weights[main] ? all[i].activity : main;
    }
    for (guint i = 0; i < exhibits->len; i++)
        all[i].traits |= all[i].activity == main ? IS_OF_MAIN_ACTIVITY : 0;
}

/* Keeps only those with the trait, if they are enough to speak for the rest. */
static void narrow(GArray *exhibits, Trait trait)
{
    Exhibit *all = (Exhibit *)exhibits->data;
    if (trait == IS_OF_MAIN_ACTIVITY)
        mark_main_activity(exhibits);
    double total = 0;
    double with_trait = 0;
    for (guint i = 0; i < exhibits->len; i++) {
        total += all[i].weight;
        with_trait += all[i].traits & trait ? all[i].weight : 0;
    }
    if (with_trait < TELLING_SHARE * total)
        return;
    guint kept = 0;
    for (guint i = 0; i < exhibits->len; i++) {
        if (all[i].traits & trait)
            all[kept++] = all[i];
    }
    g_array_set_size(exhibits, kept);
}

static bool blocks_between(const WeftTrack *track, const Exhibit *earlier, const Exhibit *later)
{
    WeftShares shares;
    weft_track_shares(track, (WeftRange){earlier->range.to, later->range.from}, &shares);
    return weft_shares_blocked(&shares) > 0;
}

/* They come thread by thread and in order. Those of one interval become one, as do with
 * `joins_bursts` those that only preemptions divide. */
static void join(GArray *exhibits, const WeftTrace *trace, bool joins_bursts)
{
    Exhibit *all = (Exhibit *)exhibits->data;
    guint kept = 0;
    double heaviest = 0;
    for (guint i = 0; i < exhibits->len; i++) {
        const Exhibit next = all[i];
        Exhibit *last = kept > 0 ? &all[kept - 1] : NULL;
        if (!last || last->thread != next.thread || next.range.to < last->range.to ||
            (next.range.to > last->range.to &&
             (!joins_bursts || blocks_between(&trace->threads[next.thread].track, last, &next)))) {
            all[kept++] = next;
            heaviest = next.weight;
            continue;
        }
        if (next.interval == last->interval || next.weight > heaviest)
            last->traits = next.traits | (next.interval == last->interval ? last->traits : 0);
        last->interval = next.weight > heaviest ? next.interval : last->interval;
        heaviest = MAX(heaviest, next.weight);
        last->range.to = next.range.to;
        last->weight += next.weight;
    }
    g_array_set_size(exhibits, kept);
}

static int compare_lengths(const void *a, const void *b)
{
    return WEFT_COMPARE(weft_range_length(((const Exhibit *)a)->range),
                        weft_range_length(((const Exhibit *)b)->range));
}

/* The median by weight. It sorts them by length. */
static int64_t find_typical_length(GArray *exhibits)
{
    g_array_sort(exhibits, compare_lengths);
    const Exhibit *exhibit = (const Exhibit *)exhibits->data;
    const Exhibit *last = exhibit + exhibits->len - 1;
    double rest = 0;
    for (guint i = 0; i < exhibits->len; i++)
        rest += exhibit[i].weight / 2;
    for (; exhibit < last && rest > exhibit->weight; exhibit++)
        rest -= exhibit->weight;
    return weft_range_length(exhibit->range);
}

typedef struct {
    int64_t time;
    double change;
} Edge;

/* The range of this length whose whole exhibits weigh most. */
static WeftRange find_densest(const GArray *exhibits, int64_t length)
{
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (guint i = 0; i < exhibits->len; i++) {
        const Exhibit *exhibit = &g_array_index(exhibits, Exhibit, i);
        const Edge pair[] = {{exhibit->range.to - length, exhibit->weight},
                             {exhibit->range.from + 1, -exhibit->weight}};
        if (weft_range_length(exhibit->range) <= length)
            g_array_append_vals(edges, pair, G_N_ELEMENTS(pair));
    }
    g_array_sort(edges, weft_compare_times);
    const Edge *all = (const Edge *)edges->data;
    Edge best = {0, 0};
    double weight = 0;
    for (guint i = 0; i + 1 < edges->len; i++) {
        weight += all[i].change;
        if (all[i + 1].time > all[i].time && weight > best.change)
            best = (Edge){all[i].time, weight};
    }
    return (WeftRange){best.time, best.time + length};
}

static WeftRange unite(WeftRange a, WeftRange b)
{
    return (WeftRange){MIN(a.from, b.from), MAX(a.to, b.to)};
}

/* `stretch` is widened to leave room on both sides of the exhibit, and then cut to keep its
 * interval wide enough to see. */
static WeftEvidence frame(const WeftTrace *trace, const Exhibit *chosen, WeftRange stretch)
{
    const int64_t room =
        (int64_t)((double)weft_range_length(chosen->range) * (1 / WIDEST_SHARE - 1) / 2);
    stretch = unite(stretch, (WeftRange){chosen->range.from - room, chosen->range.to + room});
    const WeftRange interval =
        weft_track_interval(&trace->threads[chosen->thread].track, chosen->interval);
    const double reach = (double)weft_range_length(interval) * (1 / NARROWEST_SHARE - 1) / 2;
    if (2 * reach < (double)weft_range_length(stretch))
        stretch = weft_range_intersect(
            stretch, (WeftRange){interval.from - (int64_t)reach, interval.to + (int64_t)reach});
    return (WeftEvidence){weft_range_intersect(stretch, trace->range), chosen->thread,
                          chosen->interval,
                          chosen->traits & IS_OF_NAMED_FUNCTION && chosen->activity != RUNNABLE &&
                              (chosen->activity == BLOCKED || chosen->traits & HAS_OWN_SAMPLE)};
}

static bool is_inside(const Exhibit *exhibit, WeftRange range)
{
    return exhibit->range.from >= range.from && exhibit->range.to <= range.to;
}

static WeftEvidence choose(const WeftTrace *trace, GArray *exhibits)
{
    if (exhibits->len == 0)
        return (WeftEvidence){0};
    const int64_t length = MIN(find_typical_length(exhibits), INT64_MAX / 4 / EXHIBITS_IN_VIEW);
    const WeftRange window = find_densest(exhibits, length * EXHIBITS_IN_VIEW);
    const Exhibit *chosen = NULL;
    const Exhibit *all = (const Exhibit *)exhibits->data;
    for (guint i = 0; i < exhibits->len; i++) {
        if (is_inside(&all[i], window) && (!chosen || all[i].weight > chosen->weight))
            chosen = &all[i];
    }
    if (!chosen)
        return (WeftEvidence){0};
    WeftRange stretch = chosen->range;
    for (guint i = 0; i < exhibits->len; i++) {
        if (is_inside(&all[i], window) && all[i].weight >= LEAST_SHOWN_SHARE * chosen->weight)
            stretch = unite(stretch, all[i].range);
    }
    return frame(trace, chosen, stretch);
}

WeftEvidence weft_evidence_of_suspect(const WeftAccount *account, uint32_t index,
                                      const WeftFinding *finding)
{
    const WeftStudy *study = account->ledger->study;
    const WeftSuspect *suspect = weft_account_described(account, index);
    g_autoptr(GArray) exhibits = g_array_new(FALSE, FALSE, sizeof(Exhibit));
    const bool is_herd = finding->cause == WEFT_CAUSE_THUNDERING_HERD;
    if ((suspect->is_gap || is_herd) && finding->lock != WEFT_NONE)
        add_waits_for_lock(exhibits, study->graph, finding, is_herd);
    const bool is_of_work = exhibits->len == 0 && suspect->is_gap;
    if (exhibits->len == 0) {
        WEFT_FOR_EACH_CHARGE (charge, suspect)
            add_step(exhibits, study->trace, finding, &study->graph->steps[charge->step],
                     weft_account_weigh(account, suspect, charge));
    }
    for (unsigned trait = 1; trait <= LAST_TRAIT; trait <<= 1)
        narrow(exhibits, trait);
    join(exhibits, study->trace, false);
    if (is_of_work)
        join(exhibits, study->trace, true);
    return choose(study->trace, exhibits);
}

WeftEvidence weft_evidence_of_delay(const WeftTrace *trace, const WeftFinding *finding)
{
    const uint32_t thread = g_array_index(finding->threads, uint32_t, finding->threads->len - 1);
    const WeftTrack *track = &trace->threads[thread].track;
    const WeftSlice slice = weft_track_slice(track, finding->range);
    const Activity expected =
        finding->cause == WEFT_CAUSE_SCHEDULING_LATENCY || finding->cause == WEFT_CAUSE_CPU_QUOTA
            ? RUNNABLE
            : BLOCKED;
    Exhibit chosen = {.weight = 0};
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftRange range = weft_track_interval(track, i);
        const Activity activity = activity_of(track->state[i]);
        const bool is_telling =
            activity == expected &&
            (activity != BLOCKED || finding->lock == WEFT_NONE ||
             weft_thread_wait(&trace->threads[thread], i)->lock == finding->lock);
        /* Behind a late timer, most of the delay is still sleep. */
        const double weight =
            (double)weft_range_length(weft_range_intersect(range, finding->range)) *
            (is_telling ? 1 : TELLING_SHARE);
        if (weight > chosen.weight)
            chosen = (Exhibit){.range = range, .weight = weight, .thread = thread, .interval = i};
    }
    return chosen.weight > 0 ? frame(trace, &chosen, finding->range) : (WeftEvidence){0};
}
