/* The simulator against what arithmetic says of it, and its traces against its own figures. */
#include "analysis/model/runs.h"
#include "tests/simulator/patterns.h"

#define WORK 400000.0
#define MS 1e6

#define assert_near(value, wanted, share)                                                          \
    g_assert_cmpfloat_with_epsilon((double)(value), (double)(wanted), (share) * (double)(wanted))

static Outcome run(Stage stage, uint32_t cpus, Setting setting, uint32_t fixes)
{
    const Program program = {"test", {stage}, .work = WORK};
    return cell_run(&(Cell){&program, cpus, setting, 1}, cpus, fixes, false);
}

static void test_seed_decides(void)
{
    Cell cell = {program_find("convoy+serial"), 8, SETTING_BUSY, 1};
    const Outcome first = cell_run(&cell, 8, 0, false);
    const Outcome traced = cell_run(&cell, 8, 0, true);
    weft_trace_destroy(traced.trace);
    g_assert_cmpint(traced.wall, ==, first.wall);
    for (Loss loss = 0; loss < LOSS_COUNT; loss++)
        g_assert_cmpint(traced.account[loss], ==, first.account[loss]);
    cell.seed++;
    g_assert_cmpint(cell_run(&cell, 8, 0, false).wall, !=, first.wall);
}

static void test_amdahl(void)
{
    const Stage stage = {&serial_start, 1, .fraction = 0.2};
    for (uint32_t cpus = 2; cpus <= 32; cpus *= 4) {
        const Outcome outcome = run(stage, cpus, SETTING_PLAIN, 0);
        assert_near(outcome.wall, 400 * MS * (0.2 + 0.8 / cpus), 0.05);
        assert_near(outcome.account[LOSS_SERIAL], 80 * MS * (cpus - 1), 0.05);
        assert_near(run(stage, cpus, SETTING_PLAIN, 1).wall, 400 * MS / cpus, 0.15);
    }
}

/* However many CPUs there are, a run lasts for as long as its lock is held, and a little more. */
static void test_lock_ceiling(void)
{
    const Pattern *const locks[] = {&convoy, &user_spin_lock};
    for (size_t i = 0; i < G_N_ELEMENTS(locks); i++) {
        for (uint32_t cpus = 8; cpus <= 64; cpus *= 8) {
            const Outcome outcome =
                run((Stage){locks[i], 1, 400, .fraction = 0.25}, cpus, SETTING_PLAIN, 0);
            g_assert_cmpfloat((double)outcome.wall, >, 99 * MS);
            g_assert_cmpfloat((double)outcome.wall, <, 112 * MS);
            assert_near(outcome.account[locks[i]->cause], cpus * (double)outcome.wall - 400 * MS,
                        0.05);
        }
    }
}

static void test_machines(void)
{
    const Stage dynamic = {&dynamic_shares, 1, 200};
    assert_near(run(dynamic, 4, SETTING_PINNED, 0).wall, 100 * MS, 0.05);
    assert_near(run(dynamic, 4, SETTING_SMT, 0).wall, 100 * MS / 0.65, 0.05);
    assert_near(run((Stage){&slow_cores, 1, 200}, 4, SETTING_PLAIN, 0).wall, 400 * MS / 3, 0.05);
    assert_near(run((Stage){&half_of_the_cpus, 1}, 4, SETTING_PLAIN, 0).wall, 200 * MS, 0.05);
    /* Six threads share four CPUs, and which of them are paired is up to chance. */
    assert_near(run(dynamic, 4, SETTING_BUSY, 0).wall, 150 * MS, 0.2);
    assert_near(run((Stage){&tight_quota, 1}, 4, SETTING_PLAIN, 0).wall, 400 * MS / 1.65, 0.1);
}

/* Weft's importer must find nothing amiss in the events, and the same times as the simulator. */
static void test_traces_agree(gconstpointer data)
{
    const Program *program = data;
    const Cell cell = {program, 4, (Setting)((program - programs()) % SETTING_COUNT), 1};
    const Outcome outcome = cell_run(&cell, cell_threads(&cell), 0, true);
    const WeftTrace *trace = outcome.trace;
    g_assert_cmpint(weft_range_length(weft_target_life(trace)), ==, outcome.wall);
    g_assert_cmpint(weft_target_cpu_time(trace), ==, outcome.cpu);
    assert_near(trace->counters.samples, (double)outcome.cpu / MS, 0.2);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        WeftShares shares;
        weft_track_shares(&thread->track, trace->range, &shares);
        g_assert_cmpint(shares.state[WEFT_STATE_UNKNOWN], ==, 0);
        for (uint32_t k = 0; trace->is_target[i] && k < thread->wait_count; k++) {
            g_assert_true(weft_stack_has_frame(thread->waits[k].stack));
            g_assert_cmpint(thread->waits[k].waker_kind, !=, WEFT_WAKER_NONE);
        }
    }
    weft_trace_destroy(outcome.trace);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/simulator/seed-decides", test_seed_decides);
    g_test_add_func("/simulator/amdahl", test_amdahl);
    g_test_add_func("/simulator/lock-ceiling", test_lock_ceiling);
    g_test_add_func("/simulator/machines", test_machines);
    for (const Program *program = programs(); program->name; program++) {
        g_autofree char *path = g_strconcat("/simulator/trace/", program->name, NULL);
        g_test_add_data_func(path, program, test_traces_agree);
    }
    return g_test_run();
}
