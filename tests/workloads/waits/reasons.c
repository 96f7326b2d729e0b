/* One thread for each reason to wait, named after it. Usage: reasons FOLDER, on a disk. */
#include "tests/workloads/waits/common.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define WAIT (300 * MILLISECOND)
#define PAGE_COUNT 16
#define PAGE_STRIDE 65536

static pthread_mutex_t the_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t the_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t condition_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t the_condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t the_barrier;
static sem_t the_semaphore;
static atomic_int is_released;
static int pipe_ends[2];
static int polled_ends[2];
static int socket_ends[2];
static int terminal;
static int locked_folder;
static const char *folder;

static void *wait_for_mutex(void *unused)
{
    pthread_mutex_lock(&the_mutex);
    pthread_mutex_unlock(&the_mutex);
    return unused;
}

static void *wait_for_rwlock(void *unused)
{
    pthread_rwlock_rdlock(&the_rwlock);
    pthread_rwlock_unlock(&the_rwlock);
    return unused;
}

static void *wait_for_condvar(void *unused)
{
    pthread_mutex_lock(&condition_mutex);
    while (!is_released)
        pthread_cond_wait(&the_condition, &condition_mutex);
    pthread_mutex_unlock(&condition_mutex);
    return unused;
}

static void *wait_for_barrier(void *unused)
{
    pthread_barrier_wait(&the_barrier);
    return unused;
}

static void *wait_for_semaphore(void *unused)
{
    sem_wait(&the_semaphore);
    return unused;
}

static void *wait_for_timer(void *unused)
{
    sleep_for(WAIT);
    return unused;
}

static void *wait_for_join(void *unused)
{
    pthread_join(start_named("joined", wait_for_timer, NULL), NULL);
    return unused;
}

static void *wait_for_futex(void *unused)
{
    while (!is_released)
        syscall(SYS_futex, &is_released, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
    return unused;
}

static void *wait_for_file_lock(void *unused)
{
    CHECK(flock(open(folder, O_RDONLY), LOCK_EX) == 0);
    return unused;
}

static int write_to_disk(void)
{
    static const char page[PAGE_STRIDE] = {1};
    const int file = open(folder, O_TMPFILE | O_RDWR, 0600);
    for (int i = 0; i < PAGE_COUNT; i++)
        CHECK(write(file, page, sizeof page) == sizeof page);
    CHECK(fsync(file) == 0);
    return file;
}

static void *wait_for_disk(void *unused)
{
    write_to_disk();
    return unused;
}

static void *wait_for_page_fault(void *file)
{
    const size_t size = (size_t)PAGE_COUNT * PAGE_STRIDE;
    posix_fadvise(*(int *)file, 0, 0, POSIX_FADV_DONTNEED);
    char *pages = mmap(NULL, size, PROT_READ, MAP_SHARED, *(int *)file, 0);
    CHECK(pages != MAP_FAILED && madvise(pages, size, MADV_RANDOM) == 0);
    for (size_t offset = 0; offset < size; offset += PAGE_STRIDE)
        CHECK(((volatile char *)pages)[offset] == 1);
    return NULL;
}

static void *wait_for_input(void *file)
{
    char byte;
    CHECK(read(*(int *)file, &byte, 1) == 1);
    return NULL;
}

static void *wait_for_poll(void *unused)
{
    poll(&(struct pollfd){.fd = polled_ends[0], .events = POLLIN}, 1, -1);
    return unused;
}

static void *wait_for_signal(void *signals)
{
    int signal;
    sigwait(signals, &signal);
    return NULL;
}

static void *wait_for_child(void *child)
{
    CHECK(waitpid(*(pid_t *)child, NULL, 0) > 0);
    return NULL;
}

static pid_t start_stopped_child(void)
{
    const pid_t child = fork();
    if (child == 0) {
        name_thread("stopped");
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        raise(SIGSTOP);
        _exit(0);
    }
    CHECK(waitpid(child, NULL, WUNTRACED) == child);
    return child;
}

static void take_everything(void)
{
    pthread_mutex_lock(&the_mutex);
    pthread_rwlock_wrlock(&the_rwlock);
    pthread_barrier_init(&the_barrier, NULL, 2);
    sem_init(&the_semaphore, 0, 0);
    locked_folder = open(folder, O_RDONLY);
    CHECK(flock(locked_folder, LOCK_EX) == 0);
    CHECK(pipe(pipe_ends) == 0 && pipe(polled_ends) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends) == 0);
    terminal = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(terminal >= 0 && unlockpt(terminal) == 0);
}

LANDMARK static void release_everything(pid_t child)
{
    pthread_mutex_unlock(&the_mutex);
    pthread_rwlock_unlock(&the_rwlock);
    pthread_mutex_lock(&condition_mutex);
    is_released = true;
    pthread_mutex_unlock(&condition_mutex);
    pthread_cond_signal(&the_condition);
    syscall(SYS_futex, &is_released, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    pthread_barrier_wait(&the_barrier);
    sem_post(&the_semaphore);
    flock(locked_folder, LOCK_UN);
    const int outputs[] = {pipe_ends[1], polled_ends[1], socket_ends[1], terminal};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++)
        CHECK(write(outputs[i], "\n", 1) == 1);
    kill(getpid(), SIGUSR1);
    CHECK(kill(child, SIGCONT) == 0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    folder = argv[1];
    pid_t child = start_stopped_child();
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    take_everything();
    int file = write_to_disk();
    int keyboard = open(ptsname(terminal), O_RDONLY | O_NOCTTY);

    const pthread_t threads[] = {
        start_named("mutex", wait_for_mutex, NULL),
        start_named("rwlock", wait_for_rwlock, NULL),
        start_named("condvar", wait_for_condvar, NULL),
        start_named("barrier", wait_for_barrier, NULL),
        start_named("semaphore", wait_for_semaphore, NULL),
        start_named("join", wait_for_join, NULL),
        start_named("futex", wait_for_futex, NULL),
        start_named("kernel-lock", wait_for_file_lock, NULL),
        start_named("pipe", wait_for_input, &pipe_ends[0]),
        start_named("socket", wait_for_input, &socket_ends[0]),
        start_named("terminal", wait_for_input, &keyboard),
        start_named("poll", wait_for_poll, NULL),
        start_named("timer", wait_for_timer, NULL),
        start_named("signal", wait_for_signal, &signals),
        start_named("child", wait_for_child, &child),
        start_named("disk", wait_for_disk, NULL),
        start_named("page-fault", wait_for_page_fault, &file),
    };
    sleep_for(WAIT);
    release_everything(child);
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
