/* The threads of a parent and its child queue for a global mutex, which has the same address in
 * both, and for one in shared memory. */
#include "tests/workloads/waits/common.h"

#include <sys/mman.h>
#include <sys/wait.h>

static pthread_mutex_t own_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t *shared_mutex;

static void hold(pthread_mutex_t *mutex)
{
    for (int i = 0; i < 10; i++) {
        pthread_mutex_lock(mutex);
        sleep_for(5 * MILLISECOND);
        pthread_mutex_unlock(mutex);
    }
}

static void *serve(void *unused)
{
    hold(&own_mutex);
    hold(shared_mutex);
    return unused;
}

int main(void)
{
    shared_mutex = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(shared_mutex != MAP_FAILED);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(shared_mutex, &attributes);

    const pid_t child = fork();
    run_workers(3, serve);
    /* The lock must keep its identity though the process outlives its memory. */
    CHECK(munmap(shared_mutex, sizeof *shared_mutex) == 0);
    usleep(120000);
    CHECK(child == 0 || waitpid(child, NULL, 0) == child);
    return 0;
}
