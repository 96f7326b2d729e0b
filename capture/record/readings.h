/* What no event tells and must be read from time to time: the machine, the clock speeds and lost
 * time of its CPUs, and the target's CPU affinity and quota. */
#pragma once

#include "capture/kernel/cgroup.h"
#include "capture/record/follower.h"

typedef struct {
    WeftCgroupMount cgroups;
    char *membership; /* the target's cgroups when it was last seen */
    int64_t target_time;
    int64_t cpu_time;
} WeftReadings;

/* Writes what does not change. */
void weft_readings_describe_machine(WeftOutput *output, const GArray *cpus,
                                    const WeftCommandOptions *command);

void weft_readings_init(WeftReadings *readings);
void weft_readings_deinit(WeftReadings *readings);

/* Takes the readings that are due, or all of them. Also drops from the follower's table the
 * threads whose end went unannounced. */
void weft_readings_take(WeftReadings *readings, WeftFollower *follower, bool takes_all);
