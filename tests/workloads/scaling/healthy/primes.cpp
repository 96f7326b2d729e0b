// Healthy: counts primes by trial division, in blocks that threads claim from an atomic counter.
#include "tests/workloads/scaling/common.h"

#include <atomic>

constexpr uint32_t LIMIT = 2400000;
constexpr uint32_t BLOCK = 4000;

static std::atomic<uint32_t> next_block;

static bool is_prime(uint32_t number)
{
    if (number < 3 || number % 2 == 0)
        return number == 2;
    for (uint32_t divisor = 3; divisor * divisor <= number; divisor += 2)
        if (number % divisor == 0)
            return false;
    return true;
}

static uint64_t count_primes(Worker)
{
    uint64_t primes = 0;
    for (uint32_t block = next_block++; block < LIMIT / BLOCK; block = next_block++)
        for (uint32_t number = block * BLOCK; number < (block + 1) * BLOCK; number++)
            primes += is_prime(number);
    return primes;
}

int main(int argc, char **argv)
{
    return print_result(run_workers(parse_arguments(argc, argv, ""), count_primes));
}
