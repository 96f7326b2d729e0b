/* Threads that mostly sleep. Usage: sleepers MODE
 *
 *   nested     main > g > f > sleep, and then main > g > f > a condition wait
 *   beside     a sleeper shares its CPU with a busy loop
 *   long       prints a line once a thread is about to wait for 15 s */
#include "tests/workloads/waits/common.h"

#include <stdatomic.h>

static atomic_bool is_over;

LANDMARK static void f(bool is_condition, int64_t duration)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    const int64_t end = now() + duration;
    const struct timespec deadline = {end / (1000 * MILLISECOND), end % (1000 * MILLISECOND)};
    pthread_mutex_lock(&mutex);
    if (is_condition)
        pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &deadline);
    else
        usleep((useconds_t)(duration / MICROSECOND));
    pthread_mutex_unlock(&mutex);
}

LANDMARK static void g(bool is_condition, int64_t duration)
{
    f(is_condition, duration);
}

static void *spin(void *unused)
{
    while (!is_over)
        spin_for(MILLISECOND);
    return unused;
}

static void sleep_beside_loop(void)
{
    stay_on_this_cpu();
    const pthread_t loop = start_named("loop", spin, NULL);
    for (int i = 0; i < 30; i++)
        sleep_for(5 * MILLISECOND);
    is_over = true;
    pthread_join(loop, NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "nested") == 0) {
        g(false, 100 * MILLISECOND);
        g(true, 100 * MILLISECOND);
    } else if (strcmp(argv[1], "beside") == 0) {
        sleep_beside_loop();
    } else {
        say("waiting");
        g(true, 15000 * MILLISECOND);
    }
    return 0;
}
