#include "capture/target/stop_condition.h"

#include "capture/kernel/clock.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define NEVER INT64_MAX

/* A signal that was sent to the whole process group reaches the command by itself, and usually
 * ends it within this time. Only otherwise is it passed on. */
#define FORWARD_DELAY (200 * WEFT_CLOCK_MILLISECOND)
/* How long a command that was told to end is given to do so. */
#define GRACE_TIME (2 * WEFT_CLOCK_SECOND)
/* When to say that the command's children are what keeps the recording going. */
#define ORPHAN_NOTICE_DELAY WEFT_CLOCK_SECOND

struct WeftStopCondition {
    const WeftRecordOptions *options;
    WeftCommand *command;
    int signal_fd;
    bool is_cut_short; /* by the duration, the end of the input, or the end of the target */
    int signal_number; /* the first that asked for an end; or 0 */
    bool is_from_keyboard;
    int64_t limit_time;
    int64_t forward_time;
    int64_t stop_time;
    int64_t command_end; /* 0 while it runs; NEVER once the notice has been given */
};

WeftStopCondition *weft_stop_condition_create(const WeftRecordOptions *options,
                                              WeftCommand *command)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGQUIT);
    sigaddset(&signals, SIGTERM);
    if (options->flight.window == 0)
        sigaddset(&signals, SIGUSR1);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* These then become errors of the write that caused them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    WeftStopCondition *stop = g_new(WeftStopCondition, 1);
    *stop = (WeftStopCondition){
        .options = options,
        .command = command,
        .signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
        .limit_time = NEVER,
        .forward_time = NEVER,
        .stop_time = NEVER,
    };
    return stop;
}

void weft_stop_condition_destroy(WeftStopCondition *stop)
{
    close(stop->signal_fd);
    g_free(stop);
}

void weft_stop_condition_start(WeftStopCondition *stop, int64_t start, GArray *watches)
{
    if (stop->options->duration > 0)
        stop->limit_time = start + stop->options->duration;
    const struct pollfd own[] = {{stop->signal_fd, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    g_array_append_vals(watches, own, stop->options->stops_at_eof ? 2 : 1);
}

int64_t weft_stop_condition_next_check(const WeftStopCondition *stop)
{
    return MIN(stop->limit_time, MIN(stop->forward_time, stop->stop_time));
}

static void show_notice(const WeftStopCondition *stop, const char *sentence)
{
    const WeftRecordListener *listener = &stop->options->listener;
    if (listener->show_notice)
        listener->show_notice(sentence, listener->data);
}

static void read_signals(WeftStopCondition *stop, int64_t now)
{
    struct signalfd_siginfo info;
    while (read(stop->signal_fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGUSR1)
            show_notice(stop, "SIGUSR1 saves a file only with --last, so the recording goes on.");
        if (info.ssi_signo == SIGCHLD || info.ssi_signo == SIGUSR1 || stop->signal_number != 0)
            continue;
        stop->signal_number = (int)info.ssi_signo;
        stop->is_from_keyboard = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
        stop->forward_time = stop->is_from_keyboard ? NEVER : now + FORWARD_DELAY;
        stop->stop_time = stop->command ? now + GRACE_TIME : now;
    }
    if (stop->command && now >= stop->forward_time) {
        stop->forward_time = NEVER;
        weft_command_signal(stop->command, stop->signal_number);
    }
}

static bool has_input_ended(void)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    char ignored[256];
    return poll(&input, 1, 0) > 0 && read(STDIN_FILENO, ignored, sizeof ignored) <= 0;
}

static bool has_command_finished(WeftStopCondition *stop, int64_t now)
{
    const WeftCommandOutcome *outcome = weft_command_collect(stop->command);
    if (outcome->has_all_ended || outcome->exit_status < 0)
        return outcome->has_all_ended;
    if (stop->command_end == 0)
        stop->command_end = now;
    if (now - stop->command_end >= ORPHAN_NOTICE_DELAY && stop->signal_number == 0) {
        stop->command_end = NEVER;
        show_notice(stop, "The command has ended, but processes that it started still run. "
                          "Recording goes on until they end; Ctrl-C stops it.");
    }
    return stop->signal_number != 0;
}

bool weft_stop_condition_is_met(WeftStopCondition *stop, bool is_target_gone)
{
    const int64_t now = weft_clock_now();
    read_signals(stop, now);
    if (now >= stop->stop_time || (stop->command && has_command_finished(stop, now)))
        return true;
    stop->is_cut_short = is_target_gone || now >= stop->limit_time ||
                         (stop->options->stops_at_eof && has_input_ended());
    return stop->is_cut_short;
}

/* Waits until the command ends, `stop_time` passes, or GRACE_TIME after another signal. */
static int await_command(WeftStopCondition *stop, int64_t stop_time)
{
    stop->signal_number = 0;
    stop->stop_time = stop_time;
    stop->limit_time = NEVER;
    for (;;) {
        const int64_t now = weft_clock_now();
        read_signals(stop, now);
        const int status = weft_command_collect(stop->command)->exit_status;
        if (status >= 0 || now >= stop->stop_time)
            return status;
        const int64_t wait = MIN(weft_stop_condition_next_check(stop) - now, WEFT_CLOCK_SECOND);
        struct pollfd signals = {.fd = stop->signal_fd, .events = POLLIN};
        poll(&signals, 1, (int)(wait / WEFT_CLOCK_MILLISECOND) + 1);
    }
}

int weft_stop_condition_settle(WeftStopCondition *stop)
{
    if (!stop->command)
        return 0;
    int status = weft_command_collect(stop->command)->exit_status;
    if (status >= 0)
        return status;
    if (stop->is_cut_short) {
        weft_command_signal(stop->command, SIGTERM);
        status = await_command(stop, weft_clock_now() + GRACE_TIME);
    } else if (stop->signal_number == 0 || stop->is_from_keyboard) {
        /* It may be using the terminal, which the shell would take back from under it. */
        show_notice(stop, "The recording has ended; waiting for the command.");
        status = await_command(stop, NEVER);
    }
    if (status < 0) {
        g_autofree char *notice = g_strdup_printf("The command still runs, as process %d.",
                                                  weft_command_pid(stop->command));
        show_notice(stop, notice);
    }
    if (stop->is_cut_short)
        return 0;
    return status >= 0 ? status : 128 + stop->signal_number;
}
