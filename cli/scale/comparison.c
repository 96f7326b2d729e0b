#include "cli/scale/comparison.h"

#include "analysis/export/scaling/scaling.h"
#include "analysis/export/scaling/tables.h"
#include "cli/command.h"

#include <stdio.h>
#include <unistd.h>

#define DEFAULT_ROWS 6
#define MAX_LIMIT 1e6

void weft_comparison_output_init(WeftComparisonOutput *output, GOptionContext *context)
{
    *output = (WeftComparisonOutput){.rows = DEFAULT_ROWS, .gate = WEFT_NO_GATE};
    output->forecast_counts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const GOptionEntry entries[] = {
        {"forecast", 0, 0, G_OPTION_ARG_FILENAME, &output->forecast,
         "Give the best possible speedup at these counts", "N,..."},
        {"min-speedup", 0, 0, G_OPTION_ARG_FILENAME, &output->min_speedup,
         "Exit with 3 if the speedup is clearly below this", "X"},
        {"limit", 'n', 0, G_OPTION_ARG_FILENAME, &output->limit,
         "Show this many functions and locks (default: " G_STRINGIFY(DEFAULT_ROWS) ")", "N"},
        {"top", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &output->limit,
         "The same as --limit", "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &output->is_json, "Print one JSON object", NULL},
        {"markdown", 0, 0, G_OPTION_ARG_NONE, &output->is_markdown,
         "Print a summary for a pull request", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

void weft_comparison_output_deinit(WeftComparisonOutput *output)
{
    g_free(output->limit);
    g_free(output->min_speedup);
    g_free(output->max_slowdown);
    g_free(output->forecast);
    g_clear_pointer(&output->forecast_counts, g_array_unref);
}

/* `unit` may follow the number. Leaves `limit` alone if `text` is NULL. */
static bool parse_limit(const char *text, const char *unit, double factor, double *limit)
{
    if (!text)
        return true;
    char *end;
    const double number = g_ascii_strtod(text, &end);
    *limit = number * factor;
    return end != text && (!*end || g_str_equal(end, unit)) && number >= 0 && number <= MAX_LIMIT;
}

static bool check_gate(WeftComparisonOutput *output)
{
    WeftGate *gate = &output->gate;
    if (!parse_limit(output->min_speedup, "x", 1, &gate->min_speedup) ||
        (output->min_speedup && gate->min_speedup <= 0))
        weft_command_misuse("--min-speedup takes a number above 0, such as 1.5, not `%s`.",
                            output->min_speedup);
    else if (!parse_limit(output->max_slowdown, "%", 0.01, &gate->max_slowdown))
        weft_command_misuse("--max-slowdown takes a percentage, such as 10, not `%s`.",
                            output->max_slowdown);
    else
        return true;
    return false;
}

bool weft_comparison_output_check(WeftComparisonOutput *output)
{
    if (output->is_json && output->is_markdown) {
        weft_command_misuse("Choose --json or --markdown, not both. `weft compare FOLDER` can "
                            "print the other afterwards.");
        return false;
    }
    return check_gate(output) &&
           weft_command_parse_count("--limit", output->limit, INT32_MAX, &output->rows) &&
           weft_command_parse_counts("--forecast", output->forecast, WEFT_MAX_FORECAST_THREADS,
                                     output->forecast_counts);
}

static void print(const WeftComparisonOutput *output, const WeftComparison *comparison)
{
    if (output->is_json || output->is_markdown) {
        g_autofree char *text = output->is_json
                                    ? weft_comparison_to_json(comparison)
                                    : weft_comparison_to_markdown(comparison, output->rows);
        fputs(text, stdout);
        return;
    }
    g_auto(WeftTerminal) terminal;
    weft_terminal_init(&terminal, STDOUT_FILENO);
    weft_comparison_write_text(comparison, output->rows, &terminal);
    fputs(terminal.text->str, stdout);
}

int weft_comparison_output_print(const WeftComparisonOutput *output, WeftComparison *comparison)
{
    weft_comparison_forecast(comparison, output->forecast_counts);
    g_autoptr(GError) error = NULL;
    const bool is_judged = weft_comparison_apply_gate(comparison, output->gate, &error);
    print(output, comparison);
    fflush(stdout);
    if (!is_judged)
        return weft_command_fail(error);
    /* These two go to a file, and the job's log should still say why it failed. */
    if (comparison->gate == WEFT_GATE_FAILED && (output->is_json || output->is_markdown))
        fprintf(stderr, "weft: %s %s\n", weft_gate_headline(comparison->gate),
                comparison->gate_message);
    return comparison->gate == WEFT_GATE_FAILED ? WEFT_EXIT_GATE : WEFT_EXIT_OK;
}
