/* Says whose time a panel shows. The caller frees the strings. */
#pragma once

#include "gui/state/session.h"

/* "app (10)": a target is a process with its descendants, so the first names it. NULL with none. */
char *weft_caption_target(const WeftScope *target);

/* "The target, app (10), with 4 threads", "37 threads of 12 processes that ran on CPU 2" */
char *weft_caption_threads(const WeftSessionState *state, const WeftScope *scope);

/* Whether the user could take the time shown to be somebody else's: it is not just that of a target
 * which the trace names, over all of the trace. */
bool weft_caption_is_needed(const WeftSessionState *state, const WeftScope *scope);
