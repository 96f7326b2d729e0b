// Threads only read a table, but each lookup takes a shared_mutex and so writes its reader count.
// usage: routes THREADS [fix]
#include <array>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

namespace core
{

constexpr unsigned long lookups = 12'000'000;
alignas(64) std::shared_mutex table_mutex;
alignas(64) std::array<unsigned long, 256> table;

[[gnu::noinline]] unsigned long find_route(unsigned long address, unsigned long count)
{
    const std::shared_lock<std::shared_mutex> reading(table_mutex);
    for (unsigned long i = 0; i < count; i++)
        address = address * 31 + table[address % table.size()];
    return address;
}

} // namespace core

int main(int argc, char **argv)
{
    const unsigned long threads = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1;
    const unsigned long batch = argc > 2 ? 1000 : 1;
    std::vector<std::thread> team;
    std::vector<unsigned long> results(threads);
    team.reserve(threads);
    for (unsigned long &result : results) {
        team.emplace_back([&result, threads, batch] {
            unsigned long address = 1;
            for (unsigned long i = 0; i < core::lookups / threads; i += batch)
                address = core::find_route(address, batch);
            result = address;
        });
    }
    for (std::thread &thread : team)
        thread.join();
    std::printf("%lu\n", results.at(0));
    return 0;
}
