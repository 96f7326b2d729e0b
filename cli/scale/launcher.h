/* Runs the command of `weft scale`, with or without the recorder. Under sudo, everything but the
 * recorder runs as the invoking user, and so does this process from weft_launcher_init() on. */
#pragma once

#include "capture/target/user.h"

#include <stdint.h>

typedef struct {
    const char *const *command; /* with {threads} in it */
    const char *prepare;        /* a shell command to run before each run; or NULL */
    const char *input;          /* a file for its standard input; or NULL */
    bool discards_output;
    bool names_generated_code;
    bool sweeps_cpus;
    const GArray *cpus; /* from weft_launcher_list_cpus() */

    /* Set by weft_launcher_init(). */
    bool has_user;
    WeftUser user;
    bool uses_sudo;
} WeftLauncher;

/* A new array of int: the CPUs that this process may use, one for each core first. */
GArray *weft_launcher_list_cpus(void);

/* May ask on the terminal whether to go through sudo. The launcher owns nothing. */
bool weft_launcher_init(WeftLauncher *launcher, GError **error);

/* Runs it once, recording to `recording` unless that is NULL. Any status but 0 is a failure. */
bool weft_launcher_run(const WeftLauncher *launcher, uint32_t threads, const char *recording,
                       int64_t *wall, GError **error);
