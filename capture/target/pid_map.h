/* Translates between the two ids that a thread has when the recorder is in a PID namespace.
 *
 * perf and /proc give local ids, while tracefs gives the kernel's own. A perf sample of a
 * tracepoint has both, and that is how they are matched. A NULL WeftPidMap stands for the usual
 * case, in which the two are the same. */
#pragma once

#include "capture/kernel/helper.h"
#include "capture/output/output.h"

typedef struct WeftPidMap WeftPidMap;

/* Needs privileges. From now on it learns the ids of every new thread. */
WeftPidMap *weft_pid_map_create(const GArray *cpus, WeftHelper *helper, GError **error);
void weft_pid_map_destroy(WeftPidMap *pid_map);

/* Learns the ids of threads that are older than that: an array of WeftProcThread. */
void weft_pid_map_discover(WeftPidMap *pid_map, const GArray *threads);
/* Catches up with the threads created before `until`, and writes all new aliases. */
void weft_pid_map_update(WeftPidMap *pid_map, int64_t until, WeftOutput *output);

/* Both return 0 for a thread that is not known. */
int32_t weft_pid_map_kernel(const WeftPidMap *pid_map, int32_t local_id);
int32_t weft_pid_map_local(const WeftPidMap *pid_map, int32_t kernel_id);
