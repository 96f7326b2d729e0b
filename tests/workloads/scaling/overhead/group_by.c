/* Sums rows by group. Every OpenMP thread decodes the key of every row, to find the rows of its
 * own groups. The fix splits the rows instead. */
#include "tests/workloads/scaling/common.h"

#include <omp.h>

enum {
    ROWS = 100000,
    KEY_DIGITS = 750,
    VALUE_SIZE = 100,
};

__attribute__((noinline)) static uint64_t decode_key(uint64_t row)
{
    for (uint64_t digit = 0; digit < KEY_DIGITS; digit++)
        row = (row ^ (row >> 33) ^ digit) * 0xff51afd7ed558ccd;
    return row >> 40;
}

static uint64_t sum_groups(Worker worker, bool splits_rows)
{
    uint64_t sum = 0;
    Share rows = splits_rows ? share_of(worker, ROWS) : (Share){0, ROWS};
    for (size_t row = rows.first; row < rows.end; row++) {
        uint64_t key = decode_key(row);
        if (splits_rows || (int)(key % (uint64_t)worker.count) == worker.index)
            sum += key * digest_document(row, VALUE_SIZE);
    }
    return sum;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    uint64_t result = 0;
#pragma omp parallel num_threads(threads) reduction(+ : result)
    result += sum_groups((Worker){omp_get_thread_num(), omp_get_num_threads()}, has_fix("fix"));
    return print_result(result);
}
