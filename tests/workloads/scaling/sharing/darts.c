/* Estimates pi by throwing darts, and counts every hit in one variable with an OpenMP atomic.
 * The fix counts in a reduction. */
#include "tests/workloads/scaling/common.h"

enum {
    ROUNDS = 100000,
    DARTS = 256,
    SEED_SIZE = 60,
};

static _Alignas(CACHE_LINE) uint64_t total_hits;

__attribute__((noinline)) static void throw_darts(uint64_t state, uint64_t *hits)
{
    for (int dart = 0; dart < DARTS; dart++) {
        state = scramble(state);
        uint64_t x = state >> 48, y = state & 0xffff;
#pragma omp atomic
        hits[0] += x * x + y * y < (uint64_t)1 << 32;
    }
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    bool is_fixed = has_fix("fix");
    uint64_t reduced_hits = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : reduced_hits)
    for (size_t round = 0; round < ROUNDS; round++)
        throw_darts(digest_document(round, SEED_SIZE), is_fixed ? &reduced_hits : &total_hits);
    return print_result(total_hits + reduced_hits);
}
