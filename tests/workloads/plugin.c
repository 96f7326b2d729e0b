/* A library for the loader workload. It is built twice, with two names for its function. */
#include "tests/workloads/work.h"

void plugin_run(void);

LANDMARK static void PLUGIN_WORK(void)
{
    work_for(80 * MILLISECOND);
}

LANDMARK void plugin_run(void)
{
    PLUGIN_WORK();
}
