/* Indexes documents, with two faults. Terms are stemmed under the index's mutex (fix: `lock`),
 * and the main thread then ranks them alone (fix: `serial`). */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>

enum {
    DOCUMENTS = 900,
    DOCUMENT_SIZE = 2500,
    STEM_STEPS = 90000,
    TERMS = 512,
    RANK_STEPS = 40000,
};

static pthread_mutex_t index_mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t postings[TERMS];

__attribute__((noinline)) static size_t stem_term(uint64_t term)
{
    for (uint64_t step = 0; step < STEM_STEPS; step++)
        term = (term ^ (term >> 31) ^ step) * 0x7fb5d329728ea185;
    return (term >> 32) % TERMS;
}

__attribute__((noinline)) static void add_posting(uint32_t term, bool stems_first)
{
    size_t stem = stems_first ? stem_term(term) : 0;
    pthread_mutex_lock(&index_mutex);
    if (!stems_first)
        stem = stem_term(term);
    postings[stem] += term;
    pthread_mutex_unlock(&index_mutex);
}

static uint64_t index_documents(Worker worker)
{
    bool stems_first = has_fix("lock");
    Share share = share_of(worker, DOCUMENTS);
    for (size_t document = share.first; document < share.end; document++)
        add_posting(digest_document(document, DOCUMENT_SIZE), stems_first);
    return share.end - share.first;
}

__attribute__((noinline)) static uint64_t rank_terms(Worker worker)
{
    uint64_t sum = 0;
    Share share = share_of(worker, TERMS);
    for (size_t term = share.first; term < share.end; term++) {
        uint64_t rank = postings[term];
        for (int step = 0; step < RANK_STEPS; step++)
            rank = rank - rank / 7 + term;
        sum += rank;
    }
    return sum;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "lock serial");
    uint64_t result = run_workers(threads, index_documents);
    result += has_fix("serial") ? run_workers(threads, rank_terms) : rank_terms((Worker){0, 1});
    return print_result(result);
}
