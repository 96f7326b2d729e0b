/* Audits a stream of numbers with two threads, or one. One keeps a parity in byte 0 of a cache
 * line, and the other counts last digits in bytes 16 to 25. The fix gives each its own line. */
#include "tests/workloads/scaling/common.h"

#include <stdatomic.h>

enum {
    NUMBERS = 36000000,
    DIGITS = 10,
};

typedef struct {
    _Alignas(2 * CACHE_LINE) atomic_uchar parity;
    _Alignas(16) atomic_uchar digit_counts[DIGITS];
} Audit;

static Audit audits[2];

__attribute__((noinline)) static uint64_t fold_parity(Audit *audit)
{
    for (uint64_t i = 0; i < NUMBERS; i++) {
        unsigned char digit = (unsigned char)(scramble(scramble(i)) % DIGITS);
        atomic_fetch_xor_explicit(&audit->parity, digit, memory_order_relaxed);
    }
    return audit->parity;
}

__attribute__((noinline)) static uint64_t count_digits(Audit *audit)
{
    for (uint64_t i = 0; i < NUMBERS; i++) {
        size_t digit = scramble(scramble(i)) % DIGITS;
        atomic_fetch_add_explicit(&audit->digit_counts[digit], 1, memory_order_relaxed);
    }
    uint64_t digest = 0;
    for (size_t digit = 0; digit < DIGITS; digit++)
        digest = digest * 31 + audit->digit_counts[digit];
    return digest;
}

static uint64_t audit_numbers(Worker worker)
{
    uint64_t result = 0;
    if (worker.index == 0)
        result += fold_parity(&audits[0]);
    if (worker.index == worker.count - 1)
        result += count_digits(&audits[has_fix("fix") ? 1 : 0]);
    return result;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    return print_result(run_workers(threads > 1 ? 2 : 1, audit_numbers));
}
