// Finds the cheapest routes across a map. It is healthy, though every search holds one global lock
// throughout, allocates as it goes, and bumps counters that share a cache line: the lock is only
// read-locked, and the counters are written once a search.
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <queue>
#include <shared_mutex>
#include <thread>
#include <vector>

namespace
{

constexpr long MAX_THREADS = 64, SEARCHES = 1300;
constexpr size_t SIDE = 48, CELLS = SIDE * SIDE;

std::shared_mutex map_lock;
std::vector<int> tolls(CELLS);
std::atomic<long> next_search, total_cost, searches_by_thread[MAX_THREADS];

int cheapest_route(size_t from, size_t to)
{
    using Visit = std::pair<int, size_t>;
    std::shared_lock reading(map_lock);
    std::vector<int> costs(CELLS, INT_MAX);
    std::priority_queue<Visit, std::vector<Visit>, std::greater<>> frontier;
    frontier.emplace(costs[from] = 0, from);
    while (!frontier.empty()) {
        auto [cost, cell] = frontier.top();
        frontier.pop();
        for (size_t step : {size_t{1}, SIDE, CELLS - 1, CELLS - SIDE}) {
            size_t next = (cell + step) % CELLS;
            if (cost + tolls[next] < costs[next])
                frontier.emplace(costs[next] = cost + tolls[next], next);
        }
    }
    return costs[to];
}

void answer_searches(long thread)
{
    for (long search = next_search++; search < SEARCHES; search = next_search++) {
        total_cost += cheapest_route(size_t(search) * 31 % CELLS, size_t(search) * 977 % CELLS);
        searches_by_thread[thread]++;
    }
}

} // namespace

int main(int argc, char **argv)
{
    long asked = argc > 1 ? strtol(argv[1], nullptr, 10) : 0;
    if (asked < 1 || asked > MAX_THREADS) {
        fputs("Usage: routes THREADS\n", stderr);
        return 2;
    }
    unsigned seed = 1;
    for (int &toll : tolls)
        toll = 1 + rand_r(&seed) % 20;
    std::vector<std::thread> helpers;
    for (long thread = 1; thread < asked; thread++)
        helpers.emplace_back(answer_searches, thread);
    answer_searches(0);
    for (auto &helper : helpers)
        helper.join();
    printf("%ld\n", total_cost.load());
}
