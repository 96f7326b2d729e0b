/* What the runs of a study have in common. Making a tracefs instance and removing it takes the
 * kernel a third of a second, so their recorders use one in turn. */
#pragma once

#include <stdint.h>

typedef struct WeftSharedSetup WeftSharedSetup;

/* NULL unless this process, which must have no other thread, may make an instance. It starts one
 * child, which keeps the privileges to remove the instance even if this process is killed. */
WeftSharedSetup *weft_shared_setup_create(void);
/* No recorder may be using it. Does nothing with NULL. */
void weft_shared_setup_destroy(WeftSharedSetup *setup);

/* For the recorders' options. */
const char *weft_shared_setup_name(const WeftSharedSetup *setup);

/* The sampling rate for runs that keep at most this many CPUs busy, in Hz. */
uint32_t weft_shared_frequency(uint32_t busy_cpus);
