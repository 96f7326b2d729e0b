/* row_server COMMAND...: runs COMMAND beside a slow server, whose datagram socket it names in
 * $ROW_SERVER. The server takes one request at a time and echoes it after a delay. */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DELAY_US = 1000,
};

static int server;

static void *serve(void *unused)
{
    for (;;) {
        uint64_t row;
        struct sockaddr_un client;
        socklen_t size = sizeof client;
        if (recvfrom(server, &row, sizeof row, 0, (struct sockaddr *)&client, &size) < 0)
            return unused;
        usleep(DELAY_US);
        sendto(server, &row, sizeof row, 0, (struct sockaddr *)&client, size);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fprintf(stderr, "usage: %s COMMAND...\n", argv[0]);
        return 2;
    }
    char folder[] = "/tmp/weft-rows-XXXXXX";
    require(mkdtemp(folder) != NULL, "make a folder");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);
    server = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    require(bind(server, (struct sockaddr *)&address, sizeof address) == 0, "open the socket");
    setenv("ROW_SERVER", address.sun_path, 1);
    pthread_t thread;
    require(pthread_create(&thread, NULL, serve, NULL) == 0, "start the server");

    pid_t child;
    int status = 0;
    bool has_run = posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ) == 0 &&
                   waitpid(child, &status, 0) == child;
    unlink(address.sun_path);
    rmdir(folder);
    require(has_run, "run the command");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
