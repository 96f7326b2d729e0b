// Functions that are awkward to probe. Prints how many exceptions it caught.
// With an argument, it also calls do_nothing() very often, and leaves its marks unbalanced.
#include "include/weft.h"
#include "tests/workloads/waits/common.h"

#include <stdexcept>

#define KEPT __attribute__((noinline))

static volatile int sink;

namespace shop
{
KEPT void check_stock(int order)
{
    WEFT_ZONE("stock");
    if (order % 4 == 3)
        throw std::runtime_error("sold out");
}

LANDMARK void place_order(int order)
{
    check_stock(order);
    sink = order;
}
} // namespace shop

LANDMARK static void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    sink = depth;
}

LANDMARK static void settle()
{
    sleep_for(5 * MILLISECOND);
}

// Its last call is a jump.
KEPT static void close_day()
{
    sink = 1;
    settle();
}

LANDMARK static void do_nothing()
{
}

static inline __attribute__((always_inline)) int add_tax(int price)
{
    return price + sink;
}

int main(int argc, char **)
{
    int caught = 0;
    for (int order = 0; order < 20; order++) {
        try {
            shop::place_order(order);
        } catch (const std::runtime_error &) {
            caught++;
        }
        sink = add_tax(order);
        descend(4);
        close_day();
    }
    for (int i = 0; i < (argc > 1 ? 20000 : 7); i++)
        do_nothing();
    if (argc > 1) {
        weft_zone_end();
        weft_zone_begin("endless");
    }
    printf("%d\n", caught);
    return 0;
}
