// Counts letters into one heap table, indexed by letter and then by thread, with plain stores.
// The fix indexes by thread first.
#include "tests/workloads/scaling/common.h"

#include <string>
#include <vector>

constexpr size_t PAGES = 20000;
constexpr size_t PAGE_SIZE = 4096;
constexpr size_t HEADING_SIZE = 100;
constexpr size_t LETTERS = 256;

static std::vector<uint64_t> table;

struct Column {
    uint64_t *counts;
    size_t stride;

    [[gnu::noinline]] void count_letters(const std::string &page) const
    {
        for (char letter : page)
            counts[uint8_t(letter) * stride]++;
    }
};

static uint64_t read_pages(Worker worker)
{
    Column column = has_fix("fix") ? Column{&table[worker.index * LETTERS], 1}
                                   : Column{&table[worker.index], size_t(worker.count)};
    std::string page(PAGE_SIZE, ' ');
    uint64_t result = 0;
    Share share = share_of(worker, PAGES);
    for (size_t number = share.first; number < share.end; number++) {
        make_text(page.data(), page.size(), number);
        result += checksum(page.data(), HEADING_SIZE);
        column.count_letters(page);
    }
    for (size_t letter = 0; letter < LETTERS; letter++)
        result += letter * column.counts[letter * column.stride];
    return result;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    table.resize(threads * LETTERS);
    return print_result(run_workers(threads, read_pages));
}
