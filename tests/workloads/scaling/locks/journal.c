/* Seals the entries of a journal while it holds the journal's lock, and the first worker is given
 * nine tenths of them. Even shares alone gain nothing. "lock" seals outside the lock, and "fix"
 * also evens out the shares. */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>

enum {
    ENTRIES = 2000,
    LOCAL_ENTRIES = ENTRIES / 10 * 9,
    ENTRY_SIZE = 10000,
};

static pthread_mutex_t journal_mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t journal_seal;
static bool seals_first;

__attribute__((noinline)) static void append_entry(size_t entry)
{
    uint32_t seal = seals_first ? digest_document(entry, ENTRY_SIZE) : 0;
    pthread_mutex_lock(&journal_mutex);
    journal_seal += seals_first ? seal : digest_document(entry, ENTRY_SIZE);
    pthread_mutex_unlock(&journal_mutex);
}

/* The first worker has the local entries, and the others share the remote ones. */
static Share entries_of(Worker worker)
{
    if (worker.count == 1 || has_fix("fix"))
        return share_of(worker, ENTRIES);
    if (worker.index == 0)
        return (Share){0, LOCAL_ENTRIES};
    Share remote = share_of((Worker){worker.index - 1, worker.count - 1}, ENTRIES - LOCAL_ENTRIES);
    return (Share){LOCAL_ENTRIES + remote.first, LOCAL_ENTRIES + remote.end};
}

static uint64_t write_entries(Worker worker)
{
    Share share = entries_of(worker);
    for (size_t entry = share.first; entry < share.end; entry++)
        append_entry(entry);
    return 0;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix lock");
    seals_first = has_fix("fix") || has_fix("lock");
    run_workers(threads, write_entries);
    return print_result(journal_seal);
}
