/* What a stage can do. A fix takes away its fault and nothing else: the useful work stays. */
#pragma once

#include "tests/simulator/program.h"

/* Healthy. */
extern const Pattern even_shares, dynamic_shares, even_rounds, balanced_pipeline, light_locking,
    idle_pool, quick_reader, quick_writer, sleeping_crowd, one_child_at_a_time;

/* Threads get in each other's way. */
extern const Pattern convoy, address_space_lock, kernel_spin_lock, user_spin_lock, false_sharing,
    true_sharing, shared_disk;

/* The work is badly divided. */
extern const Pattern serial_start, serial_rounds, serial_beside_tidying, uneven_shares,
    uneven_rounds, slow_reader, slow_writer, broadcast_requests, thread_per_task, repeated_setup,
    added_merge, polled_rounds;

/* The machine is at fault. */
extern const Pattern half_of_the_cpus, crowded_machine, crowded_base, tight_quota, slow_cores;

/* Does a stage's ordinary work: plainly, or by the pattern inside it. */
void step_compute(Member *member, Step *step, double amount);

/* The part of a stage's work that only one thread at a time can do. */
static inline double stage_bottleneck(const Stage *stage, uint32_t width)
{
    return stage->fraction > 0 ? stage->fraction : stage->slowdown / width;
}

/* Into how many pieces of about `grain` an amount falls. */
static inline uint32_t count_pieces(double amount, double grain)
{
    return (uint32_t)MAX(amount / grain + 0.5, 1);
}
