/* measure COMMAND...: prints the command's wall and CPU time in nanoseconds, and its peak resident
 * memory in bytes. The command's own output goes to standard error. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static int64_t to_ns(struct timeval time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_usec * 1000;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fprintf(stderr, "usage: %s COMMAND...\n", argv[0]);
        return 2;
    }
    int64_t start = now_ns();
    pid_t child = fork();
    if (child == 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execvp(argv[1], argv + 1);
        perror(argv[1]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
        perror(argv[0]);
        return 1;
    }
    if (status != 0)
        return 1;
    printf("%" PRId64 " %" PRId64 " %ld\n", now_ns() - start,
           to_ns(usage.ru_utime) + to_ns(usage.ru_stime), usage.ru_maxrss * 1024);
    return 0;
}
