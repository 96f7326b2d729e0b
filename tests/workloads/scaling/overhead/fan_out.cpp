// Answers each query by halving the shards with std::async until every thread has a part.
// The fix gives long-lived threads whole queries.
#include "tests/workloads/scaling/common.h"

#include <future>

constexpr size_t QUERIES = 4000;
constexpr size_t SHARDS = 8;
constexpr size_t SHARD_SIZE = 550;

[[gnu::noinline]] static uint64_t search_shards(size_t query, Share shards, int threads)
{
    if (threads > 1) {
        size_t middle = (shards.first + shards.end) / 2;
        std::future<uint64_t> upper = std::async(std::launch::async, search_shards, query,
                                                 Share{middle, shards.end}, threads / 2);
        uint64_t lower = search_shards(query, {shards.first, middle}, threads - threads / 2);
        return lower + upper.get();
    }
    uint64_t hits = 0;
    for (size_t shard = shards.first; shard < shards.end; shard++)
        hits += digest_document(query * SHARDS + shard, SHARD_SIZE);
    return hits;
}

static uint64_t answer_queries(Share queries, int threads)
{
    uint64_t hits = 0;
    for (size_t query = queries.first; query < queries.end; query++)
        hits += search_shards(query, {0, SHARDS}, threads);
    return hits;
}

static uint64_t answer_own_queries(Worker worker)
{
    return answer_queries(share_of(worker, QUERIES), 1);
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    return print_result(has_fix("fix") ? run_workers(threads, answer_own_queries)
                                       : answer_queries({0, QUERIES}, threads));
}
