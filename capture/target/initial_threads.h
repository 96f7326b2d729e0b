/* The threads that exist when a recording begins, and which of them are its target. */
#pragma once

#include "capture/target/dispatcher.h"

typedef struct {
    GArray *threads;     /* WeftProcThread, grouped by process */
    GHashTable *targets; /* a table of pids */
    int32_t command_pid; /* the held command, if it is the target; or 0 */
    char *cgroup_folder; /* or NULL */
} WeftInitialThreads;

/* Lists the threads. `command_pid` is 0 with no command. Fails if a target does not exist. */
bool weft_initial_threads_init(WeftInitialThreads *initial, const WeftRecordOptions *options,
                               int32_t command_pid, GError **error);
void weft_initial_threads_deinit(WeftInitialThreads *initial);

/* The int32_t ids of the target's threads, as they are now. */
GArray *weft_initial_threads_of_target(const WeftInitialThreads *initial);

/* Writes the threads, or only the target's, and has the dispatcher follow the target. */
void weft_initial_threads_announce(const WeftInitialThreads *initial, WeftDispatcher *dispatcher,
                                   bool is_only_target);
/* Writes the target's threads afresh, and has their stacks and affinities read again, so that a
 * file can start from `now`. */
void weft_initial_threads_restate(WeftDispatcher *dispatcher, int64_t now);
/* Announces the processes that have since been moved into the target's cgroup. */
void weft_initial_threads_announce_newcomers(const WeftInitialThreads *initial,
                                             WeftDispatcher *dispatcher, int64_t now);
