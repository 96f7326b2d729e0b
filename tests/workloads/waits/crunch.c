/* Four threads that never block, for a second. */
#include "tests/workloads/waits/common.h"

static void *crunch(void *unused)
{
    spin_for(1000 * MILLISECOND);
    return unused;
}

int main(void)
{
    run_workers(4, crunch);
    return 0;
}
