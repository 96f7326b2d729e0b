/* Four workers do work in the ratio 1:2:3:4, with short sleeps, while main only joins them. Each
 * prints its name and its own CPU time. */
#include "tests/workloads/work.h"

enum {
    WORKERS = 4,
    PIECES = 10
};

LANDMARK static void do_piece(int64_t share)
{
    work_for(share * 5 * MILLISECOND);
}

LANDMARK static void *work(void *argument)
{
    const int64_t share = (intptr_t)argument;
    char name[16];
    snprintf(name, sizeof name, "worker-%d", (int)share);
    name_thread(name);
    for (int i = 0; i < PIECES; i++) {
        do_piece(share);
        usleep(1000);
    }
    printf("%s %lld\n", name, (long long)thread_cpu_time());
    return NULL;
}

int main(void)
{
    pthread_t workers[WORKERS];
    for (intptr_t i = 0; i < WORKERS; i++)
        workers[i] = start_thread(work, (void *)(i + 1));
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    return 0;
}
