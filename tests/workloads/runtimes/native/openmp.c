/* OpenMP, to be built against libgomp and against libomp. */
#include "work.h"

#include <omp.h>

NAMED void update_ledger(void)
{
#pragma omp critical(ledger)
    COMPUTE(ITEM_STEPS);
    COMPUTE(1);
}

NAMED void post_entries(void)
{
#pragma omp parallel for schedule(static)
    for (int i = 0; i < ITEMS; i++) {
        read_entry();
        update_ledger();
    }
}

NAMED void transform_items(int count, int is_uneven)
{
#pragma omp parallel for schedule(static)
    for (int i = 0; i < count; i++) {
        const int pieces = !is_uneven ? 1 : i < count / 4 ? 3 : i % 3 == 0;
        for (int piece = 0; piece < pieces; piece++)
            transform();
    }
}

int main(int argc, char **argv)
{
    omp_set_num_threads(parse_threads(argc, argv));
    if (is_mode(argv, "convoy")) {
        post_entries();
        return 0;
    }
    transform_items(ITEMS / 2, is_mode(argv, "uneven"));
    if (is_mode(argv, "serial"))
        prepare_input();
    transform_items(ITEMS / 2, is_mode(argv, "uneven"));
    return 0;
}
