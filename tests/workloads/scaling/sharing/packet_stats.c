/* Filters packets, and counts them in per-thread statistics that lie side by side.
 * The fix spaces the statistics out. */
#include "tests/workloads/scaling/common.h"

#include <stdatomic.h>

enum {
    BURSTS = 220000,
    BURST_PACKETS = 128,
    HEADER_SIZE = 40,
    FIXED_SPACING = 2 * CACHE_LINE / sizeof(uint64_t),
};

static _Alignas(CACHE_LINE) atomic_uint_fast64_t bytes_seen[MAX_THREADS * FIXED_SPACING];

__attribute__((noinline)) static void count_burst(atomic_uint_fast64_t *bytes, uint64_t burst)
{
    for (int packet = 0; packet < BURST_PACKETS; packet++) {
        burst = scramble(burst);
        atomic_fetch_add_explicit(bytes, burst % 1500, memory_order_relaxed);
    }
}

static uint64_t filter_packets(Worker worker)
{
    atomic_uint_fast64_t *bytes = &bytes_seen[worker.index * (has_fix("fix") ? FIXED_SPACING : 1)];
    Share share = share_of(worker, BURSTS);
    for (size_t burst = share.first; burst < share.end; burst++)
        count_burst(bytes, digest_document(burst, HEADER_SIZE));
    return *bytes;
}

int main(int argc, char **argv)
{
    return print_result(run_workers(parse_arguments(argc, argv, "fix"), filter_packets));
}
