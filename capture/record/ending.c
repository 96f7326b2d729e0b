#include "capture/record/ending.h"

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

struct WeftEnding {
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

WeftEnding *weft_ending_create(const WeftRecordOptions *options, WeftCommand *command)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGQUIT);
    sigaddset(&signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* These then become errors of the write that caused them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    WeftEnding *ending = g_new(WeftEnding, 1);
    *ending = (WeftEnding){
        .options = options,
        .command = command,
        .signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
        .limit_time = NEVER,
        .forward_time = NEVER,
        .stop_time = NEVER,
    };
    return ending;
}

void weft_ending_destroy(WeftEnding *ending)
{
    close(ending->signal_fd);
    g_free(ending);
}

void weft_ending_start(WeftEnding *ending, int64_t start, GArray *watches)
{
    if (ending->options->duration > 0)
        ending->limit_time = start + ending->options->duration;
    const struct pollfd own[] = {{ending->signal_fd, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    g_array_append_vals(watches, own, ending->options->stops_at_eof ? 2 : 1);
}

int64_t weft_ending_next_check(const WeftEnding *ending)
{
    return MIN(ending->limit_time, MIN(ending->forward_time, ending->stop_time));
}

static void show_notice(const WeftEnding *ending, const char *sentence)
{
    const WeftRecordListener *listener = &ending->options->listener;
    if (listener->show_notice)
        listener->show_notice(sentence, listener->data);
}

static void read_signals(WeftEnding *ending, int64_t now)
{
    struct signalfd_siginfo info;
    while (read(ending->signal_fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCHLD || ending->signal_number != 0)
            continue;
        ending->signal_number = (int)info.ssi_signo;
        ending->is_from_keyboard = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
        ending->forward_time = ending->is_from_keyboard ? NEVER : now + FORWARD_DELAY;
        ending->stop_time = ending->command ? now + GRACE_TIME : now;
    }
    if (ending->command && now >= ending->forward_time) {
        ending->forward_time = NEVER;
        weft_command_signal(ending->command, ending->signal_number);
    }
}

static bool has_input_ended(void)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    char ignored[256];
    return poll(&input, 1, 0) > 0 && read(STDIN_FILENO, ignored, sizeof ignored) <= 0;
}

static bool has_command_finished(WeftEnding *ending, int64_t now)
{
    const WeftCommandOutcome *outcome = weft_command_collect(ending->command);
    if (outcome->has_all_ended || outcome->exit_status < 0)
        return outcome->has_all_ended;
    if (ending->command_end == 0)
        ending->command_end = now;
    if (now - ending->command_end >= ORPHAN_NOTICE_DELAY && ending->signal_number == 0) {
        ending->command_end = NEVER;
        show_notice(ending, "The command has ended, but processes that it started still run. "
                            "Recording goes on until they end; Ctrl-C stops it.");
    }
    return ending->signal_number != 0;
}

bool weft_ending_is_due(WeftEnding *ending, bool is_target_gone)
{
    const int64_t now = weft_clock_now();
    read_signals(ending, now);
    if (now >= ending->stop_time || (ending->command && has_command_finished(ending, now)))
        return true;
    ending->is_cut_short = is_target_gone || now >= ending->limit_time ||
                           (ending->options->stops_at_eof && has_input_ended());
    return ending->is_cut_short;
}

/* Waits until the command ends, `stop_time` passes, or GRACE_TIME after another signal. */
static int await_command(WeftEnding *ending, int64_t stop_time)
{
    ending->signal_number = 0;
    ending->stop_time = stop_time;
    ending->limit_time = NEVER;
    for (;;) {
        const int64_t now = weft_clock_now();
        read_signals(ending, now);
        const int status = weft_command_collect(ending->command)->exit_status;
        if (status >= 0 || now >= ending->stop_time)
            return status;
        const int64_t wait = MIN(weft_ending_next_check(ending) - now, WEFT_CLOCK_SECOND);
        struct pollfd signals = {.fd = ending->signal_fd, .events = POLLIN};
        poll(&signals, 1, (int)(wait / WEFT_CLOCK_MILLISECOND) + 1);
    }
}

int weft_ending_settle(WeftEnding *ending)
{
    if (!ending->command)
        return 0;
    int status = weft_command_collect(ending->command)->exit_status;
    if (status >= 0)
        return status;
    if (ending->is_cut_short) {
        weft_command_signal(ending->command, SIGTERM);
        status = await_command(ending, weft_clock_now() + GRACE_TIME);
    } else if (ending->signal_number == 0 || ending->is_from_keyboard) {
        /* It may be using the terminal, which the shell would take back from under it. */
        show_notice(ending, "The recording has ended; waiting for the command.");
        status = await_command(ending, NEVER);
    }
    if (status < 0) {
        g_autofree char *notice = g_strdup_printf("The command still runs, as process %d.",
                                                  weft_command_pid(ending->command));
        show_notice(ending, notice);
    }
    if (ending->is_cut_short)
        return 0;
    return status >= 0 ? status : 128 + ending->signal_number;
}
