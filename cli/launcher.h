/* Runs the command of `weft scale`, with or without the recorder. Under sudo, everything but the
 * recorder runs as the invoking user, and so does this process from weft_launcher_init() on. */
#pragma once

#include "capture/record/user.h"

#include <stdint.h>

typedef struct {
    const char *const *command; /* with {threads} in it */
    const char *prepare;        /* a shell command to run before each run; or NULL */
    const char *input;          /* a file for its standard input; or NULL */
    bool discards_output;
    bool sweeps_cpus;

    GArray *cpus; /* int: those that may be used, one for each core first */
    bool has_user;
    WeftUser user;
    bool uses_sudo;
} WeftLauncher;

/* The first five fields must be set. */
bool weft_launcher_init(WeftLauncher *launcher, GError **error);
void weft_launcher_deinit(WeftLauncher *launcher);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftLauncher, weft_launcher_deinit)

/* Runs it once, recording to `recording` unless that is NULL. Fails unless it ends with status 0.
 */
bool weft_launcher_run(const WeftLauncher *launcher, uint32_t threads, const char *recording,
                       int64_t *wall, GError **error);
