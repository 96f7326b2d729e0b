/* What no event tells and must be read from time to time: the machine, the clock speeds and lost
 * time of its CPUs, and the target's CPU affinity and quota. */
#pragma once

#include "capture/kernel/cgroup.h"
#include "capture/target/dispatcher.h"

typedef struct {
    WeftCgroupMount cgroups;
    char *membership; /* the target's cgroups when it was last seen */
    int64_t target_time;
    int64_t cpu_time;
} WeftProcPoller;

/* Writes what does not change. */
void weft_proc_poller_describe_machine(WeftOutput *output, const GArray *cpus,
                                       const WeftCommandOptions *command);

void weft_proc_poller_init(WeftProcPoller *poller);
void weft_proc_poller_deinit(WeftProcPoller *poller);

/* Takes the readings that are due, or all of them. Also drops from the dispatcher's table the
 * threads whose end went unannounced. */
void weft_proc_poller_poll(WeftProcPoller *poller, WeftDispatcher *dispatcher, bool takes_all);
