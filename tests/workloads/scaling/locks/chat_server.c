/* Has a thread for each of hundreds of idle connections, which sleeps between heartbeats, and a few
 * workers that filter messages under the room's lock. The fix filters before it takes the lock. */
#include "tests/workloads/scaling/common.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    CONNECTIONS = 240,
    HEARTBEAT_US = 60000,
    MESSAGES = 3000,
    MESSAGE_SIZE = 7000,
};

static pthread_mutex_t room_mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t history;
static atomic_uint heartbeats;
static bool is_fixed;

static void *keep_alive(void *unused)
{
    while (usleep(HEARTBEAT_US) == 0)
        heartbeats++;
    return unused;
}

static void open_connection(void)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, keep_alive, NULL);
    require(errno == 0, "start a connection's thread");
    pthread_detach(thread);
}

__attribute__((noinline)) static void post_message(size_t message)
{
    uint32_t filtered = is_fixed ? digest_document(message, MESSAGE_SIZE) : 0;
    pthread_mutex_lock(&room_mutex);
    history += is_fixed ? filtered : digest_document(message, MESSAGE_SIZE);
    pthread_mutex_unlock(&room_mutex);
}

static uint64_t relay_messages(Worker worker)
{
    Share share = share_of(worker, MESSAGES);
    for (size_t message = share.first; message < share.end; message++)
        post_message(message);
    return 0;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    is_fixed = has_fix("fix");
    for (int i = 0; i < CONNECTIONS; i++)
        open_connection();
    run_workers(threads, relay_messages);
    return print_result(history);
}
