/* closes: opens and closes a file as fast as it can.
 * closes waits: does so for a moment, and then waits on a timer and an eventfd in turn, which get
 * the same descriptor. The first waits end before the recorder's next round, and the last do not.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

static volatile int timers, eventfds;

static inline __attribute__((always_inline)) int wait_and_close(int fd, int milliseconds)
{
    poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, milliseconds);
    return close(fd) == 0;
}

__attribute__((noinline)) static void wait_on_timer(int milliseconds)
{
    timers += wait_and_close(timerfd_create(CLOCK_MONOTONIC, 0), milliseconds);
}

__attribute__((noinline)) static void wait_on_eventfd(int milliseconds)
{
    eventfds += wait_and_close(eventfd(0, 0), milliseconds);
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < (argc > 1 ? 60000 : 300000); i++)
        close(open("/dev/null", O_RDONLY));
    for (int i = 0; argc > 1 && i < 51; i++) {
        wait_on_timer(i < 50 ? 11 : 200);
        wait_on_eventfd(i < 50 ? 11 : 200);
    }
    return 0;
}
