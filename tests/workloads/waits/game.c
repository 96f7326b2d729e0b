/* A game at 30 frames a second with three rare stalls: frame 15 collects garbage, frame 30 waits
 * for a lock that the loader holds, and in frame 45 another process takes the CPU.
 * Usage: game FRAMES. Prints how often it called draw(), and "playing" after frames 1 and 120. */
#include "include/weft.h"
#include "tests/workloads/waits/common.h"

#include <sched.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define PERIOD (1000 * MILLISECOND / 30)
#define STALL (150 * MILLISECOND)

static pthread_mutex_t asset_mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t should_load;
static sem_t is_loading;
static int draw_count;

LANDMARK static void decode_texture(void)
{
    work_for(STALL);
}

LANDMARK static void load_assets(void)
{
    pthread_mutex_lock(&asset_mutex);
    sem_post(&is_loading);
    decode_texture();
    pthread_mutex_unlock(&asset_mutex);
}

static void *run_loader(void *unused)
{
    while (sem_wait(&should_load) == 0)
        load_assets();
    return unused;
}

/* Returns the pipe that sets it off. It shares the game's CPU, and goes first there. */
static int start_indexer(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    if (fork() == 0) {
        char go;
        name_thread("indexer");
        close(ends[1]);
        if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0)
            setpriority(PRIO_PROCESS, 0, -20);
        while (read(ends[0], &go, 1) == 1)
            work_for(STALL);
        _exit(0);
    }
    return ends[1];
}

LANDMARK static void collect_garbage(void)
{
    work_for(STALL);
}

LANDMARK static void update(int frame, int indexer)
{
    WEFT_ZONE("update");
    if (frame == 15)
        collect_garbage();
    if (frame == 30)
        CHECK(sem_post(&should_load) == 0 && sem_wait(&is_loading) == 0);
    if (frame == 45)
        CHECK(write(indexer, "", 1) == 1);
    work_for(3 * MILLISECOND);
}

LANDMARK static void draw(void)
{
    pthread_mutex_lock(&asset_mutex);
    draw_count++;
    work_for(MILLISECOND);
    pthread_mutex_unlock(&asset_mutex);
}

LANDMARK static void render(void)
{
    WEFT_ZONE("render");
    draw();
    draw();
}

LANDMARK static void play_frame(int frame, int indexer)
{
    const int64_t end = now() + PERIOD;
    weft_frame("game");
    weft_counter("enemies", frame % 20);
    update(frame, indexer);
    render();
    if (now() < end)
        sleep_for(end - now());
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && sem_init(&should_load, 0, 0) == 0 && sem_init(&is_loading, 0, 0) == 0);
    start_named("loader", run_loader, NULL);
    stay_on_this_cpu();
    const int indexer = start_indexer();
    const long frame_count = strtol(argv[1], NULL, 10);
    for (int frame = 0; frame < frame_count; frame++) {
        play_frame(frame, indexer);
        if (frame == 1 || frame == 120)
            fputs("playing\n", stderr);
    }
    close(indexer);
    wait(NULL);
    printf("%d\n", draw_count);
    return 0;
}
