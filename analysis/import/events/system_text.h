/* Reads the fields of an event that feeds a series from its text.
 *
 * In a pattern, `*` skips text, and these stand for the fields of system_events.h:
 *
 *     %k  the key    %K  the key in hex    %g  the group    %M  the group as `major,minor`
 *     %v  the value  %n  the name          %d  the device
 *
 * Skipped text and names reach up to the literal text that follows them, or else to the end. */
#pragma once

#include "analysis/model/sched_event.h"

/* Sets `event->system` and the fields that go with it, if `name` is such an event and they fit. */
void weft_system_text_parse(WeftName name, WeftName fields, WeftSchedEvent *event);
