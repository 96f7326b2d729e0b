// Simulates a queue and reports the tail of its delays. Each window is sorted under a home-made
// busy flag, on which the other threads spin. The fix sorts before it takes the flag.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

namespace metrics
{

constexpr long MAX_THREADS = 64, WINDOWS = 1700;
constexpr size_t REQUESTS = 2000;

class Dashboard
{
  public:
    void publish(std::vector<double> &delays, bool sorts_first)
    {
        if (sorts_first)
            std::sort(delays.begin(), delays.end());
        while (busy.exchange(true, std::memory_order_acquire)) {
            while (busy.load(std::memory_order_relaxed))
                continue;
        }
        if (!sorts_first)
            std::sort(delays.begin(), delays.end());
        worst_tail = std::max(worst_tail, delays[delays.size() * 99 / 100]);
        busy.store(false, std::memory_order_release);
    }

    double worst() const
    {
        return worst_tail;
    }

  private:
    std::atomic<bool> busy{false};
    double worst_tail = 0;
};

static void simulate_window(unsigned seed, std::vector<double> &delays)
{
    double backlog = 0;
    for (double &delay : delays) {
        delay = backlog - std::log((rand_r(&seed) + 1.0) / RAND_MAX);
        backlog = std::max(0.0, delay - 1.5);
    }
}

} // namespace metrics

int main(int argc, char **argv)
{
    using namespace metrics;
    long asked = argc > 1 ? strtol(argv[1], nullptr, 10) : 0;
    if (asked < 1 || asked > MAX_THREADS) {
        fputs("Usage: percentiles THREADS [fix]\n", stderr);
        return 2;
    }
    bool sorts_first = argc > 2 && strcmp(argv[2], "fix") == 0;
    Dashboard dashboard;
    std::vector<std::thread> simulators(static_cast<size_t>(asked));
    long started = 0;
    for (auto &simulator : simulators) {
        simulator = std::thread([=, &dashboard, first = started++] {
            std::vector<double> delays(REQUESTS);
            for (long window = first; window < WINDOWS; window += asked) {
                simulate_window(unsigned(window), delays);
                dashboard.publish(delays, sorts_first);
            }
        });
    }
    for (auto &simulator : simulators)
        simulator.join();
    printf("%.3f\n", dashboard.worst());
}
