/* Runs until its input ends, or for ever with the argument "forever". One thread serves without
 * pause and one sleeps throughout. A line of input starts a further thread and a child process. */
#include "tests/workloads/work.h"

#include <sys/wait.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never_signalled = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t started;

LANDMARK static void *serve(void *unused)
{
    name_thread("serving");
    pthread_barrier_wait(&started);
    for (;;) {
        work_for(2 * MILLISECOND);
        usleep(4000);
    }
    return unused;
}

LANDMARK static void *sleep_throughout(void *unused)
{
    name_thread("asleep");
    pthread_mutex_lock(&mutex);
    pthread_barrier_wait(&started);
    for (;;)
        pthread_cond_wait(&never_signalled, &mutex);
    return unused;
}

LANDMARK static void *work_late(void *name)
{
    name_thread(name);
    work_for(50 * MILLISECOND);
    return NULL;
}

int main(int argc, UNUSED char **argv)
{
    pthread_barrier_init(&started, NULL, 3);
    start_thread(serve, NULL);
    start_thread(sleep_throughout, NULL);
    pthread_barrier_wait(&started);
    pthread_mutex_lock(&mutex);
    say("ready");

    for (char line[64]; fgets(line, sizeof line, stdin);) {
        pthread_join(start_thread(work_late, (char[]){"late-thread"}), NULL);
        if (fork() == 0) {
            work_late((char[]){"late-child"});
            _exit(0);
        }
        wait(NULL);
        say("served");
    }
    if (argc > 1)
        pause();
    say("server done");
    return 0;
}
