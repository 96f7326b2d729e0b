/* Prints every field of a raw event. */
#pragma once

#include "analysis/model/events.h"

/* Appends "name=value name=value". The bytes of strings are left as they are: clean the text before
 * showing it. Fields that lie outside the event are printed as "?". */
void weft_event_print_fields(const WeftEvent *event, GString *text);
