/* Waits on files, pipes and sockets, each in a thread of that name. It works in the given folder.
 */
#include "tests/workloads/waits/common.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONG_WAIT (300 * MILLISECOND)
#define ROUNDS 20

static int pipe_ends[2], pair[2], event, listener;
static struct sockaddr_in server;

static void *read_one(void *fd)
{
    uint64_t word;
    CHECK(read(*(int *)fd, &word, sizeof word) > 0);
    return NULL;
}

static void *poll_server(void *unused)
{
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(connect(fd, (const struct sockaddr *)&server, sizeof server) == 0);
    CHECK(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1) == 1);
    return unused;
}

/* Always through the same descriptor, which is closed long before the recorder can look at it. */
static inline __attribute__((always_inline)) void sync_file(const char *path)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    CHECK(write(fd, path, 1) == 1 && fsync(fd) == 0 && close(fd) == 0);
}

__attribute__((noinline)) static void sync_first(void)
{
    sync_file("first");
}

__attribute__((noinline)) static void sync_second(void)
{
    sync_file("second");
}

/* The descriptor of a wait that has just ended becomes that of /dev/null, and stays so. */
static void *replace_pipe(void *unused)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    CHECK(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 1) == 0);
    CHECK(dup2(open("/dev/null", O_RDONLY), ends[0]) >= 0);
    return unused;
}

static void feed(void)
{
    prctl(PR_SET_NAME, "feeder");
    sleep_for(LONG_WAIT);
    const uint64_t one = 1;
    const int fds[] = {pipe_ends[1], pair[1], event, accept(listener, NULL, NULL)};
    for (size_t i = 0; i < sizeof fds / sizeof *fds; i++)
        CHECK(write(fds[i], &one, sizeof one) == sizeof one);
    _exit(0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && chdir(argv[1]) == 0);
    server = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    listener = socket(AF_INET, SOCK_STREAM, 0);
    event = eventfd(0, 0);
    CHECK(pipe(pipe_ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    CHECK(bind(listener, (const struct sockaddr *)&server, sizeof server) == 0);
    CHECK(listen(listener, 1) == 0);
    CHECK(getsockname(listener, (struct sockaddr *)&server, &(socklen_t){sizeof server}) == 0);
    printf("tcp 127.0.0.1:%d", ntohs(server.sin_port));
    if (fork() == 0)
        feed();

    const pthread_t threads[] = {
        start_named("pipe", read_one, &pipe_ends[0]), start_named("unix", read_one, &pair[0]),
        start_named("eventfd", read_one, &event),     start_named("tcp", poll_server, NULL),
        start_named("replaced", replace_pipe, NULL),
    };
    sleep_for(LONG_WAIT / 10);
    for (int i = 0; i < ROUNDS; i++) {
        sync_first();
        sync_second();
    }
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
    wait(NULL);
    return 0;
}
