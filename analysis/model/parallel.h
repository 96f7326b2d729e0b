/* Spreads independent jobs over the machine's CPUs. */
#pragma once

#include <stdint.h>

/* The CPUs that this thread may run on. */
uint32_t weft_parallel_cpu_count(void);

typedef void (*WeftParallelJob)(uint32_t index, void *data);

/* Runs `job` for each index below `count`, in any order, and returns when all are done. `rows` is
 * about how many intervals or waits the jobs visit together; with few, no thread is started. */
void weft_parallel_run(uint32_t count, uint64_t rows, WeftParallelJob job, void *data);
