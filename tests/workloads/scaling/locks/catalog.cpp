// Each query builds an object for every word in a stretch of the file, then drops them all.
#include "tests/workloads/scaling/locks/catalog.h"

#include <cerrno>
#include <future>
#include <memory>
#include <string_view>
#include <sys/mman.h>
#include <sys/stat.h>
#include <system_error>
#include <vector>

namespace catalog
{

constexpr size_t STRETCH_SIZE = 1200;
constexpr size_t FEATURES = 256;

struct Entry {
    std::string_view word;
    uint32_t features[FEATURES];
};

using Entries = std::vector<std::unique_ptr<Entry>>;

[[gnu::noinline]] static Entries load_entries(std::string_view text)
{
    Entries entries;
    while (!text.empty()) {
        std::string_view word = text.substr(0, text.find(' '));
        entries.push_back(std::make_unique<Entry>());
        entries.back()->word = word;
        text.remove_prefix(std::min(word.size() + 1, text.size()));
    }
    return entries;
}

[[gnu::noinline]] static uint64_t rank_entries(const Entries &entries)
{
    uint64_t rank = 0;
    for (const auto &entry : entries) {
        for (char letter : entry->word) {
            rank = (rank ^ uint8_t(letter)) * 1099511628211;
            rank += ++entry->features[(rank >> 40) % FEATURES];
        }
    }
    return rank;
}

[[gnu::noinline]] static uint64_t run_query(std::string_view text, size_t query)
{
    size_t start = query * 7919 % (text.size() - STRETCH_SIZE);
    return rank_entries(load_entries(text.substr(start, STRETCH_SIZE)));
}

static uint64_t run_queries(std::string_view text, size_t first, size_t end)
{
    uint64_t sum = 0;
    for (size_t query = first; query < end; query++)
        sum += run_query(text, query);
    return sum;
}

} // namespace catalog

uint64_t catalog_search(int file, size_t queries, int threads)
{
    struct stat status = {};
    size_t size = fstat(file, &status) == 0 ? size_t(status.st_size) : 0;
    void *mapping = mmap(nullptr, size, PROT_READ, MAP_SHARED, file, 0);
    if (mapping == MAP_FAILED)
        throw std::system_error(errno, std::generic_category(), "cannot map the catalog");
    std::string_view text(static_cast<const char *>(mapping), size);

    std::vector<std::future<uint64_t>> parts(threads);
    for (size_t i = 0; i < parts.size(); i++)
        parts[i] = std::async(std::launch::async, catalog::run_queries, text,
                              queries * i / parts.size(), queries * (i + 1) / parts.size());
    uint64_t sum = 0;
    for (auto &part : parts)
        sum += part.get();
    munmap(mapping, size);
    return sum;
}
