/* A job that comes in a fixed number of pieces keeps no more threads than that busy.
 *
 * A piece is what a thread does between two hand-overs. Pieces that are cut to suit the number of
 * threads limit nothing, so it takes evidence that they are not. */
#include "analysis/diagnose/forecast/survey.h"
#include "analysis/model/index/search.h"

#include <float.h>
#include <math.h>

/* A hand-over that nobody waited for leaves no event, so the very longest pieces may each be
 * several. The usual piece is the one with this share of the work in longer ones. */
#define LONGER_SHARE 0.2

/* A piece this many times shorter than the usual one is a remnant, and is not counted. */
#define REMNANT_PARTS 4

/* While the thread that hands out work waits for a CPU, a few time slices can pass unmarked. */
#define LONGEST_UNMARKED (20.0 * 1000 * 1000)

/* A thread with less than this share of the busiest one's CPU time had no work. */
#define IDLE_SHARE 0.01

/* One that has work in hand for this share of the run is not waiting to be fed. */
#define BUSY_SHARE 0.7

static int compare_pieces(gconstpointer a, gconstpointer b)
{
    return WEFT_COMPARE(((const WeftBottleneck *)b)->time, ((const WeftBottleneck *)a)->time);
}

/* A barrier hands nothing over, and a runtime's own threads stop and wake the others in the middle
 * of their work. */
static bool is_hand_over(const WeftStudy *study, const WeftStep *step)
{
    if ((step->kind != WEFT_STEP_AWAIT && step->kind != WEFT_STEP_SIGNAL) ||
        !weft_reason_passes_work(step->reason))
        return false;
    const bool has_waker = step->wait && step->wait->waker_kind == WEFT_WAKER_THREAD;
    const uint32_t other = step->kind == WEFT_STEP_SIGNAL ? step->woken
                           : has_waker                    ? step->wait->waker
                                                          : WEFT_NONE;
    return other != WEFT_NONE &&
           (other == study->trace->threads[step->thread].creator || study->is_worker[other]);
}

/* WeftBottleneck rows with only a time and a range, longest first. Without a pool, as in a run with
 * one thread, they are those of every thread. */
static GArray *list_pieces(const WeftSurvey *survey)
{
    const WeftGraph *graph = survey->study->graph;
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(WeftBottleneck));
    WeftBottleneck piece = WEFT_NO_BOTTLENECK;
    for (uint32_t i = 0; i < graph->step_count; i++) {
        const WeftStep *step = &graph->steps[i];
        if (survey->pool_size < 2 ||
            (survey->is_in_pool[step->thread] && survey->duties[i] == WEFT_DUTY_SHARED))
            weft_bottleneck_add(&piece, step, survey->times[i]);
        if (!is_hand_over(survey->study, step) && i + 1 < graph->step_count &&
            step[1].thread == step->thread)
            continue;
        if (piece.time > 0)
            g_array_append_val(pieces, piece);
        piece = WEFT_NO_BOTTLENECK;
    }
    g_array_sort(pieces, compare_pieces);
    return pieces;
}

/* All of the pieces as one, and the time of the usual piece. */
static double find_usual(const GArray *pieces, WeftBottleneck *all)
{
    const WeftBottleneck *rows = (const WeftBottleneck *)pieces->data;
    *all = WEFT_NO_BOTTLENECK;
    for (guint i = 0; i < pieces->len; i++)
        weft_bottleneck_add(all, &(WeftStep){.range = rows[i].range}, rows[i].time);
    double longer = 0;
    for (guint i = 0; i < pieces->len; i++) {
        longer += rows[i].time;
        if (longer > LONGER_SHARE * all->time)
            return rows[i].time;
    }
    return 0;
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
    return WEFT_COMPARE(((const WeftRange *)a)->from, ((const WeftRange *)b)->from);
}

static guint count_pieces(const GArray *pieces, double usual)
{
    return WEFT_BISECT(i, pieces->len,
                       g_array_index(pieces, WeftBottleneck, i).time > usual / REMNANT_PARTS);
}

/* Whether threads take the pieces as they come free: there are more than threads, and most of the
 * later ones begin while another has long been under way. In rounds, none does. */
static bool are_staggered(const GArray *pieces, double usual, uint32_t threads)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(WeftRange));
    for (guint i = count_pieces(pieces, usual); i-- > 0;)
        g_array_append_val(ranges, g_array_index(pieces, WeftBottleneck, i).range);
    g_array_sort(ranges, compare_starts);
    const WeftRange *rows = (const WeftRange *)ranges->data;
    uint32_t staggered = 0;
    for (guint i = threads; i < ranges->len; i++) {
        bool is_staggered = false;
        for (guint k = i - threads; k < i; k++)
            is_staggered |= rows[k].to > rows[i].from &&
                            rows[i].from - rows[k].from > weft_range_length(rows[k]) / 4;
        staggered += is_staggered;
    }
    return ranges->len > threads && 4 * staggered >= ranges->len - threads;
}

static bool are_fixed(const WeftSurvey *survey, const WeftSurvey *base, const GArray *pieces,
                      double usual)
{
    g_autoptr(GArray) earlier = list_pieces(base);
    WeftBottleneck all;
    const double before = find_usual(earlier, &all) / MAX(base->job, 1);
    const double growth = usual / survey->job / MAX(before, DBL_MIN);
    /* Pieces that are cut for twice the threads are half as long, and like ones within a fifth. */
    const double likeness = pow((double)survey->study->threads / base->study->threads, 0.25);
    const bool is_unmarked = before > 1 - LONGER_SHARE;
    if (!is_unmarked && growth > 1 / likeness && growth < likeness)
        return count_pieces(pieces, usual / REMNANT_PARTS) <=
               likeness * count_pieces(earlier, before * base->job / REMNANT_PARTS);
    /* A lone thread may do the whole job unmarked, or report on each piece as it goes. */
    return (is_unmarked || growth > 1) && usual > LONGEST_UNMARKED &&
           are_staggered(pieces, usual, survey->pool_size);
}

static uint32_t find_function(const WeftSurvey *survey)
{
    const WeftGraph *graph = survey->study->graph;
    WeftTally stacks;
    weft_tally_init(&stacks);
    for (uint32_t i = 0; i < graph->step_count; i++) {
        if (survey->duties[i] == WEFT_DUTY_SHARED)
            weft_tally_add(&stacks, weft_step_stack(&graph->steps[i]), (int64_t)survey->times[i],
                           1);
    }
    return weft_study_culprit(survey->study, weft_survey_main_stack(survey, &stacks));
}

void weft_find_piece_bottleneck(const WeftSurvey *survey, const WeftSurvey *base, GArray *found)
{
    if (survey->pool_size < 2)
        return;
    g_autoptr(GArray) pieces = list_pieces(survey);
    WeftBottleneck all;
    const uint32_t working = weft_survey_working_threads(survey, base);
    const double usual = MAX(find_usual(pieces, &all), 1);
    if (!working && !are_fixed(survey, base, pieces, usual))
        return;
    const uint32_t count = working ? working : count_pieces(pieces, usual);
    all.time = working ? MAX(all.time / working, usual) : usual;
    all.limit = (WeftLimit){WEFT_CAUSE_LOAD_IMBALANCE, find_function(survey),
                            g_strdup_printf("%u pieces of work", count)};
    all.reason = g_strdup_printf("the work comes in about %u pieces, and one of them is %s of it",
                                 count, weft_survey_share(survey, all.time).text);
    g_array_append_val(found, all);
}

/* How a run's threads were used. */
typedef struct {
    uint32_t busiest;
    int64_t demand; /* the time for which that one had work in hand */
    uint32_t idle;
    uint32_t workers;
    double main_work; /* of the pool, or with none of the busiest */
} Staffing;

static Staffing count_staff(const WeftSurvey *survey)
{
    const WeftStudy *study = survey->study;
    const WeftScope *scope = study->scope;
    g_autofree double *work = g_new0(double, study->trace->thread_count + 1);
    Staffing staff = {0};
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const uint32_t thread = study->graph->steps[i].thread;
        work[thread] += survey->times[i];
        staff.busiest = work[thread] > work[staff.busiest] ? thread : staff.busiest;
    }
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const uint32_t thread = scope->threads[i];
        staff.idle += work[thread] < IDLE_SHARE * work[staff.busiest];
        staff.workers += study->is_worker[thread];
        if (survey->pool_size > 1 ? survey->is_in_pool[thread] : thread == staff.busiest)
            staff.main_work += work[thread];
    }
    WeftShares shares = {0};
    if (scope->thread_count > 0)
        weft_track_shares(&study->trace->threads[staff.busiest].track, scope->range, &shares);
    staff.demand = shares.state[WEFT_STATE_RUNNING] + weft_shares_runnable(&shares);
    return staff;
}

uint32_t weft_survey_working_threads(const WeftSurvey *survey, const WeftSurvey *base)
{
    const WeftStudy *study = survey->study;
    const uint32_t working = MAX(survey->pool_size, 1);
    const Staffing staff = count_staff(survey);
    if (working >= study->threads || staff.main_work <= BUSY_SHARE * survey->job ||
        (double)staff.demand < BUSY_SHARE * (double)study->wall)
        return 0;
    /* Work that the first thread keeps for itself is a serial section. */
    const uint32_t creator = study->trace->threads[staff.busiest].creator;
    if (creator == WEFT_NONE || !study->scope->has_thread[creator])
        return 0;
    /* A program that starts as many threads as there are CPUs, and no more, may be choosing to. */
    const bool were_not_started = staff.workers < study->threads && working != study->usable_cpus;
    const bool stood_idle =
        staff.idle > count_staff(base).idle + (study->threads - working - 1) / 2;
    return were_not_started || stood_idle ? working : 0;
}
