/* The threads that exist when a recording begins, and which of them are its target. */
#pragma once

#include "capture/record/follower.h"

typedef struct {
    GArray *threads;     /* WeftProcThread, grouped by process */
    GHashTable *targets; /* a table of pids */
    int32_t command_pid; /* the held command, if it is the target; or 0 */
    char *cgroup_folder; /* or NULL */
} WeftCensus;

/* Lists the threads. `command_pid` is 0 with no command. Fails if a target does not exist. */
bool weft_census_init(WeftCensus *census, const WeftRecordOptions *options, int32_t command_pid,
                      GError **error);
void weft_census_deinit(WeftCensus *census);

/* The int32_t ids of the target's threads, as they are now. */
GArray *weft_census_target_threads(const WeftCensus *census);

/* Writes the threads, or only the target's, and has the follower follow the target. */
void weft_census_announce(const WeftCensus *census, WeftFollower *follower, bool is_only_target);
/* Writes the target's threads afresh, and has their stacks and affinities read again, so that a
 * file can start from `now`. */
void weft_census_restate(WeftFollower *follower, int64_t now);
/* Announces the processes that have since been moved into the target's cgroup. */
void weft_census_announce_newcomers(const WeftCensus *census, WeftFollower *follower, int64_t now);
