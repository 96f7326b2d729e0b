/* The option that `record` and `scale` have for counting another perf event. */
#pragma once

#include "capture/options.h"

#include <glib.h>

#define WEFT_COUNTER_EVENT_OPTION(values)                                                          \
    {                                                                                              \
        "counter-event", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, values,                                \
            "Count NAME=TYPE:CONFIG:PERIOD in place of the usual", "EVENT"                         \
    }

/* Sets those of the WEFT_COUNTER_KINDS events that `values`, which may be NULL, names. On wrong
 * usage, says so and returns false. */
bool weft_counter_events_parse(char **values, WeftCounterEvent *events);
