/* What `weft scale` and `weft compare` print. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"
#include "analysis/export/report/text/terminal.h"

/* `rows` limits the tables of functions and locks. */
void weft_comparison_write_text(const WeftComparison *comparison, uint32_t rows,
                                WeftTerminal *terminal);

/* Only the tables of what changed between the first run and the last. */
void weft_comparison_write_changes(const WeftComparison *comparison, uint32_t rows,
                                   WeftTerminal *terminal);

/* Free it with g_free(). */
char *weft_comparison_to_json(const WeftComparison *comparison);

/* A summary for a pull request. Free it with g_free(). */
char *weft_comparison_to_markdown(const WeftComparison *comparison, uint32_t rows);
