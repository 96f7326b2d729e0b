/* The stack that a tracer takes along with a scheduler event. */
#pragma once

#include "analysis/model/sched_event.h"

/* Whether a stack taken at the event says where a thread blocked, or woke another. */
static inline bool weft_event_wants_stack(const WeftSchedEvent *event)
{
    if (event->kind == WEFT_SCHED_SWITCH)
        return event->leave != WEFT_LEAVE_PREEMPTED && event->leave != WEFT_LEAVE_DEAD;
    return event->kind == WEFT_SCHED_WAKING || event->kind == WEFT_SCHED_WAKEUP;
}

/* The record that gives such an event its stack. */
static inline WeftRecord weft_event_stack_record(const WeftSchedEvent *event, uint32_t stack)
{
    if (event->kind == WEFT_SCHED_SWITCH)
        return (WeftRecord){WEFT_RECORD_BLOCK,
                            .block = {.time = event->time, .tid = event->tid, .stack = stack}};
    return (WeftRecord){WEFT_RECORD_WAKE,
                        .wake = {event->time, event->tid, event->other_tid, .stack = stack}};
}
