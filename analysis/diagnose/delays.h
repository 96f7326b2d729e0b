/* Tells a thread that is late because it has more to do from one that another process held up. */
#pragma once

#include "analysis/diagnose/study.h"

WeftDelays *weft_delays_create(const WeftScope *scope);
void weft_delays_destroy(WeftDelays *delays);

/* If a running thread would by now have reached its next wait or its end, had other processes not
 * taken its CPU on the way, returns the thread that took most. Otherwise WEFT_NONE. */
uint32_t weft_delays_find_intruder(WeftDelays *delays, uint32_t thread, uint32_t interval,
                                   int64_t time);

/* Whether a thread is the recorder's, whose time is no fault of the program or the machine. */
bool weft_thread_is_recorder(const WeftTrace *trace, uint32_t thread);
