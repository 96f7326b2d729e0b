/* Judges a forecast: a program is studied with 1 and 2 threads on two CPUs, and then really run on
 * the larger machine. */
#pragma once

#include "analysis/diagnose/finding.h"
#include "tests/simulator/program.h"

typedef struct {
    double forecast;
    double truth;
    const char *cause; /* of the forecast's limit; or "cpu-bound" */
} Prospect;

/* False for a program that fixes its own count of threads, or whose fault is in the machine. */
bool prospect_applies(const Program *program);

Prospect prospect_judge(const Program *program, uint32_t cpus, uint32_t seed);

/* Relative and signed. */
static inline double prospect_error(Prospect prospect)
{
    return prospect.forecast / prospect.truth - 1;
}
