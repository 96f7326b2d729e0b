#include "cli/comparison.h"

#include "analysis/export/scaling/scaling.h"

#include <stdio.h>
#include <unistd.h>

void weft_print_comparison(const WeftRuns *runs, bool as_json, uint32_t rows)
{
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
    if (as_json) {
        g_autofree char *json = weft_comparison_to_json(comparison);
        fputs(json, stdout);
        return;
    }
    g_auto(WeftTerminal) terminal;
    weft_terminal_init(&terminal, STDOUT_FILENO);
    weft_comparison_write_text(comparison, rows, &terminal);
    fputs(terminal.text->str, stdout);
}
