/* Feeds a file's ring-buffer pages to the machine, and indexes their events on the way. */
#pragma once

#include "analysis/import/input.h"
#include "analysis/import/pages/page_set.h"

/* Names the kernel function at an address; size 0 if there is none. */
typedef WeftName (*WeftKernelNamer)(uint64_t address, void *data);

/* Takes `set`. Without a `namer`, kernel stack events are not joined to waits. */
bool weft_page_set_load(WeftPageSet *set, const WeftInput *input, WeftKernelNamer namer,
                        void *namer_data, GError **error);
