// Updates pages of one table file, whose inode lock lets one write through at a time.
// The fix gives each thread a file of its own.
#include "tests/workloads/scaling/common.h"

#include <sys/mman.h>
#include <unistd.h>
#include <vector>

constexpr size_t UPDATES = 16000;
constexpr size_t PAGE_BYTES = 128 << 10;
constexpr size_t HEADER_BYTES = 200;

class TableFile
{
  public:
    TableFile() : file(memfd_create("table", 0))
    {
        require(file >= 0, "create the table");
    }
    TableFile(const TableFile &) = delete;
    ~TableFile()
    {
        close(file);
    }

    void store_page(size_t number, const std::vector<char> &page) const
    {
        ssize_t written = pwrite(file, page.data(), page.size(), off_t(number * page.size()));
        require(written == ssize_t(page.size()), "write a page");
    }

  private:
    int file;
};

static TableFile shared_table;

static uint64_t apply_updates(Worker worker)
{
    TableFile own_table;
    const TableFile &table = has_fix("fix") ? own_table : shared_table;
    std::vector<char> page(PAGE_BYTES);
    uint64_t result = 0;
    Share share = share_of(worker, UPDATES);
    for (size_t update = share.first; update < share.end; update++) {
        make_text(page.data(), HEADER_BYTES, update);
        result += checksum(page.data(), HEADER_BYTES);
        table.store_page(size_t(worker.index), page);
    }
    return result;
}

int main(int argc, char **argv)
{
    return print_result(run_workers(parse_arguments(argc, argv, "fix"), apply_updates));
}
