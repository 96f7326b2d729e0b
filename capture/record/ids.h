/* Translates between the two ids that a thread has when the recorder is in a PID namespace.
 *
 * perf and /proc give local ids, while tracefs gives the kernel's own. A perf sample of a
 * tracepoint has both, and that is how they are matched. A NULL WeftIds stands for the usual case,
 * in which the two are the same. */
#pragma once

#include "capture/kernel/keeper.h"
#include "capture/record/output.h"

typedef struct WeftIds WeftIds;

/* Needs privileges. From now on it learns the ids of every new thread. */
WeftIds *weft_ids_create(const GArray *cpus, WeftKeeper *keeper, GError **error);
void weft_ids_destroy(WeftIds *ids);

/* Learns the ids of threads that are older than that: an array of WeftProcThread. */
void weft_ids_discover(WeftIds *ids, const GArray *threads);
/* Catches up with the threads created before `until`, and writes all new aliases. */
void weft_ids_update(WeftIds *ids, int64_t until, WeftOutput *output);

/* Both return 0 for a thread that is not known. */
int32_t weft_ids_kernel(const WeftIds *ids, int32_t local_id);
int32_t weft_ids_local(const WeftIds *ids, int32_t kernel_id);
