/* Four threads queue for one mutex, beside an uncontended mutex, an idle pool and a joining main.
 * Prints the nanoseconds that the threads spent in their calls to lock it. */
#include "tests/workloads/waits/common.h"

#include <inttypes.h>
#include <stdatomic.h>

#define ROUNDS 150
#define POOL_SIZE 3

static pthread_mutex_t cache_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t quiet_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t pool_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t pool_has_work = PTHREAD_COND_INITIALIZER;
static _Atomic int64_t time_waited;

LANDMARK static void parse_entry(void)
{
    spin_for(800 * MICROSECOND);
}

LANDMARK static void lookup(void)
{
    const int64_t start = now();
    pthread_mutex_lock(&cache_mutex);
    time_waited += now() - start;
    parse_entry();
    pthread_mutex_lock(&quiet_mutex);
    pthread_mutex_unlock(&quiet_mutex);
    pthread_mutex_unlock(&cache_mutex);
}

LANDMARK static void format_reply(void)
{
    spin_for(200 * MICROSECOND);
}

static void *serve(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        lookup();
        format_reply();
    }
    return unused;
}

static void *stand_by(void *unused)
{
    pthread_mutex_lock(&pool_mutex);
    while (pthread_cond_wait(&pool_has_work, &pool_mutex) == 0)
        continue;
    return unused;
}

int main(void)
{
    for (int i = 0; i < POOL_SIZE; i++) {
        start_named("pool", stand_by, NULL);
        sleep_for(5 * MILLISECOND);
    }
    run_workers(4, serve);
    printf("%" PRId64 "\n", (int64_t)time_waited);
    return 0;
}
