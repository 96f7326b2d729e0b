/* Posts transfers to a ledger, and audits each while it holds the ledger's spin lock.
 * The fix audits first. */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>

enum {
    TRANSFERS = 6000,
    ACCOUNTS = 1024,
    AUDIT_ROUNDS = 9000,
    ORDER_SIZE = 500,
};

static pthread_spinlock_t ledger_lock;
static uint64_t balances[ACCOUNTS];

__attribute__((noinline)) static uint64_t audit_fee(uint64_t order)
{
    for (int round = 0; round < AUDIT_ROUNDS; round++)
        order = scramble(order);
    return order % 100;
}

__attribute__((noinline)) static void post_transfer(uint32_t order, bool audits_first)
{
    uint64_t fee = audits_first ? audit_fee(order) : 0;
    pthread_spin_lock(&ledger_lock);
    if (!audits_first)
        fee = audit_fee(order);
    balances[order % ACCOUNTS] += fee;
    pthread_spin_unlock(&ledger_lock);
}

static uint64_t post_transfers(Worker worker)
{
    bool is_fixed = has_fix("fix");
    Share share = share_of(worker, TRANSFERS);
    for (size_t i = share.first; i < share.end; i++)
        post_transfer(digest_document(i, ORDER_SIZE), is_fixed);
    return share.end - share.first;
}

int main(int argc, char **argv)
{
    pthread_spin_init(&ledger_lock, PTHREAD_PROCESS_PRIVATE);
    uint64_t posted = run_workers(parse_arguments(argc, argv, "fix"), post_transfers);
    return print_result(posted + checksum(balances, sizeof balances));
}
