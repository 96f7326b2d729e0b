#include "capture/target/command.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/cpus.h"
#include "capture/target/environment.h"
#include "format/error.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct WeftCommand {
    pid_t pid;
    int socket; /* to the child; -1 once it has been released */
    WeftCommandOutcome outcome;
};

/* What the child sends when it is ready, just before its exec, and if anything fails. */
typedef struct {
    int64_t time;
    struct rusage usage;
    char failure[1024];
} Report;

static void send_report(int socket, const GError *error)
{
    Report report = {0};
    g_strlcpy(report.failure, error ? error->message : "", sizeof report.failure);
    getrusage(RUSAGE_SELF, &report.usage);
    report.time = weft_clock_now();
    send(socket, &report, sizeof report, MSG_NOSIGNAL);
}

static bool fail(GError **error, const char *action, const char *object, const char *remedy)
{
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED, "Cannot %s %s: %s. %s", action, object,
                g_strerror(errno), remedy);
    return false;
}

/* The environment keeps pointing into `entries`. */
static void replace_environment(GStrv entries)
{
    clearenv();
    for (; *entries; entries++)
        putenv(*entries);
}

/* `original` is the environment from before sudo, or NULL. */
static bool set_up_child(const WeftCommandOptions *options, const WeftUser *user, GStrv original,
                         GError **error)
{
    if (user && !weft_user_become(user, error))
        return false;
    GStrv environment = options->environment_file
                            ? weft_environment_read(options->environment_file, error)
                            : original;
    if (environment)
        replace_environment(environment);
    else if (options->environment_file)
        return false;
    if (options->setting)
        putenv((char *)options->setting);
    if (options->directory && chdir(options->directory) != 0)
        return fail(error, "enter", options->directory, "Name another folder with --directory.");
    g_autoptr(GArray) cpus = options->cpus ? weft_cpus_parse(options->cpus) : NULL;
    errno = EINVAL;
    if (options->cpus && !(cpus && weft_cpus_set_affinity(cpus)))
        return fail(error, "confine the command to CPUs", options->cpus,
                    "Give a list such as 0-3,8 of the CPUs that `taskset -cp $$` shows.");
    if (options->has_no_input && dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0)
        return fail(error, "open", "/dev/null", "Check that /dev is mounted.");
    return true;
}

static const char *exec_remedy(const char *program, int cause, bool is_reset)
{
    if (cause == EACCES)
        return "Check that it is an executable file, and that you may enter its folder.";
    if (cause == ENOENT && !strchr(program, '/') && is_reset && access(program, X_OK) != 0)
        return "It is not on PATH. " WEFT_RESET_ENVIRONMENT;
    if (cause == ENOENT && !strchr(program, '/'))
        return "It is not on PATH; for a program in this folder, put ./ before its name.";
    if (cause == ENOENT && g_file_test(program, G_FILE_TEST_EXISTS))
        return "The interpreter that it names is missing.";
    return "Check its path.";
}

G_NORETURN static void run_child(int socket, const WeftCommandOptions *options,
                                 const WeftUser *user, GStrv original, const WeftJitSetup *jit)
{
    GError *error = NULL;
    if (set_up_child(options, user, original, &error)) {
        char go;
        if (jit)
            weft_jit_setup_apply(jit);
        send_report(socket, NULL);
        if (recv(socket, &go, sizeof go, 0) != sizeof go)
            _exit(1);
        send_report(socket, NULL);
        execvp(options->argv[0], (char *const *)options->argv);
        const int cause = errno;
        const char *remedy =
            exec_remedy(options->argv[0], cause, user && !original && !options->environment_file);
        errno = cause;
        fail(&error, "run", options->argv[0], remedy);
    }
    send_report(socket, error);
    _exit(1);
}

/* The socket closes at a successful exec, which leaves `report` as it is. */
static bool receive_report(WeftCommand *command, Report *report, GError **error)
{
    if (TEMP_FAILURE_RETRY(recv(command->socket, report, sizeof *report, 0)) <= 0 ||
        !report->failure[0])
        return true;
    g_set_error_literal(error, WEFT_ERROR, WEFT_ERROR_FAILED, report->failure);
    return false;
}

WeftCommand *weft_command_prepare(const WeftCommandOptions *options, const WeftUser *user,
                                  const WeftJitSetup *jit, GError **error)
{
    g_auto(GStrv) original = user ? weft_environment_before_sudo() : NULL;
    int sockets[2] = {-1, -1};
    pid_t pid = -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) == 0)
        pid = fork();
    if (pid == 0) {
        close(sockets[0]);
        run_child(sockets[1], options, user, original, jit);
    }
    if (pid < 0)
        fail(error, "start", options->argv[0], "Check `ulimit -u` and `ulimit -n`.");
    close(sockets[1]);
    if (pid < 0) {
        close(sockets[0]);
        return NULL;
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);

    WeftCommand *command = g_new(WeftCommand, 1);
    *command = (WeftCommand){.pid = pid, .socket = sockets[0], .outcome.exit_status = -1};
    Report report = {0};
    if (!receive_report(command, &report, error))
        g_clear_pointer(&command, weft_command_destroy);
    return command;
}

void weft_command_destroy(WeftCommand *command)
{
    if (command->socket >= 0) {
        shutdown(command->socket, SHUT_RDWR);
        close(command->socket);
        waitpid(command->pid, NULL, 0);
    }
    g_free(command);
}

int32_t weft_command_pid(const WeftCommand *command)
{
    return command->pid;
}

static int64_t to_nanoseconds(struct timeval time)
{
    return time.tv_sec * WEFT_CLOCK_SECOND + time.tv_usec * WEFT_CLOCK_MICROSECOND;
}

bool weft_command_release(WeftCommand *command, int64_t *start, GError **error)
{
    Report before_exec = {.time = weft_clock_now()}, after_exec = {0};
    send(command->socket, "", 1, MSG_NOSIGNAL);
    if (!receive_report(command, &before_exec, error) ||
        !receive_report(command, &after_exec, error))
        return false;
    close(command->socket);
    command->socket = -1;
    command->outcome.user_time = -to_nanoseconds(before_exec.usage.ru_utime);
    command->outcome.system_time = -to_nanoseconds(before_exec.usage.ru_stime);
    *start = before_exec.time;
    return true;
}

const WeftCommandOutcome *weft_command_collect(WeftCommand *command)
{
    WeftCommandOutcome *outcome = &command->outcome;
    struct rusage usage;
    int status;
    pid_t pid;
    while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
        outcome->user_time += to_nanoseconds(usage.ru_utime);
        outcome->system_time += to_nanoseconds(usage.ru_stime);
        if (pid == command->pid && outcome->exit_status < 0)
            outcome->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    outcome->has_all_ended = pid < 0;
    return outcome;
}

void weft_command_signal(WeftCommand *command, int signal_number)
{
    if (weft_command_collect(command)->exit_status < 0)
        kill(command->pid, signal_number);
}
