#include "analysis/diagnose/run/roles.h"

#include "analysis/diagnose/run/call_paths.h"

/* The share that makes a thing more than incidental: of the company that work has on average, for
 * a call path not to be serial; of all that company, for it to be the parallel work however long
 * one thread goes on with it alone; and of two threads' time on the same paths, for them to be
 * peers. */
#define SUBSTANTIAL 0.25

/* Samples at the edge of a phase stray into the next one, up to about this share of it. */
#define STRAY_SHARE 0.04

#define SYNCHRONISING                                                                              \
    (WEFT_OP_FUTEX | WEFT_OP_SIGNALLING | WEFT_OP_BARRIER | WEFT_OP_TEAM | WEFT_OP_IDLING)

typedef enum {
    ACCOMPANIED,
    SERIAL,
    LOPSIDED, /* a whole OpenMP region, which the team is in although one thread has its work */
} Solitude;

/* The time that one thread spends on one path. */
typedef struct {
    uint32_t thread;
    uint32_t path;
    double time;
    uint32_t next; /* of the same thread's rows; or WEFT_NONE */
} Usage;

typedef struct {
    uint32_t first_usage;
    double time;
    bool is_stage;
    bool enters_regions;
} Player;

typedef struct {
    uint32_t thread;
    uint32_t other;
    bool are_peers;
} Pair;

typedef struct {
    const WeftStudy *study;
    const WeftStepTiming *timings;
    WeftCallPaths paths; /* as they were called */
    WeftCallPaths jobs;  /* from where threads begin */
    uint8_t *solitude;   /* Solitude, by path */
    uint32_t *doers;     /* by job: how many threads do it */
    Player *players;     /* by thread */
    WeftRowSet usage;
    WeftRowSet pairs;
    bool is_one_team; /* every worker is of an OpenMP team */
} Roles;

static bool is_own_work(const Roles *roles, uint32_t index)
{
    const WeftStep *step = &roles->study->graph->steps[index];
    return step->kind == WEFT_STEP_WORK && roles->timings[index].elapsed > 0 &&
           !(weft_study_operations(roles->study, step) & SYNCHRONISING);
}

static void find_serial_paths(Roles *roles)
{
    const WeftGraph *graph = roles->study->graph;
    const WeftCallPaths *paths = &roles->paths;
    g_autofree double *time = g_new0(double, paths->count);
    g_autofree double *company = g_new0(double, paths->count);
    g_autofree bool *is_in_region = g_new0(bool, paths->count);
    g_autofree bool *is_shared = g_new0(bool, paths->count);
    for (uint32_t i = 0; i < graph->step_count; i++) {
        if (!is_own_work(roles, i))
            continue;
        const uint32_t stack = weft_step_stack(&graph->steps[i]);
        const uint32_t path = paths->of_stack[stack];
        is_in_region[path] |= paths->is_in_region[stack];
        is_shared[path] |= roles->doers[roles->jobs.of_stack[stack]] > 1;
        time[path] += roles->timings[i].elapsed;
        company[path] += roles->timings[i].company;
    }
    for (uint32_t path = paths->count; path-- > 1;) {
        time[paths->parent[path]] += time[path];
        company[paths->parent[path]] += company[path];
        is_in_region[paths->parent[path]] |= is_in_region[path];
        is_shared[paths->parent[path]] |= is_shared[path];
    }
    const double least = WEFT_MIN_SAMPLES * (double)weft_study_sample_time(roles->study);
    const double usual = MAX(SUBSTANTIAL * company[0] / MAX(time[0], 1), STRAY_SHARE);
    roles->solitude = g_new0(uint8_t, paths->count);
    for (uint32_t path = 0; path < paths->count; path++) {
        /* Where others run the same code, even a little company is a share of the work. */
        const double most = is_shared[path] ? STRAY_SHARE : usual;
        roles->solitude[path] = roles->solitude[paths->parent[path]];
        if (path == 0 || roles->solitude[path] != ACCOMPANIED || time[path] < least)
            continue;
        if (is_in_region[path] && paths->parent[path] == 0)
            roles->solitude[path] =
                company[path] < SUBSTANTIAL * time[path] ? LOPSIDED : ACCOMPANIED;
        else if (company[path] < most * time[path] &&
                 company[path] < MAX(SUBSTANTIAL * company[0], least))
            roles->solitude[path] = SERIAL;
    }
}

static void tally_usage(Roles *roles)
{
    const WeftStudy *study = roles->study;
    for (uint32_t i = 0; i < study->trace->thread_count; i++)
        roles->players[i].first_usage = WEFT_NONE;
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        const uint32_t stack = weft_step_stack(step);
        Player *player = &roles->players[step->thread];
        player->enters_regions |=
            roles->paths.is_in_region[stack] || (study->operations[stack] & WEFT_OP_OPENMP);
        if (!is_own_work(roles, i) || (!step->sample && study->trace->counters.samples > 0))
            continue;
        const guint count = roles->usage.rows->len;
        Usage *usage =
            weft_row_set_get(&roles->usage, &(Usage){step->thread, roles->jobs.of_stack[stack], 0,
                                                     player->first_usage});
        if (roles->usage.rows->len > count) {
            player->first_usage = count;
            roles->doers[usage->path]++;
        }
        usage->time += (double)step->duration;
        player->time += (double)step->duration;
    }
    roles->is_one_team = true;
    for (uint32_t i = 0; i < study->trace->thread_count; i++)
        roles->is_one_team &= !study->is_worker[i] || roles->players[i].enters_regions;
}

static bool are_peers(Roles *roles, uint32_t thread, uint32_t other)
{
    const guint known = roles->pairs.rows->len;
    Pair *pair = weft_row_set_get(&roles->pairs, &(Pair){thread, other, false});
    if (roles->pairs.rows->len == known)
        return pair->are_peers;
    const Usage *rows = (const Usage *)roles->usage.rows->data;
    double common = 0;
    for (uint32_t i = roles->players[other].first_usage; i != WEFT_NONE; i = rows[i].next) {
        const uint32_t twin =
            weft_row_set_find(&roles->usage, &(Usage){thread, rows[i].path, 0, 0});
        common += twin == WEFT_NONE ? 0 : MIN(rows[i].time, rows[twin].time);
    }
    pair->are_peers =
        common > SUBSTANTIAL * MIN(roles->players[thread].time, roles->players[other].time);
    return pair->are_peers;
}

static bool wakes_for_work(const WeftStep *step)
{
    return step->kind == WEFT_STEP_SIGNAL && step->woken != WEFT_NONE &&
           !weft_reason_is_lock(step->reason);
}

static void find_stages(Roles *roles)
{
    const WeftStudy *study = roles->study;
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        if (wakes_for_work(step) && weft_reason_passes_work(step->reason) &&
            study->is_worker[step->thread] && study->is_worker[step->woken] &&
            !are_peers(roles, step->thread, step->woken))
            roles->players[step->thread].is_stage = roles->players[step->woken].is_stage = true;
    }
}

static bool is_of_pool(const Roles *roles, const Player *player)
{
    const Usage *rows = (const Usage *)roles->usage.rows->data;
    double time = 0;
    for (uint32_t i = player->first_usage; i != WEFT_NONE; i = rows[i].next)
        time += roles->doers[rows[i].path] >= MAX(roles->study->cpus, 2) ? rows[i].time : 0;
    return time > player->time / 2;
}

static void visit_burst(Roles *roles, WeftSlice burst, WeftGap gap, WeftGapVisitor *visit,
                        void *data)
{
    const WeftStudy *study = roles->study;
    const WeftStep *steps = study->graph->steps;
    double time = 0;
    double shared = 0;
    for (uint32_t i = burst.first; i < burst.end; i++) {
        const double duration = is_own_work(roles, i) ? (double)steps[i].duration : 0;
        time += duration;
        shared += roles->doers[roles->jobs.of_stack[weft_step_stack(&steps[i])]] > 1 ? duration : 0;
    }
    for (uint32_t i = burst.first; i < burst.end; i++) {
        if (steps[i].kind != WEFT_STEP_WORK || roles->timings[i].elapsed <= 0)
            continue;
        const uint32_t stack = weft_step_stack(&steps[i]);
        gap.step = &steps[i];
        const Solitude solitude = roles->solitude[roles->paths.of_stack[stack]];
        gap.is_serial = solitude == SERIAL;
        gap.shares_work = shared > STRAY_SHARE * time || solitude == LOPSIDED;
        gap.is_outside_region = roles->is_one_team && roles->paths.of_stack[stack] &&
                                is_own_work(roles, i) && !roles->paths.is_in_region[stack] &&
                                !study->trace->stacks.stacks[stack].is_cut;
        gap.is_in_region = roles->paths.is_in_region[stack];
        gap.is_alone = roles->timings[i].company < roles->timings[i].elapsed / 2;
        visit(&gap, data);
    }
}

/* It goes backwards, so that each burst knows the wakeup that follows it. */
static void visit_chain(Roles *roles, WeftSlice chain, WeftGapVisitor *visit, void *data)
{
    const WeftStep *steps = roles->study->graph->steps;
    const Player *player = &roles->players[steps[chain.first].thread];
    WeftGap gap = {.is_stage = player->is_stage, .is_of_pool = is_of_pool(roles, player)};
    for (uint32_t end = chain.end, i = chain.end; i-- > chain.first;) {
        /* Waiting for a lock or the disk is part of a thread's share of the work. */
        if (i > chain.first && steps[i].kind != WEFT_STEP_SPIN &&
            ((steps[i].kind != WEFT_STEP_AWAIT && steps[i].kind != WEFT_STEP_SIGNAL) ||
             !steps[i].wait))
            continue;
        visit_burst(roles, (WeftSlice){i, end}, gap, visit, data);
        end = i;
        if (wakes_for_work(&steps[i])) {
            gap.signal = &steps[i];
            gap.wakes_a_peer = are_peers(roles, steps[i].thread, steps[i].woken);
        }
    }
}

void weft_visit_gaps(const WeftStudy *study, const WeftStepTiming *timings, WeftGapVisitor *visit,
                     void *data)
{
    Roles roles = {study, timings, .players = g_new0(Player, study->trace->thread_count + 1)};
    weft_call_paths_init(&roles.paths, &study->trace->stacks, study->operations, false);
    weft_call_paths_init(&roles.jobs, &study->trace->stacks, study->operations, true);
    roles.doers = g_new0(uint32_t, roles.jobs.count);
    weft_row_set_init(&roles.usage, sizeof(Usage), offsetof(Usage, time));
    weft_row_set_init(&roles.pairs, sizeof(Pair), offsetof(Pair, are_peers));
    tally_usage(&roles);
    find_serial_paths(&roles);
    find_stages(&roles);
    for (guint i = 0; i < study->graph->chains->len; i++)
        visit_chain(&roles, weft_graph_chain(study->graph, i)->steps, visit, data);

    weft_row_set_deinit(&roles.pairs);
    weft_row_set_deinit(&roles.usage);
    g_free(roles.players);
    g_free(roles.doers);
    g_free(roles.solitude);
    weft_call_paths_deinit(&roles.jobs);
    weft_call_paths_deinit(&roles.paths);
}
