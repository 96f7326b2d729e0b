/* Runs a program's stages. */
#include "tests/simulator/program.h"

#define USUAL_SLOWDOWN 2.5
/* No fault can slow a run by more than its CPU count. This much of that range is used. */
#define REACH 0.8

uint32_t cell_threads(const Cell *cell)
{
    return cell->program->threads ? cell->program->threads : cell->cpus;
}

/* Enough for a hundred samples or so on each CPU, and no more, since traces should stay small. */
static double usual_work(uint32_t width)
{
    return 80000.0 * width + 240000;
}

static int cpu_of(const Job *job, uint32_t index)
{
    return job->pinned_cpus ? (int)(index % job->pinned_cpus) : ANY_CPU;
}

static void run_member(void *data)
{
    Member *member = data;
    Job *job = member->job;
    bool is_first = true;
    for (Step *step = job->steps; step < job->steps + MAX_STAGES; step++) {
        const Pattern *pattern = step->stage.pattern;
        if (!pattern || !pattern->run || step->total == 0)
            continue;
        if (!is_first)
            barrier_wait(&job->barrier, job->threads, "next_stage");
        is_first = false;
        sim_blame(pattern->cause && !step->is_fixed ? pattern->cause : LOSS_OVERHEAD);
        pattern->run(member, step, step->total / job->threads);
    }
    if (job->barrier.is_openmp)
        barrier_wait(&job->barrier, job->threads, NULL);
}

void job_run_team(Job *job, ThreadBody *body, const char *site, bool takes_part)
{
    const bool is_openmp = job->barrier.is_openmp;
    const char *frames = is_openmp ? "gomp!+1cc40;main._omp_fn.0" : "worker";
    Member *members = sim_allocate(job->threads * sizeof *members);
    Task **tasks = sim_allocate(job->threads * sizeof *tasks);
    for (uint32_t i = 0; i < job->threads; i++) {
        members[i] = (Member){job, i};
        if (i > 0 || !takes_part)
            tasks[i] = task_start(&(ThreadPlan){"app", frames, body, &members[i], cpu_of(job, i)},
                                  is_openmp ? "gomp!GOMP_parallel" : site);
    }
    if (takes_part) {
        const size_t depth = sim_call(is_openmp ? "gomp!GOMP_parallel;main._omp_fn.0" : site);
        body(&members[0]);
        sim_return(depth);
    }
    for (uint32_t i = takes_part; i < job->threads && !is_openmp; i++)
        task_join(tasks[i], site);
}

static void run_main(void *data)
{
    Job *job = data;
    bool has_team = false;
    for (Step *step = job->steps; step < job->steps + MAX_STAGES && step->stage.pattern; step++) {
        const Pattern *pattern = step->stage.pattern;
        has_team |= pattern->run != NULL;
        if (pattern->lead)
            pattern->lead(job, step);
        sim_blame(LOSS_OVERHEAD);
    }
    if (has_team)
        job_run_team(job, run_member, "run_workers", job->barrier.is_openmp);
    job->is_over = true;
    for (guint i = 0; i < job->helpers->len; i++)
        task_interrupt(job->helpers->pdata[i], "shut_down");
    for (guint i = 0; i < job->helpers->len; i++)
        task_join(job->helpers->pdata[i], "shut_down");
}

Outcome cell_run(const Cell *cell, uint32_t threads, uint32_t fixes, bool is_traced)
{
    const Program *program = cell->program;
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    Job job = {
        .cell = cell,
        .machine = {.cpus = cell->cpus,
                    .width = MIN(threads, cell->cpus),
                    .has_smt = cell->setting == SETTING_SMT,
                    .hogs = cell->setting == SETTING_BUSY ? cell->cpus / 2 : 0,
                    .seed = cell->seed * 1000 + threads},
        .threads = threads,
        .width = cell->sized_for ? cell->sized_for : MIN(cell_threads(cell), cell->cpus),
        .pinned_cpus = cell->setting == SETTING_PINNED ? cell->cpus : 0,
        .barrier.is_openmp = program->is_openmp,
        .helpers = helpers,
    };
    const double work = program->work > 0 ? program->work : usual_work(job.width);
    for (uint32_t i = 0; i < MAX_STAGES && program->stages[i].pattern; i++) {
        Step *step = &job.steps[i];
        Stage stage = program->stages[i];
        stage.slowdown =
            MIN(stage.slowdown > 0 ? stage.slowdown : USUAL_SLOWDOWN, 1 + REACH * (job.width - 1));
        *step = (Step){.stage = stage, .is_fixed = fixes >> i & 1, .total = work * stage.weight};
        if (i > 0 && stage.weight == 0)
            step[-1].inner = step;
        if (stage.pattern->prepare)
            stage.pattern->prepare(&job, step);
    }
    const ThreadPlan plan = {"app", PROCESS_START ";main", run_main, &job,
                             program->is_openmp ? cpu_of(&job, 0) : ANY_CPU};
    return sim_run(&job.machine, &plan, is_traced);
}
