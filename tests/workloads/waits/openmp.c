/* OpenMP threads queue for a critical section, and then wait for one of them at a barrier. Run it
 * with OMP_WAIT_POLICY=passive, so that they sleep. */
#include "tests/workloads/waits/common.h"

#include <omp.h>

LANDMARK static void merge_results(void)
{
#pragma omp critical(results)
    spin_for(2 * MILLISECOND);
}

int main(void)
{
#pragma omp parallel num_threads(3)
    {
        for (int i = 0; i < 30; i++)
            merge_results();
#pragma omp barrier
        if (omp_get_thread_num() == 0)
            spin_for(200 * MILLISECOND);
    }
    return 0;
}
