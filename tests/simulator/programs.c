/* The programs of the matrix. A stage is: pattern, weight, grain, slowdown, fraction. */
#include "tests/simulator/patterns.h"

static const Program table[] = {
    /* Healthy. */
    {"static", {{&even_shares, 1}}},
    {"dynamic", {{&dynamic_shares, 1, 1000}}},
    {"rounds", {{&even_rounds, 1, 20000}}},
    {"openmp-rounds", {{&even_rounds, 1, 10000}}, .is_openmp = true},
    {"balanced-pipeline", {{&balanced_pipeline, 1, 1000}}},
    {"condition-rounds", {{&even_rounds, 1, 20000}}, .builds_barrier = true},
    {"idle-pool", {{&idle_pool, 1}}},
    {"light-locking", {{&light_locking, 1, 10}}},
    {"shell-loop", {{&one_child_at_a_time, 1, 60000}}, .work = 300000, .next_limit = LOSS_SERIAL},

    /* One cause. */
    {"convoy", {{&convoy, 1, 200}}},
    {"openmp-convoy", {{&convoy, 1, 200}}, .is_openmp = true},
    {"convoy-of-16", {{&convoy, 1, 100, .fraction = 0.97}}, .threads = 16, .work = 300000},
    {"convoy-in-a-crowd",
     {{&sleeping_crowd, 1}, {&convoy, 0, 300, .fraction = 0.85}},
     .threads = 4},
    {"convoy-crowded-base", {{&crowded_base, 1}, {&convoy, 0, 200}}, .work = 500000},
    {"mmap-lock", {{&address_space_lock, 1, 300}}},
    {"kernel-spin-lock", {{&kernel_spin_lock, 0.5, 30}}},
    {"spin-lock", {{&user_spin_lock, 1, 100}}},
    {"false-sharing", {{&false_sharing, 1, 1500}}},
    {"true-sharing", {{&true_sharing, 1, 1500}}, .is_openmp = true},
    {"serial-start", {{&serial_start, 1}}},
    {"serial-fifth", {{&serial_start, 1, .fraction = 0.2}}, .work = 2000000},
    {"openmp-serial-half",
     {{&serial_start, 1, .fraction = 0.5}},
     .is_openmp = true,
     .work = 600000},
    {"serial-fifth-3ms", {{&serial_rounds, 1, 3000, .fraction = 0.2}}, .work = 1000000},
    {"serial-beside-tidying", {{&serial_beside_tidying, 1, 25000}}},
    {"uneven-shares", {{&uneven_shares, 1}}},
    {"uneven-30ms", {{&uneven_rounds, 1, 30000}}},
    {"uneven-0.3ms", {{&uneven_rounds, 0.2, 300}}},
    {"condition-uneven-0.3ms", {{&uneven_rounds, 0.1, 300}}, .builds_barrier = true},
    {"openmp-uneven-1ms", {{&uneven_rounds, 0.5, 1000}}, .is_openmp = true},
    {"slow-reader", {{&slow_reader, 1, 200}}},
    {"reader-of-4", {{&slow_reader, 1, 500, .fraction = 0.95}}, .threads = 4},
    {"herd",
     {{&broadcast_requests, 1, 60}},
     .threads = 16,
     .work = 60000,
     .next_limit = LOSS_PIPELINE},
    {"churn", {{&thread_per_task, 0.3}}},
    {"repeated-setup", {{&repeated_setup, 1}}},
    {"added-merge", {{&added_merge, 1, .slowdown = 1.5}}},
    {"shared-disk", {{&shared_disk, 1, 500}}},
    {"polling", {{&polled_rounds, 1, 4000}}},
    {"half-of-the-cpus", {{&half_of_the_cpus, 1}}},
    {"crowded-machine", {{&crowded_machine, 1}}},
    {"quota", {{&tight_quota, 1}}},
    {"hybrid", {{&slow_cores, 1, 1000}}},

    /* Causes in turn. */
    {"convoy+serial", {{&convoy, 0.7, 200}, {&serial_start, 0.3}}},
    {"serial+convoy", {{&serial_start, 0.7}, {&convoy, 0.3, 200}}},
    {"sharing+uneven", {{&false_sharing, 0.65, 1500}, {&uneven_shares, 0.35}}},
    {"disk+setup", {{&shared_disk, 0.6, 500}, {&repeated_setup, 0.4}}},
    {"spin+serial", {{&user_spin_lock, 0.35, 100}, {&serial_rounds, 0.65, 20000}}},
    {"reader+mmap", {{&slow_reader, 0.6, 200}, {&address_space_lock, 0.4, 300}}},
    {"four-small",
     {{&even_shares, 0.56},
      {&serial_start, 0.11, .slowdown = 1.8},
      {&convoy, 0.11, 100, 1.8},
      {&uneven_shares, 0.11, .slowdown = 1.8},
      {&false_sharing, 0.11, 1500, 1.8}}},

    /* One cause inside another, which hides it. */
    {"convoy-in-uneven",
     {{&uneven_shares, 1, .fraction = 0.9}, {&convoy, 0, 200, .fraction = 1}},
     .work = 400000},
    {"convoy-in-reader", {{&slow_reader, 1, 200, 1.5}, {&convoy, 0, 200, 3}}},
    {"spin-in-quota", {{&tight_quota, 1}, {&user_spin_lock, 0, 100, 1.5}}},

    /* A team with one helper, which is its bottleneck only if it is slow. */
    {"quick-reader", {{&quick_reader, 1, 800, 0.25}}},
    {"quick-reader-4ms", {{&quick_reader, 1, 4000, 0.5}}},
    {"quick-writer", {{&quick_writer, 1, 800, 0.25}}},
    {"slow-writer", {{&slow_writer, 1, 200}}},

    {NULL},
};

const Program *programs(void)
{
    return table;
}

const Program *program_find(const char *name)
{
    for (const Program *program = table; program->name; program++) {
        if (strcmp(program->name, name) == 0)
            return program;
    }
    return NULL;
}
