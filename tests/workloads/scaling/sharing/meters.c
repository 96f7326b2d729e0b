/* Adds readings to per-thread meters that lie side by side. The atomic addition ends its function,
 * so the instruction after it belongs to the closing brace. The fix spaces the meters out. */
#include "tests/workloads/scaling/common.h"

#include <stdatomic.h>

enum {
    READINGS = 80000000,
    FIXED_SPACING = 2 * CACHE_LINE / sizeof(uint64_t),
};

static _Alignas(CACHE_LINE) atomic_uint_fast64_t meters[MAX_THREADS * FIXED_SPACING];

/* The manifest has the number of the addition's line. */
__attribute__((noinline)) static void add_reading(atomic_uint_fast64_t *meter, uint64_t reading)
{
    atomic_fetch_add_explicit(meter, reading, memory_order_relaxed);
}

static uint64_t read_sensors(Worker worker)
{
    atomic_uint_fast64_t *meter = &meters[worker.index * (has_fix("fix") ? FIXED_SPACING : 1)];
    Share share = share_of(worker, READINGS);
    for (size_t reading = share.first; reading < share.end; reading++)
        add_reading(meter, scramble(scramble(reading)) % 1000);
    return *meter;
}

int main(int argc, char **argv)
{
    return print_result(run_workers(parse_arguments(argc, argv, "fix"), read_sensors));
}
