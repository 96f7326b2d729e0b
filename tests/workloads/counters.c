/* Two threads add atomically to neighbouring counters, then main waits on a lock in the heap and
 * on one in shared memory. */
#include "tests/workloads/work.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>

static atomic_long counters[2];

LANDMARK static void *count(void *counter)
{
    name_thread(counter == counters ? "counter-0" : "counter-1");
    while (thread_cpu_time() < 100 * MILLISECOND) {
        for (int i = 0; i < 100000; i++)
            atomic_fetch_add((atomic_long *)counter, 1);
    }
    return NULL;
}

static void wait_in_vain(sem_t *semaphore, int is_shared)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    const int64_t nanoseconds = deadline.tv_nsec + 100 * MILLISECOND;
    deadline.tv_sec += nanoseconds / (1000 * MILLISECOND);
    deadline.tv_nsec = nanoseconds % (1000 * MILLISECOND);
    sem_init(semaphore, is_shared, 0);
    sem_timedwait(semaphore, &deadline);
}

int main(void)
{
    const pthread_t threads[] = {start_thread(count, &counters[0]),
                                 start_thread(count, &counters[1])};
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);

    sem_t *in_heap = malloc(sizeof *in_heap);
    sem_t *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    wait_in_vain(in_heap, 0);
    wait_in_vain(shared, 1);
    printf("%p %p\n", (void *)in_heap, (void *)shared);
    return 0;
}
