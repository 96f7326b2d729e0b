/* Finds each query's nearest point, and does the search inside an OpenMP critical section.
 * The fix keeps only the update of the tally in there. */
#include "tests/workloads/scaling/common.h"

enum {
    QUERIES = 2000,
    POINTS = 60000,
    QUERY_SIZE = 2000,
};

static uint32_t points[POINTS];
static uint32_t votes[POINTS];

__attribute__((noinline)) static size_t find_nearest(uint32_t query)
{
    size_t nearest = 0;
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < POINTS; i++) {
        int64_t x = (int64_t)(points[i] >> 16) - (query >> 16);
        int64_t y = (int64_t)(points[i] & 0xffff) - (query & 0xffff);
        if ((uint64_t)(x * x + y * y) < least) {
            least = (uint64_t)(x * x + y * y);
            nearest = i;
        }
    }
    return nearest;
}

__attribute__((noinline)) static void cast_vote(uint32_t query)
{
#pragma omp critical(tally)
    votes[find_nearest(query)]++;
}

__attribute__((noinline)) static void search_then_vote(uint32_t query)
{
    size_t nearest = find_nearest(query);
#pragma omp critical(tally)
    votes[nearest]++;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    void (*vote)(uint32_t query) = has_fix("fix") ? search_then_vote : cast_vote;
    for (size_t i = 0; i < POINTS; i++)
        points[i] = (uint32_t)scramble(i);

#pragma omp parallel for num_threads(threads)
    for (size_t i = 0; i < QUERIES; i++)
        vote(digest_document(i, QUERY_SIZE));
    return print_result(checksum(votes, sizeof votes));
}
