/* Encodes decoded events as the kernel's tracepoints, for events that have no bytes fit to copy. */
#pragma once

#include "analysis/model/events.h"

/* The longest name that a tracepoint holds, with its NUL. */
#define WEFT_COMM_SIZE 16

typedef struct WeftTracepoint WeftTracepoint;

/* The layout for the event's kind. One of no known kind holds only the text of its fields. */
const WeftTracepoint *weft_tracepoint_for(const WeftSchedEvent *event);

/* NULL for that last layout, which takes the names of the event that it stands for. */
const char *weft_tracepoint_system(const WeftTracepoint *tracepoint);
const char *weft_tracepoint_name(const WeftTracepoint *tracepoint);

/* What follows the `name:` and `ID:` lines of its format file. */
char *weft_tracepoint_format(const WeftTracepoint *tracepoint);

/* Replaces the contents of `bytes`. The format's id and every byte that holds no value are 0. */
void weft_tracepoint_encode(const WeftTracepoint *tracepoint, const WeftSchedEvent *event,
                            WeftName text, GByteArray *bytes);
