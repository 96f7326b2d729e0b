/* Reads ftrace text: tracefs's `trace` and `trace_pipe`, `trace-cmd report`, and Android's atrace
 * and systrace, bare or inside HTML. */
#pragma once

#include "analysis/import/input.h"

bool weft_ftrace_recognise(const WeftInput *input);
bool weft_ftrace_read(const WeftInput *input, GError **error);
