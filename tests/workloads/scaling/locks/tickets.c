/* Sixteen clerks, or one, sign equal shares of tickets under the register's lock. The lock is not
 * fair, so they finish at different times. The fix signs before it takes the lock. */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>

enum {
    CLERKS = 16,
    TICKETS = 4800,
    TICKET_SIZE = 4200,
};

static pthread_mutex_t register_mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t signatures;
static bool is_fixed;

__attribute__((noinline)) static void issue_ticket(size_t ticket)
{
    uint32_t signature = is_fixed ? digest_document(ticket, TICKET_SIZE) : 0;
    pthread_mutex_lock(&register_mutex);
    signatures += is_fixed ? signature : digest_document(ticket, TICKET_SIZE);
    pthread_mutex_unlock(&register_mutex);
}

static uint64_t serve_counter(Worker worker)
{
    Share share = share_of(worker, TICKETS);
    for (size_t ticket = share.first; ticket < share.end; ticket++)
        issue_ticket(ticket);
    return 0;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    is_fixed = has_fix("fix");
    run_workers(threads > 1 ? CLERKS : 1, serve_counter);
    return print_result(signatures);
}
