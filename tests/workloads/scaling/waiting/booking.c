/* Books seats with an optimistic update, and sleeps long whenever another thread got in first.
 * The fix tries again at once. */
#include "tests/workloads/scaling/common.h"

#include <stdatomic.h>
#include <unistd.h>

enum {
    BOOKINGS = 10000,
    REQUEST_SIZE = 1900,
    TICKET_SIZE = 100,
    BACKOFF_US = 5000,
};

static atomic_uint_fast64_t seats_sold;

__attribute__((noinline)) static uint64_t book_seat(bool backs_off)
{
    for (;;) {
        uint_fast64_t seat = seats_sold;
        uint64_t ticket = digest_document(seat, TICKET_SIZE);
        if (atomic_compare_exchange_strong(&seats_sold, &seat, seat + 1))
            return ticket;
        if (backs_off)
            usleep(BACKOFF_US);
    }
}

static uint64_t take_bookings(Worker worker)
{
    bool backs_off = !has_fix("fix");
    uint64_t result = 0;
    Share share = share_of(worker, BOOKINGS);
    for (size_t request = share.first; request < share.end; request++)
        result += book_seat(backs_off) + digest_document(request, REQUEST_SIZE);
    return result;
}

int main(int argc, char **argv)
{
    return print_result(run_workers(parse_arguments(argc, argv, "fix"), take_bookings));
}
