/* Decides when the probes on Go's locks are in place. A probe traps whether or not its hit is
 * wanted, so the only way to spend less is to take it out for a while. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double allowance; /* the hits that may still be taken at once; negative after a burst */
    int64_t time;
    bool is_watching;
} WeftProbeBudget;

void weft_probe_budget_init(WeftProbeBudget *budget, int64_t time);
/* `hits` are those since the last update. */
void weft_probe_budget_update(WeftProbeBudget *budget, int64_t time, uint64_t hits);
