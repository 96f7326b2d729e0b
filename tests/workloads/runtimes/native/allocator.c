/* For jemalloc and tcmalloc. In a convoy the buffers are too large for a thread's own cache. */
#include "work.h"

#include <pthread.h>

static int thread_count;
static size_t buffer_size;
static long rounds;

NAMED void renew_buffers(void)
{
    void *volatile buffers[16];
    for (size_t i = 0; i < 16; i++)
        buffers[i] = malloc(buffer_size + i * buffer_size / 8);
    for (size_t i = 0; i < 16; i++)
        free(buffers[i]);
}

static void *serve(void *unused)
{
    for (long i = 0; i < rounds / thread_count; i++)
        renew_buffers();
    return unused;
}

int main(int argc, char **argv)
{
    thread_count = parse_threads(argc, argv);
    buffer_size = is_mode(argv, "convoy") ? 300000 : 64;
    rounds = is_mode(argv, "convoy") ? 30000 : 2000000;
    pthread_t threads[ITEMS];
    for (int i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, serve, NULL);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
