/* Threads and processes that begin, change and end in unusual ways. */
#include "tests/workloads/work.h"

#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define PHASE (80 * MILLISECOND)

enum {
    CROWD_THREADS = 1000,
    CROWD_PROCESSES = 2000,
    MIGRATIONS = 20
};

LANDMARK static void first_work(void)
{
    work_for(PHASE);
}

LANDMARK static void second_work(void)
{
    work_for(PHASE);
}

static void report_signal(UNUSED int number)
{
    _exit(3);
}

/* The parent ends at once. The child then works, and runs a pipeline of this program. */
static void leave_orphan(char **arguments)
{
    for (int number = 1; number < SIGSYS; number++)
        signal(number, number == SIGCHLD ? SIG_DFL : report_signal);
    if (fork() != 0)
        return;
    name_thread("orphan");
    first_work();
    require(system(arguments[0]) == 0, "system");
    say("orphan done");
}

static void work_once(UNUSED char **arguments)
{
    second_work();
}

static void end_abruptly(char **arguments)
{
    first_work();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    const int number = (int)strtol(arguments[0], NULL, 10);
    if (number != 0)
        raise(number);
    _exit(7);
}

static void *work_under_name(void *name)
{
    name_thread("before");
    usleep(1000);
    name_thread(name);
    work_for(10 * MILLISECOND);
    return NULL;
}

static void take_names(char **names)
{
    for (; *names; names++)
        pthread_join(start_thread(work_under_name, *names), NULL);
}

/* Sleeps, and wakes on each permitted CPU in turn. */
static void migrate(UNUSED char **arguments)
{
    cpu_set_t permitted, one;
    sched_getaffinity(0, sizeof permitted, &permitted);
    for (size_t cpu = 0, done = 0; done < MIGRATIONS; cpu = (cpu + 1) % CPU_SETSIZE) {
        if (!CPU_ISSET(cpu, &permitted))
            continue;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        sched_setaffinity(0, sizeof one, &one);
        work_for(MILLISECOND);
        usleep(2000);
        done++;
    }
}

/* Two children have the same id, one after the other. Choosing an id needs root. */
static void reuse_id(UNUSED char **arguments)
{
    const pid_t id = fork();
    if (id == 0) {
        name_thread("first");
        first_work();
        _exit(0);
    }
    waitpid(id, NULL, 0);
    /* A kernel with full preemption frees the id before the process has left the CPU for good. */
    usleep(20000);
    struct clone_args clone = {
        .exit_signal = SIGCHLD,
        .set_tid = (uintptr_t)&id,
        .set_tid_size = 1,
    };
    const long again = syscall(SYS_clone3, &clone, sizeof clone);
    require(again >= 0, "clone3");
    if (again == 0) {
        name_thread("second");
        second_work();
        _exit(0);
    }
    waitpid(id, NULL, 0);
}

static void *meet(void *barrier)
{
    name_thread("crowd");
    pthread_barrier_wait(barrier);
    return NULL;
}

static void start_crowd(UNUSED char **arguments)
{
    for (int i = 0; i < CROWD_PROCESSES; i++) {
        if (fork() == 0) {
            execlp("true", "true", NULL);
            _exit(1);
        }
        wait(NULL);
    }
    static pthread_t threads[CROWD_THREADS];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, CROWD_THREADS);
    for (int i = 0; i < CROWD_THREADS; i++)
        threads[i] = start_thread(meet, &barrier);
    for (int i = 0; i < CROWD_THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(UNUSED int argc, char **argv)
{
    static const Mode modes[] = {
        {"orphan", leave_orphan}, {"work", work_once},  {"end", end_abruptly},
        {"names", take_names},    {"migrate", migrate}, {"reuse-id", reuse_id},
        {"crowd", start_crowd},   {NULL, NULL},
    };
    return run_mode(modes, argv);
}
