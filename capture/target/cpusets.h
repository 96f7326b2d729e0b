/* Which CPUs the target's cpusets let it use. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sets a flag for each of `cpus`: whether any of the int32_t `tids` may run on it. Where that is
 * not known, and with no threads, every CPU counts. */
void weft_cpusets_find(const GArray *tids, const GArray *cpus, bool *is_allowed);
