/* How much slower than in the base the recorded machine allows a run's CPUs to have been. */
#pragma once

#include "analysis/diagnose/run/study.h"

typedef enum {
    WEFT_SLOW_CLOCK, /* or a weaker kind of core */
    WEFT_SLOW_SIBLING,
    WEFT_SLOW_TAKEN, /* by interrupts or the hypervisor */
} WeftSlowness;

typedef struct WeftCpuSpeeds WeftCpuSpeeds;

/* The study must have a base. */
WeftCpuSpeeds *weft_cpu_speeds_create(const WeftStudy *study);
void weft_cpu_speeds_destroy(WeftCpuSpeeds *speeds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftCpuSpeeds, weft_cpu_speeds_destroy)

/* The most of a step of work that can be due to its CPU, as a share, and the main reason. */
double weft_cpu_speeds_loss(const WeftCpuSpeeds *speeds, const WeftStep *step, WeftSlowness *why);

/* The same summed over the usable CPUs, with all of them busy. */
double weft_cpu_speeds_full_loss(const WeftCpuSpeeds *speeds);
