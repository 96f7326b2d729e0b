/* What `weft what-if` prints. */
#pragma once

#include "analysis/diagnose/what_if.h"
#include "analysis/export/report/text/terminal.h"

/* `rows` limits the table of functions. */
void weft_what_if_write_text(const WeftWhatIf *what_if, uint32_t rows, WeftTerminal *terminal);

/* Free it with g_free(). */
char *weft_what_if_to_json(const WeftWhatIf *what_if);
