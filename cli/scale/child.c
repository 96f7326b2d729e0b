#include "cli/scale/child.h"

#include "analysis/classify/names.h"
#include "capture/target/descendants.h"
#include "format/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* In microseconds from an interruption. A signal from the keyboard has reached the children too, so
 * they get a moment to act on it. Those that ignore SIGTERM are killed. The recorder never is,
 * since it has to clean up, but it is not waited for without end. */
#define KEYBOARD_DELAY (G_USEC_PER_SEC / 2)
#define KILL_DELAY (INT64_C(3) * G_USEC_PER_SEC)
#define MOST_DELAY (INT64_C(15) * G_USEC_PER_SEC)
#define CHECK_INTERVAL (G_USEC_PER_SEC / 20)

/* What a pipe can hold, unless root has raised the limit. */
#define MOST_PIPE_BYTES (1 << 20)

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/* Without those that nohup or a shell has told this process to ignore. */
static sigset_t list_endings(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, endings[i]);
    }
    return signals;
}

static void mask_signals(int how)
{
    sigset_t signals = list_endings();
    sigaddset(&signals, SIGCHLD);
    sigprocmask(how, &signals, NULL);
}

void weft_interruptions_hold(void)
{
    signal(SIGCHLD, SIG_DFL);
    mask_signals(SIG_BLOCK);
}

/* The signal that is being held back; or 0. */
static int pending_ending(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (sigismember(&pending, endings[i]))
            return endings[i];
    }
    return 0;
}

void weft_interruptions_release(void)
{
    mask_signals(SIG_UNBLOCK);
}

/* This process has one thread when it forks, so the child may do anything. */
static void prepare_child(gpointer data)
{
    const WeftChild *child = data;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (uint32_t i = 0; i < child->cpu_count; i++)
        CPU_SET((size_t)child->cpus[i], &cpus);
    if (child->cpu_count > 0)
        sched_setaffinity(0, sizeof cpus, &cpus);
    if (child->user && (seteuid(0) != 0 || setegid(0) != 0 ||
                        (!child->is_recorder && !weft_user_become(child->user, NULL))))
        _exit(126);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    mask_signals(SIG_UNBLOCK);
}

/* Children that run. The watches are of their two outputs each, then of their ends, and then of
 * interruptions. */
typedef struct {
    WeftChild *children;
    uint32_t count;
    uint32_t running;
    GPid *pids; /* 0 for one that is not running */
    struct pollfd *watches;
} Batch;

static bool start(Batch *batch, uint32_t index, GError **error)
{
    WeftChild *child = &batch->children[index];
    const int input = open(child->input ? child->input : "/dev/null", O_RDONLY | O_CLOEXEC);
    if (input < 0) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "Cannot read %s: %s. Check the path given to --input.", child->input,
                    g_strerror(errno));
        return false;
    }
    const bool discards = child->discards_output && !child->scans;
    const GSpawnFlags flags = G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_DO_NOT_REAP_CHILD |
                              (discards ? G_SPAWN_STDOUT_TO_DEV_NULL : 0);
    const int output = discards || child->scans ? -1 : dup(STDERR_FILENO);
    struct pollfd *pipes = &batch->watches[(size_t)2 * index];
    g_autoptr(GError) cause = NULL;
    child->wall = -g_get_monotonic_time() * 1000;
    const bool has_started = g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)child->argv, (const char *const *)child->environment, flags,
        prepare_child, child, input, output, -1, NULL, NULL, 0, &batch->pids[index], NULL,
        child->scans ? &pipes[0].fd : NULL, child->scans ? &pipes[1].fd : NULL, &cause);
    close(input);
    if (output >= 0)
        close(output);
    if (!has_started) {
        /* A search of PATH ends in a refusal if any of its folders is closed to the user. */
        const bool is_missing =
            cause->code == G_SPAWN_ERROR_NOENT ||
            (cause->code == G_SPAWN_ERROR_ACCES && !strchr(child->argv[0], '/'));
        child->status = is_missing ? WEFT_STATUS_NOT_FOUND : 1;
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "Cannot run `%s`: %s. Check its path; a program in this folder needs ./ before "
                    "its name.",
                    child->argv[0], is_missing ? "there is no such command" : cause->message);
        return false;
    }
    for (int i = 0; child->scans && i < 2; i++)
        g_unix_set_fd_nonblocking(pipes[i].fd, TRUE, NULL);
    batch->running++;
    return true;
}

/* Takes only what can be in the pipe by now, since a daemon may go on writing to it. */
static void read_pipe(Batch *batch, uint32_t index)
{
    const WeftChild *child = &batch->children[index / 2];
    int *fd = &batch->watches[index].fd;
    char bytes[1 << 16];
    for (size_t total = 0; *fd >= 0 && total < MOST_PIPE_BYTES;) {
        const ssize_t size = read(*fd, bytes, sizeof bytes);
        if (size == 0) {
            close(*fd);
            *fd = -1;
        }
        if (size <= 0)
            return;
        weft_output_scan_add(&child->scans[index % 2], bytes, (size_t)size);
        if (index % 2 || !child->discards_output)
            fwrite(bytes, 1, (size_t)size, stderr);
        total += (size_t)size;
    }
}

static int64_t to_nanoseconds(struct timeval time)
{
    return ((int64_t)time.tv_sec * G_USEC_PER_SEC + time.tv_usec) * 1000;
}

/* Collects the processes that have ended, adopted ones too, and then the output. */
static void collect(Batch *batch)
{
    struct signalfd_siginfo ignored;
    while (read(batch->watches[(size_t)2 * batch->count].fd, &ignored, sizeof ignored) > 0)
        continue;
    struct rusage usage;
    int status;
    for (GPid pid; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        for (uint32_t i = 0; i < batch->count; i++) {
            WeftChild *child = &batch->children[i];
            if (batch->pids[i] != pid)
                continue;
            child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
            child->wall += g_get_monotonic_time() * 1000;
            child->cpu = to_nanoseconds(usage.ru_utime) + to_nanoseconds(usage.ru_stime);
            batch->pids[i] = 0;
            batch->running--;
        }
    }
    for (uint32_t i = 0; i < 2 * batch->count; i++)
        read_pipe(batch, i);
}

static void end_descendants(Batch *batch, int interruption)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const int64_t start = g_get_monotonic_time();
    const int64_t delay = interruption == SIGINT || interruption == SIGQUIT ? KEYBOARD_DELAY : 0;
    bool has_asked = false;
    for (int64_t passed = 0; passed < MOST_DELAY; passed = g_get_monotonic_time() - start) {
        const bool asks = !has_asked && passed >= delay;
        const uint32_t left = passed >= KILL_DELAY && has_asked
                                  ? weft_descendants_signal(SIGKILL, weft_is_recorder_name)
                                  : weft_descendants_signal(asks ? SIGTERM : 0, NULL);
        has_asked |= asks;
        collect(batch);
        if (left <= batch->children->has_bystander)
            return;
        g_usleep(CHECK_INTERVAL);
    }
}

bool weft_children_run(WeftChild *children, uint32_t count, GError **error)
{
    const uint32_t watch_count = 2 * count + 2;
    g_autofree GPid *pids = g_new0(GPid, count);
    g_autofree struct pollfd *watches = g_new(struct pollfd, watch_count);
    for (uint32_t i = 0; i < watch_count; i++)
        watches[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    sigset_t signals = list_endings();
    watches[watch_count - 1].fd = signalfd(-1, &signals, SFD_CLOEXEC);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    watches[watch_count - 2].fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    /* Orphans must stay descendants, or they could not be found. */
    prctl(PR_SET_CHILD_SUBREAPER, !children->may_leave_daemons);

    Batch batch = {children, count, 0, pids, watches};
    bool is_well = true;
    for (uint32_t i = 0; is_well && i < count && !pending_ending(); i++)
        is_well = start(&batch, i, error);
    while (is_well && batch.running > 0 && !pending_ending()) {
        poll(watches, watch_count, -1);
        collect(&batch);
    }
    const int interruption = pending_ending();
    if (interruption || batch.running > 0)
        end_descendants(&batch, interruption);
    for (uint32_t i = 0; i < watch_count; i++) {
        if (watches[i].fd >= 0)
            close(watches[i].fd);
    }
    if (is_well && interruption)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED, "The study was interrupted by SIG%s.",
                    sigabbrev_np(interruption));
    return is_well && !interruption;
}
