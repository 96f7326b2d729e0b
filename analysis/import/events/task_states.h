/* Tells how a task left its CPU, from prev_state as bits, letters or a bare number. */
#pragma once

#include "analysis/model/sched_event.h"

/* The letter that a kernel prints for each bit; 0 for a bit with none. */
typedef struct {
    char letters[32];
} WeftStateBits;

/* Reads the letters from the text of sched_switch's format. */
void weft_state_bits_init(WeftStateBits *bits, const char *format_text);

/* Each of these gives the one letter that counts, as today's kernels would print it, or 0. A state
 * with no lettered bit is R, which is how every kernel reports preemption, whatever bit it uses. */
char weft_state_from_bits(const WeftStateBits *bits, uint64_t state);
char weft_state_from_text(WeftName state, WeftName task);
/* trace-cmd's `a:1 [120] S ==> b:2 [120]` has the letters of Linux 3 whatever the kernel. */
char weft_state_from_plugin_text(WeftName state, WeftName task);

WeftLeave weft_state_leave(char letter, bool is_shifted, WeftName task);

/* Some kernels from 4.14 to 4.19 report each state one bit too high, so that S stands for R and D
 * for S. The idle task never sleeps, so its first switch-out settles it. Returns false for any
 * event that does not. */
static inline bool weft_task_states_look_shifted(const WeftSchedEvent *event, bool *is_shifted)
{
    if (event->kind != WEFT_SCHED_SWITCH || event->tid != 0)
        return false;
    *is_shifted = event->leave == WEFT_LEAVE_SLEEPING;
    return true;
}

/* Events. How far to look for that switch; a machine that is never idle is taken at its word. */
#define WEFT_SHIFT_SEARCH_LIMIT 100000
