/* The pool of a load: chains keep their order, and jobs may wait for other jobs. */
#include "analysis/import/jobs.h"

enum {
    CHAIN_COUNT = 3,
    STEP_COUNT = 600,
};

typedef struct {
    WeftJob job;
    bool has_run;
} Leaf;

typedef struct {
    WeftJob job;
    WeftJobs *jobs;
    uint32_t *done; /* how many steps of its chain have run; only the chain guards it */
    uint32_t number;
    Leaf leaf;
} Step;

static void run_leaf(WeftJob *job)
{
    ((Leaf *)job)->has_run = true;
}

static void run_step(WeftJob *job)
{
    Step *step = (Step *)job;
    g_assert_cmpuint(*step->done, ==, step->number);
    weft_jobs_add(step->jobs, &step->leaf.job);
    weft_jobs_wait(step->jobs, &step->leaf.job);
    g_assert_true(step->leaf.has_run);
    *step->done = step->number + 1;
}

static void test_chains(void)
{
    for (uint32_t workers = 0; workers < 5; workers++) {
        WeftJobs *jobs = weft_jobs_create(workers);
        WeftJobChain chains[CHAIN_COUNT] = {{0}};
        uint32_t done[CHAIN_COUNT] = {0};
        g_autofree Step *steps = g_new(Step, STEP_COUNT);
        for (uint32_t i = 0; i < STEP_COUNT; i++) {
            steps[i] = (Step){{.run = run_step, .chain = &chains[i % CHAIN_COUNT]},
                              jobs,
                              &done[i % CHAIN_COUNT],
                              i / CHAIN_COUNT,
                              {.job = {.run = run_leaf}}};
            weft_jobs_add(jobs, &steps[i].job);
        }
        for (uint32_t i = STEP_COUNT - CHAIN_COUNT; i < STEP_COUNT; i++) {
            weft_jobs_wait(jobs, &steps[i].job);
            g_assert_cmpuint(done[i % CHAIN_COUNT], ==, STEP_COUNT / CHAIN_COUNT);
        }
        weft_jobs_destroy(jobs);
    }
}

static void test_cancel(void)
{
    WeftJobs *jobs = weft_jobs_create(0);
    WeftJobChain chain = {0};
    Leaf dropped = {.job = {.run = run_leaf, .chain = &chain}}, kept = dropped;
    weft_jobs_add(jobs, &dropped.job);
    weft_jobs_add(jobs, &kept.job);
    weft_jobs_cancel(jobs, &dropped.job);
    weft_jobs_wait(jobs, &kept.job);
    g_assert_false(dropped.has_run);
    g_assert_true(kept.has_run);
    weft_jobs_destroy(jobs);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/jobs/chains", test_chains);
    g_test_add_func("/jobs/cancel", test_cancel);
    return g_test_run();
}
