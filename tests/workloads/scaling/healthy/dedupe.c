/* Healthy: finds duplicate files. Threads hold a mutex only to take a file and to note its
 * digest. */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>

enum {
    FILES = 6400,
    DISTINCT_FILES = 5000,
    FILE_SIZE = 3000,
    BUCKETS = 1 << 16,
};

static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static size_t next_file;
static bool is_seen[BUCKETS];

static size_t take_file(void)
{
    pthread_mutex_lock(&table_mutex);
    size_t file = next_file++;
    pthread_mutex_unlock(&table_mutex);
    return file;
}

static bool note_digest(uint32_t digest)
{
    pthread_mutex_lock(&table_mutex);
    bool was_seen = is_seen[digest % BUCKETS];
    is_seen[digest % BUCKETS] = true;
    pthread_mutex_unlock(&table_mutex);
    return was_seen;
}

static uint64_t count_duplicates(Worker worker)
{
    (void)worker;
    uint64_t duplicates = 0;
    for (size_t file = take_file(); file < FILES; file = take_file())
        duplicates += note_digest(digest_document(file % DISTINCT_FILES, FILE_SIZE));
    return duplicates;
}

int main(int argc, char **argv)
{
    return print_result(run_workers(parse_arguments(argc, argv, ""), count_duplicates));
}
