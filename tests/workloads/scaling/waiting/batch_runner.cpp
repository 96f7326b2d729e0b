// Hands batches of tasks to a pool, and checks on a slow timer whether a batch is done.
// The fix waits for the results.
#include "tests/workloads/scaling/channel.hpp"
#include "tests/workloads/scaling/common.h"

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

constexpr size_t BATCHES = 12;
constexpr size_t BATCH_TASKS = 32;
constexpr size_t TASK_SIZE = 45000;
constexpr std::chrono::milliseconds POLL_INTERVAL(20);

static Channel<size_t> tasks(BATCH_TASKS);
static Channel<size_t> finished_batches(BATCHES);
static std::atomic<size_t> tasks_done;

static uint64_t run_tasks(Worker)
{
    uint64_t result = 0;
    while (std::optional<size_t> task = tasks.receive()) {
        result += digest_document(*task, TASK_SIZE);
        if (++tasks_done % BATCH_TASKS == 0)
            finished_batches.send(*task / BATCH_TASKS);
    }
    return result;
}

[[gnu::noinline]] static void await_batch(size_t batch)
{
    while (tasks_done < (batch + 1) * BATCH_TASKS)
        std::this_thread::sleep_for(POLL_INTERVAL);
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    std::future<uint64_t> pool = std::async(std::launch::async, run_workers, threads, run_tasks);
    for (size_t batch = 0; batch < BATCHES; batch++) {
        for (size_t task = 0; task < BATCH_TASKS; task++)
            tasks.send(batch * BATCH_TASKS + task);
        if (has_fix("fix"))
            finished_batches.receive();
        else
            await_batch(batch);
    }
    tasks.close();
    return print_result(pool.get());
}
