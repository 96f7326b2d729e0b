/* Runs the command of `weft scale`, with or without the recorder. Under sudo, everything but the
 * recorder runs as the invoking user, and so does this process from weft_launcher_init() on. */
#pragma once

#include "analysis/import/runs/index.h"
#include "capture/shared_setup.h"
#include "cli/scale/child.h"

typedef struct {
    const char *const *command;   /* with {threads} in it */
    const char *prepare;          /* a shell command to run before each run; or NULL */
    const char *input;            /* a file for its standard input; or NULL */
    const char *environment_file; /* or NULL */
    const GRegex *throughput;     /* or NULL */
    const char *const *recorder_options;
    bool has_server; /* those options name a target, and the command is the load on it */
    bool discards_output;
    bool stays_root;
    bool uses_sudo; /* to start the recorder */
    bool sweeps_cpus;
    const GArray *cpus; /* from weft_launcher_list_cpus() */

    /* Set by weft_launcher_init(). */
    WeftSharedSetup *setup; /* or NULL */
    bool has_user;
    WeftUser user;
    GStrv environment;
    bool has_reset_environment; /* sudo reset it, and the user's own could not be had */
} WeftLauncher;

/* A new array of int: the CPUs that this process may use, one for each core first. */
GArray *weft_launcher_list_cpus(void);

bool weft_launcher_init(WeftLauncher *launcher, GError **error);
void weft_launcher_deinit(WeftLauncher *launcher);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftLauncher, weft_launcher_deinit)

/* Runs it once with `repeat->threads`, and sets the repeat's wall time and throughput. It records
 * to `recording` unless that is NULL. Any status but 0 is a failure. */
bool weft_launcher_run(const WeftLauncher *launcher, const char *recording, WeftRepeat *repeat,
                       GError **error);

/* A copy's mean times for the job, or with a throughput for a fixed amount of work. */
typedef struct {
    double cpu;
    double wall;
} WeftCopyCost;

/* Runs this many copies with one thread at once, unrecorded, each on a CPU of its own. */
bool weft_launcher_run_copies(const WeftLauncher *launcher, uint32_t count, WeftCopyCost *cost,
                              GError **error);
