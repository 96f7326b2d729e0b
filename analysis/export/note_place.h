/* Where a note is, in words. */
#pragma once

#include "analysis/notes/notes.h"

/* "at 1.250 s", or "1.250 s to 1.300 s (50.0 ms) in worker (4211)". The caller frees it. */
char *weft_note_describe_place(const WeftNote *note, const WeftTrace *trace);
