#include "cli/scale/comparison.h"

#include "analysis/export/scaling/scaling.h"
#include "cli/command.h"

#include <stdio.h>
#include <unistd.h>

#define DEFAULT_ROWS 6

void weft_comparison_output_init(WeftComparisonOutput *output, GOptionContext *context)
{
    *output = (WeftComparisonOutput){.rows = DEFAULT_ROWS};
    output->forecast_counts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const GOptionEntry entries[] = {
        {"forecast", 0, 0, G_OPTION_ARG_FILENAME, &output->forecast,
         "Give the best possible speedup at these counts", "N,..."},
        {"limit", 'n', 0, G_OPTION_ARG_FILENAME, &output->limit,
         "Show this many functions and locks (default: " G_STRINGIFY(DEFAULT_ROWS) ")", "N"},
        {"top", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &output->limit,
         "The same as --limit", "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &output->is_json, "Print one JSON object", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

void weft_comparison_output_deinit(WeftComparisonOutput *output)
{
    g_free(output->limit);
    g_free(output->forecast);
    g_clear_pointer(&output->forecast_counts, g_array_unref);
}

bool weft_comparison_output_check(WeftComparisonOutput *output)
{
    return weft_command_parse_count("--limit", output->limit, INT32_MAX, &output->rows) &&
           weft_command_parse_counts("--forecast", output->forecast, WEFT_MAX_FORECAST_THREADS,
                                     output->forecast_counts);
}

void weft_comparison_output_print(const WeftComparisonOutput *output, const WeftRuns *runs)
{
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
    weft_comparison_forecast(comparison, output->forecast_counts);
    if (output->is_json) {
        g_autofree char *json = weft_comparison_to_json(comparison);
        fputs(json, stdout);
        return;
    }
    g_auto(WeftTerminal) terminal;
    weft_terminal_init(&terminal, STDOUT_FILENO);
    weft_comparison_write_text(comparison, output->rows, &terminal);
    fputs(terminal.text->str, stdout);
}
