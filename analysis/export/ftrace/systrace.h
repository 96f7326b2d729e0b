/* The switches and wakeups of a trace as ftrace text, for the inside of a JSON string. */
#pragma once

#include "analysis/export/export.h"

/* Times count from the start of the trace. */
void weft_systrace_write(const WeftExport *request, FILE *out);

/* A thread whose process is not known stands for itself. */
int32_t weft_systrace_pid(const WeftTrace *trace, const WeftThread *thread);
