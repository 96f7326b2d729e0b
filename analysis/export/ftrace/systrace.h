/* The switches and wakeups of a trace as ftrace text, for the inside of a JSON string. */
#pragma once

#include "analysis/export/ftrace/schedule.h"

/* Times count from the start of the trace. */
void weft_systrace_write(const WeftExport *request, FILE *out);
