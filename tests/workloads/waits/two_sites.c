/* One mutex is held nine times as long in rebuild() as in touch(). Both unlock by a tail call.
 * Usage: two-sites NANOSECONDS THREADS, where the first is the shorter hold. */
#include "tests/workloads/waits/common.h"

#define DURATION (1500 * MILLISECOND)

static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static int64_t unit;

__attribute__((noinline)) static int rebuild(void)
{
    pthread_mutex_lock(&table_mutex);
    spin_for(9 * unit);
    return pthread_mutex_unlock(&table_mutex);
}

__attribute__((noinline)) static int touch(void)
{
    pthread_mutex_lock(&table_mutex);
    spin_for(unit);
    return pthread_mutex_unlock(&table_mutex);
}

static void *serve(void *unused)
{
    unsigned seed = (unsigned)now();
    for (const int64_t end = now() + DURATION; now() < end;) {
        CHECK((rand_r(&seed) & 256 ? rebuild() : touch()) == 0);
        spin_for(unit);
    }
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    unit = strtol(argv[1], NULL, 10);
    run_workers((int)strtol(argv[2], NULL, 10), serve);
    return 0;
}
