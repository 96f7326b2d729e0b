#include "tests/support/scenario.h"

#define FIRST_TID 100
#define LOCK_COUNT 3
#define LOCK_ADDRESS(index) (0x4000 + 0x40 * (uint64_t)(index))

typedef enum {
    UNBORN,
    RUNNABLE,
    RUNNING,
    BLOCKED,
    DEAD
} Phase;

typedef struct {
    Scenario *scenario;
    GRand *random;
    uint32_t cpu_count;
    uint32_t thread_count;
    Phase *phases;
    int32_t *running; /* by CPU: a thread's number, or -1 */
} World;

static const char *const stacks[] = {
    "main@app.c:10;parse@parse.c:20",
    "main@app.c:10;parse@parse.c:21;parse@parse.c:21;scan@parse.c:5",
    "main@app.c:11;lookup@cache.c:88",
    "main@app.c:11;lookup@cache.c:90;libc.so.6!memcpy",
    "main@app.c:12;save@io.c:7;libc.so.6!write;kernel!vfs_write",
    "...;scan@parse.c:6",
};

static uint32_t pick(const World *world, size_t count)
{
    return (uint32_t)g_rand_int_range(world->random, 0, (gint32)count);
}

static const char *pick_stack(const World *world)
{
    return stacks[pick(world, G_N_ELEMENTS(stacks))];
}

/* A random thread in that phase, or -1. */
static int32_t pick_thread(const World *world, Phase phase)
{
    const uint32_t start = pick(world, world->thread_count);
    for (uint32_t i = 0; i < world->thread_count; i++) {
        if (world->phases[(start + i) % world->thread_count] == phase)
            return (int32_t)((start + i) % world->thread_count);
    }
    return -1;
}

static void block(const World *world, uint32_t cpu)
{
    const int32_t thread = world->running[cpu];
    const int32_t tid = FIRST_TID + thread;
    const uint32_t choice = pick(world, 200);
    world->running[cpu] = -1;
    world->phases[thread] = BLOCKED;
    if (choice == 0 && thread > 1) {
        scenario_exit(world->scenario, tid);
        world->phases[thread] = DEAD;
    } else if (choice < 100) {
        scenario_wait(world->scenario, tid, WEFT_REASON_MUTEX,
                      LOCK_ADDRESS(pick(world, LOCK_COUNT)), stacks[pick(world, 3)]);
    } else if (choice < 130) {
        scenario_wait(world->scenario, tid, WEFT_REASON_CONDVAR, 0x8000, stacks[0]);
    } else if (choice < 160) {
        scenario_leave(world->scenario, tid, WEFT_LEAVE_UNINTERRUPTIBLE,
                       "main;save;libc.so.6!fsync;kernel!io_schedule");
    } else {
        scenario_sleep(world->scenario, tid, NULL);
    }
}

static void step(const World *world)
{
    const uint32_t cpu = pick(world, world->cpu_count);
    const int32_t current = world->running[cpu];
    const uint32_t choice = pick(world, 10);
    const int32_t other = pick_thread(world, choice < 3 ? RUNNABLE : choice < 9 ? BLOCKED : UNBORN);
    if (current >= 0 && pick(world, 2))
        scenario_sample(world->scenario, FIRST_TID + current, pick_stack(world));
    scenario_advance(world->scenario, 1);

    if (choice < 3 && other >= 0) {
        if (current >= 0)
            world->phases[current] = RUNNABLE;
        world->phases[other] = RUNNING;
        world->running[cpu] = other;
        scenario_run(world->scenario, cpu, FIRST_TID + other);
    } else if (choice >= 3 && choice < 6 && current >= 0) {
        block(world, cpu);
    } else if (choice >= 6 && choice < 9 && other >= 0) {
        world->phases[other] = RUNNABLE;
        if (current >= 0 && choice < 8)
            scenario_wake(world->scenario, FIRST_TID + current, FIRST_TID + other,
                          pick_stack(world));
        else
            scenario_interrupt(world->scenario, cpu, pick(world, 2) ? "nvme0q1" : NULL,
                               FIRST_TID + other);
    } else if (choice == 9 && other >= 0 && current >= 0 && current != 1) {
        world->phases[other] = RUNNABLE;
        g_autofree char *name = g_strdup_printf("worker-%d", other);
        scenario_fork(world->scenario, FIRST_TID + current, FIRST_TID + other, FIRST_TID, name);
    }
}

WeftTrace *scenario_random(uint32_t seed, uint32_t cpu_count, uint32_t thread_count, uint32_t steps)
{
    g_assert_cmpuint(thread_count, >=, 2);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree Phase *phases = g_new0(Phase, thread_count);
    g_autofree int32_t *running = g_new(int32_t, cpu_count);
    const World world = {
        scenario_create(cpu_count), random, cpu_count, thread_count, phases, running};
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
        running[cpu] = -1;

    scenario_thread(world.scenario, FIRST_TID, FIRST_TID, "app");
    scenario_thread(world.scenario, FIRST_TID + 1, FIRST_TID + 1, "other");
    phases[0] = phases[1] = RUNNABLE;
    scenario_symbol(world.scenario, LOCK_ADDRESS(0), "cache_mutex", 0);
    scenario_symbol(world.scenario, LOCK_ADDRESS(1), "shards", 40);
    for (uint32_t i = 0; i < steps; i++) {
        step(&world);
        scenario_advance(world.scenario, 1 + pick(&world, pick(&world, 10) ? 50 : 2000));
    }
    return scenario_finish(world.scenario);
}
