/* Threads share one model, and each query allocates a lattice for the longest possible sentence,
 * fills the start of it and frees it. The C library maps so large a block afresh every time, so the
 * time goes to page faults. The fix keeps one lattice for each thread. */
#include "tests/workloads/scaling/common.h"

#include <stdlib.h>

enum {
    QUERIES = 4200,
    MODEL_WEIGHTS = 4096,
    MAX_WORDS = 10000,
    WORDS = 16,
    TAGS = 512,
};

typedef struct {
    uint64_t scores[MAX_WORDS][TAGS];
} Lattice;

static uint64_t model[MODEL_WEIGHTS];

__attribute__((noinline)) static uint64_t fill_lattice(Lattice *lattice, size_t query)
{
    for (size_t tag = 0; tag < TAGS; tag++)
        lattice->scores[0][tag] = scramble(query + tag);
    for (size_t word = 1; word < WORDS; word++) {
        for (size_t tag = 0; tag < TAGS; tag++) {
            uint64_t before = lattice->scores[word - 1][tag];
            lattice->scores[word][tag] = before + model[before % MODEL_WEIGHTS];
        }
    }
    return lattice->scores[WORDS - 1][query % TAGS];
}

static Lattice *create_lattice(void)
{
    Lattice *lattice = malloc(sizeof *lattice);
    require(lattice != NULL, "allocate a lattice");
    return lattice;
}

__attribute__((noinline)) static uint64_t tag_sentence(size_t query)
{
    Lattice *lattice = create_lattice();
    uint64_t tags = fill_lattice(lattice, query);
    free(lattice);
    return tags;
}

static uint64_t answer_queries(Worker worker)
{
    Lattice *kept = has_fix("fix") ? create_lattice() : NULL;
    uint64_t result = 0;
    Share share = share_of(worker, QUERIES);
    for (size_t query = share.first; query < share.end; query++)
        result += kept ? fill_lattice(kept, query) : tag_sentence(query);
    free(kept);
    return result;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    for (size_t i = 0; i < MODEL_WEIGHTS; i++)
        model[i] = scramble(i);
    return print_result(run_workers(threads, answer_queries));
}
