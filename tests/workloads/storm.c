/* Two threads hand a turn back and forth as fast as they can, through pipes or semaphores, for as
 * many milliseconds as the second argument says. Meanwhile a quiet thread waits once. */
#include "tests/workloads/work.h"

#include <semaphore.h>
#include <stdatomic.h>

static sem_t turns[2];
static int pipes[2][2];
static bool uses_pipes;
static atomic_bool is_over;
static sem_t quiet_call;

LANDMARK static void give_turn(intptr_t side)
{
    require(uses_pipes ? write(pipes[side][1], "", 1) == 1 : sem_post(&turns[side]) == 0, "give");
}

LANDMARK static void await_turn(intptr_t side)
{
    char byte;
    require(uses_pipes ? read(pipes[side][0], &byte, 1) == 1 : sem_wait(&turns[side]) == 0,
            "await");
}

LANDMARK static void *play(void *argument)
{
    const intptr_t side = (intptr_t)argument;
    name_thread(side ? "pong" : "ping");
    for (bool is_last = false; !is_last;) {
        await_turn(side);
        is_last = is_over;
        give_turn(!side);
    }
    return NULL;
}

LANDMARK static void wait_once(void)
{
    sem_wait(&quiet_call);
}

LANDMARK static void *keep_quiet(void *third)
{
    name_thread("quiet");
    usleep(*(useconds_t *)third / 2);
    wait_once();
    return NULL;
}

LANDMARK static void call_quiet_thread(void)
{
    sem_post(&quiet_call);
}

int main(int argc, char **argv)
{
    require(argc == 3, "usage: storm pipes|semaphores MILLISECONDS");
    uses_pipes = strcmp(argv[1], "pipes") == 0;
    useconds_t third = (useconds_t)strtol(argv[2], NULL, 10) * 1000 / 3;
    sem_init(&quiet_call, 0, 0);
    pthread_t threads[3];
    for (intptr_t side = 0; side < 2; side++) {
        sem_init(&turns[side], 0, 0);
        require(pipe(pipes[side]) == 0, "pipe");
        threads[side] = start_thread(play, (void *)side);
    }
    threads[2] = start_thread(keep_quiet, &third);
    give_turn(0);
    usleep(2 * third);
    call_quiet_thread();
    usleep(third);
    is_over = true;
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
