/* typeset_chapter NUMBER: the child process of typeset-book, with one thread. */
#include "tests/workloads/scaling/common.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SECTION_SIZE = 400000,
    MAX_SECTIONS = 5,
};

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s NUMBER\n", argv[0]);
        return 2;
    }
    uint64_t chapter = strtoull(argv[1], NULL, 10);
    size_t sections = 1 + chapter * 3 % MAX_SECTIONS;
    return print_result(digest_document(chapter, sections * SECTION_SIZE));
}
