/* Pins its workers to the CPUs in turn, and checks each order under the book's lock.
 * The fix checks before it takes the lock, and still pins. */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>
#include <sched.h>

enum {
    ORDERS = 8000,
    DECODED_SIZE = 300,
    CHECKED_SIZE = 2300,
};

static pthread_mutex_t book_mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t turnover;
static bool is_fixed;

static void pin_to_own_cpu(Worker worker)
{
    cpu_set_t cpus;
    require(sched_getaffinity(0, sizeof cpus, &cpus) == 0, "read the affinity");
    int cpu = -1;
    for (int left = worker.index % CPU_COUNT(&cpus); left >= 0;) {
        cpu++;
        left -= CPU_ISSET(cpu, &cpus) != 0;
    }
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    require(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "set the affinity");
}

__attribute__((noinline)) static void match_order(uint32_t order)
{
    uint32_t amount = is_fixed ? digest_document(order, CHECKED_SIZE) : 0;
    pthread_mutex_lock(&book_mutex);
    turnover += is_fixed ? amount : digest_document(order, CHECKED_SIZE);
    pthread_mutex_unlock(&book_mutex);
}

static uint64_t trade(Worker worker)
{
    pin_to_own_cpu(worker);
    Share share = share_of(worker, ORDERS);
    for (size_t order = share.first; order < share.end; order++)
        match_order(digest_document(order, DECODED_SIZE));
    return 0;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    is_fixed = has_fix("fix");
    run_workers(threads, trade);
    return print_result(turnover);
}
