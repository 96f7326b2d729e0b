// Runs a test suite, with two faults. The slow tests come first and so fall to one thread
// (fix: `balance`), and the runner sleeps before it collects the results (fix: `sleep`).
#include "tests/workloads/scaling/common.h"

#include <chrono>
#include <thread>

constexpr size_t TESTS = 400;
constexpr size_t SLOW_TESTS = 80;
constexpr uint64_t SLOW_TEST_CASES = 1100000;
constexpr size_t LOG_SIZE = 8000;
constexpr std::chrono::milliseconds SETTLE_TIME(35);

[[gnu::noinline]] static uint64_t run_property_test(uint64_t state)
{
    for (uint64_t test_case = 0; test_case < SLOW_TEST_CASES; test_case++)
        state = (state ^ (state >> 30) ^ test_case) * 0xc4ceb9fe1a85ec53;
    return state;
}

static uint64_t run_tests(Worker worker)
{
    bool takes_turns = has_fix("balance");
    Share tests = takes_turns ? Share{size_t(worker.index), TESTS} : share_of(worker, TESTS);
    size_t stride = takes_turns ? size_t(worker.count) : 1;
    uint64_t result = 0;
    for (size_t test = tests.first; test < tests.end; test += stride)
        result += digest_document(test < SLOW_TESTS ? run_property_test(test) : test, LOG_SIZE);
    return result;
}

[[gnu::noinline]] static void let_logs_settle()
{
    std::this_thread::sleep_for(SETTLE_TIME);
}

int main(int argc, char **argv)
{
    uint64_t result = run_workers(parse_arguments(argc, argv, "balance sleep"), run_tests);
    if (!has_fix("sleep"))
        let_logs_settle();
    return print_result(result);
}
