/* Opens the best set of the kernel's sources that this process is permitted, and says what the
 * recording lacks without the others. */
#pragma once

#include "capture/sources/sampler.h"
#include "capture/sources/tracer.h"
#include "capture/sources/wait_stacks.h"
#include "capture/target/initial_threads.h"
#include "symbols/unwinder.h"

/* There is a tracer or a sampler; any other may be NULL. */
typedef struct {
    GArray *cpus;
    WeftTracer *tracer;
    WeftPidMap *pid_map;
    WeftSampler *sampler;
    WeftWaitStacks *waits;
    WeftKernelSymbols *kernel_symbols;
    bool may_lower_rate;       /* of sampling */
    uint32_t stack_size;       /* in bytes */
    WeftSessionRecord session; /* all but its start */
} WeftSources;

/* Needs privileges, if there are any. Starts the sources, lists the threads while they run, and
 * attaches to its target. The dispatcher must have its output and helper, and will get the records.
 * Call weft_sources_close() after a failure too. */
bool weft_sources_open(WeftSources *sources, const WeftRecordOptions *options,
                       const char *instance_name, int32_t command_pid, WeftDispatcher *dispatcher,
                       WeftInitialThreads *initial, GError **error);
void weft_sources_stop(WeftSources *sources);
/* May be called again, and on sources that are all zero. */
void weft_sources_close(WeftSources *sources);

/* Appends the struct pollfd that become readable when a buffer fills. */
void weft_sources_watch(const WeftSources *sources, GArray *watches);

/* Moves everything up to now to the file and the dispatcher. Returns how full the fullest tracefs
 * buffer was, from 0 to 1. */
double weft_sources_drain(WeftSources *sources, WeftDispatcher *dispatcher);
