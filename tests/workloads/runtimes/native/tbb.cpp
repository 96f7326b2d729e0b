/* oneTBB's scheduler, with its sleeping mutex or, in the mode "spin", its spinning one. */
#include "work.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/mutex.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/spin_mutex.h>

static tbb::mutex ledger;
static tbb::spin_mutex spinning_ledger;

NAMED void update_ledger(bool spins)
{
    spins ? spinning_ledger.lock() : ledger.lock();
    COMPUTE(ITEM_STEPS);
    spins ? spinning_ledger.unlock() : ledger.unlock();
    COMPUTE(1);
}

int main(int argc, char **argv)
{
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                    static_cast<size_t>(parse_threads(argc, argv)));
    if (is_mode(argv, "convoy") || is_mode(argv, "spin")) {
        tbb::parallel_for(0, +ITEMS, [spins = is_mode(argv, "spin")](int) {
            read_entry();
            update_ledger(spins);
        });
        return 0;
    }
    tbb::parallel_for(0, ITEMS / 2, [](int) { transform(); });
    if (is_mode(argv, "serial"))
        prepare_input();
    tbb::parallel_for(0, ITEMS / 2, [](int) { transform(); });
    return 0;
}
