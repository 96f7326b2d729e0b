// Counts self-avoiding walks on a grid. The workers split short walks into new tasks on a locked
// stack and finish the longer ones themselves, while a watchdog checks progress. It has no fault.
#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace
{
constexpr int length = 17, split_length = 6, side = 2 * length + 1;
constexpr std::array<int, 4> moves = {1, -1, side, -side};

struct Walk {
    std::array<bool, side * side> visited{};
    int end = side * side / 2;
    int steps = 0;
};

class Search
{
  public:
    void submit(const Walk &walk)
    {
        const std::lock_guard<std::mutex> guard(mutex);
        tasks.push_back(walk);
        unfinished++;
        work_changed.notify_one();
    }

    std::optional<Walk> take()
    {
        std::unique_lock<std::mutex> guard(mutex);
        work_changed.wait(guard, [this] { return !tasks.empty() || unfinished == 0; });
        if (tasks.empty())
            return std::nullopt;
        const Walk walk = tasks.back();
        tasks.pop_back();
        return walk;
    }

    void complete(size_t walks)
    {
        const std::lock_guard<std::mutex> guard(mutex);
        found += walks;
        if (--unfinished == 0) {
            work_changed.notify_all();
            ended.notify_all();
        }
    }

    void watch()
    {
        using namespace std::chrono_literals;
        std::unique_lock<std::mutex> guard(mutex);
        size_t seen = 0;
        int idle_checks = 0;
        while (!ended.wait_for(guard, 20ms, [this] { return unfinished == 0; })) {
            idle_checks = found == seen ? idle_checks + 1 : 0;
            seen = found;
            if (idle_checks == 500)
                std::fputs("no progress for ten seconds\n", stderr);
        }
    }

    size_t total()
    {
        const std::lock_guard<std::mutex> guard(mutex);
        return found;
    }

  private:
    std::mutex mutex;
    std::condition_variable work_changed, ended;
    std::vector<Walk> tasks;
    size_t unfinished = 0, found = 0;
};

size_t count_endings(Walk &walk, int place, int remaining)
{
    if (remaining == 0)
        return 1;
    size_t endings = 0;
    walk.visited[place] = true;
    for (const int move : moves)
        if (!walk.visited[place + move])
            endings += count_endings(walk, place + move, remaining - 1);
    walk.visited[place] = false;
    return endings;
}

void split_walk(Search &search, Walk walk)
{
    const int place = walk.end;
    walk.visited[place] = true;
    walk.steps++;
    for (const int move : moves) {
        walk.end = place + move;
        if (!walk.visited[walk.end])
            search.submit(walk);
    }
}

void explore(Search &search)
{
    while (auto walk = search.take()) {
        size_t walks = 0;
        if (walk->steps < split_length)
            split_walk(search, *walk);
        else
            walks = count_endings(*walk, walk->end, length - walk->steps);
        search.complete(walks);
    }
}
} // namespace

int main(int argc, char **argv)
{
    const int threads = argc > 1 ? std::atoi(argv[1]) : 0;
    if (threads < 1) {
        std::fprintf(stderr, "usage: %s THREADS\n", argv[0]);
        return 2;
    }
    Search search;
    search.submit(Walk{});
    std::thread watchdog(&Search::watch, &search);
    std::vector<std::thread> workers;
    workers.reserve(threads);
    for (int i = 0; i < threads; i++)
        workers.emplace_back(explore, std::ref(search));
    for (auto &worker : workers)
        worker.join();
    watchdog.join();
    std::printf("%zu\n", search.total());
}
