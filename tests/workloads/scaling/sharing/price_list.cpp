// Prices baskets. Each item takes a copy of a shared_ptr, so every thread writes one reference
// count. The fix gives each thread its own copy of the tariff.
#include "tests/workloads/scaling/common.h"

#include <memory>

constexpr size_t BASKETS = 150000;
constexpr int BASKET_ITEMS = 100;
constexpr size_t RECEIPT_SIZE = 40;

struct Tariff {
    uint64_t rates[16] = {3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59};
};

static const auto shared_tariff = std::make_shared<const Tariff>();

[[gnu::noinline]] static uint64_t price_basket(const std::shared_ptr<const Tariff> &current,
                                               uint64_t item)
{
    uint64_t price = 0;
    for (int i = 0; i < BASKET_ITEMS; i++) {
        // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the fault on show
        std::shared_ptr<const Tariff> tariff = current;
        item = scramble(item);
        price += tariff->rates[item % 16];
    }
    return price;
}

static uint64_t price_baskets(Worker worker)
{
    auto tariff = has_fix("fix") ? std::make_shared<const Tariff>(*shared_tariff) : shared_tariff;
    uint64_t total = 0;
    Share share = share_of(worker, BASKETS);
    for (size_t basket = share.first; basket < share.end; basket++)
        total += price_basket(tariff, digest_document(basket, RECEIPT_SIZE));
    return total;
}

int main(int argc, char **argv)
{
    return print_result(run_workers(parse_arguments(argc, argv, "fix"), price_baskets));
}
