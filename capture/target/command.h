/* The command under record: a child that is held just before its exec until all is ready. */
#pragma once

#include "capture/options.h"
#include "capture/target/jit_setup.h"

typedef struct WeftCommand WeftCommand;

/* Forks it, so call this before anything is changed that it should not inherit. `user` is whom to
 * run it as; it and `jit` may be NULL. Its orphaned descendants become children of this process. */
WeftCommand *weft_command_prepare(const WeftCommandOptions *options, const WeftUser *user,
                                  const WeftJitSetup *jit, GError **error);
/* A command that was never released ends; one that was is left alone. */
void weft_command_destroy(WeftCommand *command);

int32_t weft_command_pid(const WeftCommand *command);

/* Lets it run, and gives the time just before its exec. */
bool weft_command_release(WeftCommand *command, int64_t *start, GError **error);

typedef struct {
    int exit_status;    /* 128 + N after signal N; -1 while it runs */
    bool has_all_ended; /* it, and every process that it started */
    int64_t user_time;  /* of the processes that have ended, from the exec on */
    int64_t system_time;
} WeftCommandOutcome;

/* Collects the processes that have ended, without waiting. */
const WeftCommandOutcome *weft_command_collect(WeftCommand *command);
/* Does nothing once it has ended. */
void weft_command_signal(WeftCommand *command, int signal_number);
