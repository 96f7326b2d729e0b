// One thread for each of libstdc++'s ways to wait, named after it.
#include "tests/workloads/waits/common.h"

#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>
#include <vector>

namespace store
{
std::mutex index_mutex;
std::shared_mutex table_mutex;
} // namespace store

static void sleep_a_while()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
}

int main()
{
    std::mutex mutex;
    std::condition_variable condition;
    bool is_released = false;
    std::promise<void> promise;
    std::barrier barrier(2);
    std::latch latch(1);
    std::binary_semaphore semaphore(0);
    std::thread joined(sleep_a_while);
    std::vector<std::jthread> threads;
    const auto start = [&threads](const char *name, auto wait) {
        threads.emplace_back([wait] {
            wait();
            __asm__ volatile(""); // A tail call would lose the frames that are inlined here.
        });
        pthread_setname_np(threads.back().native_handle(), name);
    };

    const std::scoped_lock holder(store::index_mutex, store::table_mutex);
    start("mutex", [] { const std::lock_guard guard(store::index_mutex); });
    start("rwlock", [] { const std::shared_lock guard(store::table_mutex); });
    start("condvar", [&] {
        std::unique_lock guard(mutex);
        condition.wait(guard, [&] { return is_released; });
    });
    start("future", [&] { promise.get_future().get(); });
    start("barrier", [&] { barrier.arrive_and_wait(); });
    start("latch", [&] { latch.wait(); });
    start("semaphore", [&] { semaphore.acquire(); });
    start("join", [&] { joined.join(); });
    start("timer", sleep_a_while);
    sleep_a_while();

    {
        const std::lock_guard guard(mutex);
        is_released = true;
    }
    condition.notify_one();
    promise.set_value();
    barrier.arrive_and_drop();
    latch.count_down();
    semaphore.release();
    return 0;
}
