// Bills orders, with each customer assigned to one thread, though one customer places most of the
// orders. The fix deals out the orders themselves.
#include "tests/workloads/scaling/common.h"

#include <vector>

constexpr size_t ORDERS = 11000;
constexpr size_t CUSTOMERS = 64;
constexpr uint64_t BIG_CUSTOMER_PERCENT = 75;
constexpr int INSTALMENTS = 5000;
constexpr size_t INVOICE_SIZE = 600;

struct Order {
    size_t customer;
    uint64_t amount;
};

static std::vector<Order> orders;

[[gnu::noinline]] static uint64_t compute_interest(const Order &order)
{
    uint64_t debt = order.amount;
    for (int i = 0; i < INSTALMENTS; i++)
        debt = debt + debt / 997 - debt / 1009;
    return debt - order.amount;
}

static uint64_t bill_orders(Worker worker)
{
    bool is_fixed = has_fix("fix");
    uint64_t result = 0;
    for (size_t i = 0; i < orders.size(); i++) {
        size_t key = is_fixed ? i : orders[i].customer;
        if (int(key % size_t(worker.count)) == worker.index)
            result += digest_document(compute_interest(orders[i]), INVOICE_SIZE);
    }
    return result;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    for (size_t i = 0; i < ORDERS; i++) {
        bool is_big = scramble(i) % 100 < BIG_CUSTOMER_PERCENT;
        orders.push_back({is_big ? 1 : i % CUSTOMERS, scramble(i) >> 32});
    }
    return print_result(run_workers(threads, bill_orders));
}
