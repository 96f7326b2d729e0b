// Calls the catalog library. With glibc's defaults, every query's memory goes back to the kernel
// and is faulted in again; `keep-heap` stops that. Under MALLOC_ARENA_MAX=1, the threads queue for
// the one arena instead.
#include "tests/workloads/scaling/common.h"
#include "tests/workloads/scaling/locks/catalog.h"

#include <malloc.h>
#include <unistd.h>
#include <vector>

constexpr size_t FILE_SIZE = 1 << 20;
constexpr size_t QUERIES = 3400;
constexpr int KEPT_HEAP_BYTES = 32 << 20;

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "keep-heap");
    if (has_fix("keep-heap"))
        mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);

    std::vector<char> text(FILE_SIZE);
    make_text(text.data(), text.size(), 0);
    int file = open_scratch_file();
    require(write(file, text.data(), text.size()) == ssize_t(text.size()), "write the catalog");
    return print_result(catalog_search(file, QUERIES, threads));
}
