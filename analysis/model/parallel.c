#include "analysis/model/parallel.h"

#include <glib.h>
#include <sched.h>
#include <stdatomic.h>

/* Starting a thread takes about as long as visiting a fifth of this many rows. */
#define MIN_ROWS_PER_THREAD 200000

/* The jobs are bound by memory, which more threads than this do not make faster. */
#define MAX_THREADS 8

typedef struct {
    WeftParallelJob job;
    void *data;
    uint32_t count;
    atomic_uint next;
} Jobs;

/* Before GLib 2.80, g_get_num_processors() counts CPUs that the process may not use. */
uint32_t weft_parallel_cpu_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed)
                                                               : g_get_num_processors();
}

static void *work(void *data)
{
    Jobs *jobs = data;
    for (uint32_t index; (index = atomic_fetch_add(&jobs->next, 1)) < jobs->count;)
        jobs->job(index, jobs->data);
    return NULL;
}

void weft_parallel_run(uint32_t count, uint64_t rows, WeftParallelJob job, void *data)
{
    Jobs jobs = {job, data, count, 0};
    uint64_t wanted = MIN(MIN(rows / MIN_ROWS_PER_THREAD, count), MAX_THREADS);
    if (wanted > 1)
        wanted = MIN(wanted, weft_parallel_cpu_count());
    GThread *helpers[MAX_THREADS] = {0};
    for (uint64_t i = 1; i < wanted; i++)
        helpers[i] = g_thread_try_new("weft-worker", work, &jobs, NULL);
    work(&jobs);
    for (uint64_t i = 1; i < wanted; i++)
        g_clear_pointer(&helpers[i], g_thread_join);
}
