/* Decides how many waits get a stack.
 *
 * Copying a stack at every switch would double the run time of a program that switches all the
 * time. So while waits are rare each gets its stack, and in a storm only one in `period` does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double rate;      /* the stacks that may be taken in a second */
    double allowance; /* those that may still be taken at once */
    double wait_rate; /* the machine's recent peak, in a second */
    int64_t time;
    int64_t calm_since;
    bool is_storm;
    uint64_t period;
} WeftWaitBudget;

/* What happened since the last update. */
typedef struct {
    int64_t time;
    uint64_t stacks; /* taken because every wait gets one */
    bool has_overflowed;
    uint64_t target_blocks;
    uint64_t machine_waits; /* its blocks or its wakes, whichever are more */
} WeftWaitBudgetRound;

/* The stacks that a machine may take in a second. */
double weft_wait_budget_rate(unsigned cpu_count);

void weft_wait_budget_init(WeftWaitBudget *budget, unsigned cpu_count, int64_t time);
void weft_wait_budget_update(WeftWaitBudget *budget, const WeftWaitBudgetRound *round);

/* Whether a thread waits so seldom that it can keep its stacks in a storm. `recent_waits` is that
 * thread's state, and starts at 0; it blocked `blocks` times in the last `elapsed` nanoseconds. */
bool weft_wait_budget_is_quiet(double *recent_waits, uint32_t blocks, int64_t elapsed);
