/* Parses the fields of an event as the kernel, trace-cmd and perf print them. */
#pragma once

#include "analysis/model/sched_event.h"

/* `name` has no system, as in sched_switch, and `fields` is what follows its colon. Sets the kind
 * of `event` and what that kind holds, and leaves its time, CPU, context and pid. `event->tid` is
 * the task in the line's head, or negative; a switch replaces it. Any other event gets the kind
 * WEFT_SCHED_NONE. Returns false for a scheduler event whose fields are malformed or cut.
 * `has_shifted_states` is false unless weft_task_states_look_shifted() said otherwise. */
bool weft_event_text_parse(WeftName name, WeftName fields, bool has_shifted_states,
                           WeftSchedEvent *event);
