/* Finds the CPUs' performance monitoring units, and corrects counts for multiplexing. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Each `folder` below is laid out as this one is. */
#define WEFT_PMU_FOLDER "/sys/bus/event_source/devices"

/* Whether the kernel offers one for any CPU. */
bool weft_pmu_exists(const char *folder);

/* A new array, by CPU: the type of its PMU on a machine with several kinds of core, and otherwise
 * 0. */
uint32_t *weft_pmu_types(const char *folder, uint32_t cpu_count);

/* The nanoseconds for which an event has been enabled, and for which it had a counter. */
typedef struct {
    uint64_t enabled;
    uint64_t running;
} WeftPmuTimes;

/* What `amount`, which was counted between two readings, would be with a counter all the time. */
uint64_t weft_pmu_scale(uint64_t amount, WeftPmuTimes before, WeftPmuTimes after);
