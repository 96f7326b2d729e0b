#include "cli/scale/throughput.h"

#include "analysis/import/runs/index.h"
#include "analysis/model/text.h"
#include "format/error.h"

#include <math.h>
#include <string.h>

/* Output is searched in pieces of twice this size, which overlap by half. */
#define KEPT_BYTES (256 << 10)

/* Of the output, in an error. */
#define SHOWN_LINES 12
#define SHOWN_COLUMNS 200

GRegex *weft_throughput_compile(const char *pattern, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GRegex *regex =
        g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, &cause);
    if (!regex)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "--throughput takes a regular expression with the figure in parentheses, such "
                    "as 'tps = ([0-9.]+)'. %s.",
                    cause->message);
    return regex;
}

/* Of a match's groups, the first with a digit in it has the figure. */
static char *fetch_figure(const GMatchInfo *match)
{
    for (int group = 1; group < g_match_info_get_match_count(match); group++) {
        g_autofree char *text = g_match_info_fetch(match, group);
        if (strpbrk(text, "0123456789"))
            return g_steal_pointer(&text);
    }
    return g_match_info_fetch(match, 0);
}

static void search(WeftOutputScan *scan)
{
    if (!scan->tail)
        return;
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(scan->pattern, scan->tail->str, (gssize)scan->tail->len, 0,
                       G_REGEX_MATCH_NOTEMPTY, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_free(scan->figure);
        scan->figure = fetch_figure(match);
    }
}

void weft_output_scan_add(WeftOutputScan *scan, const char *bytes, size_t size)
{
    scan->tail =
        g_string_append_len(scan->tail ? scan->tail : g_string_new(NULL), bytes, (gssize)size);
    if (scan->tail->len < 2 * KEPT_BYTES)
        return;
    search(scan);
    /* The end of a line that was cut could match with half a figure. */
    const char *cut = scan->tail->str + scan->tail->len - KEPT_BYTES;
    const char *line = memchr(cut, '\n', KEPT_BYTES / 2);
    g_string_erase(scan->tail, 0, (line ? line + 1 : cut) - scan->tail->str);
}

void weft_output_scan_deinit(WeftOutputScan *scan)
{
    if (scan->tail)
        g_string_free(scan->tail, TRUE);
    g_free(scan->figure);
}

/* Leaves at most a decimal point. The last separator is one unless it recurs, or is a lone comma
 * before three digits. */
static char *drop_grouping(const char *digits)
{
    const char *last = NULL;
    for (const char *at = digits; *at; at++)
        last = *at == '.' || *at == ',' ? at : last;
    const bool groups =
        last && (strchr(digits, *last) != last ||
                 (*last == ',' && strlen(last) == 4 && !strchr(digits, '.') && *digits != '0'));
    GString *plain = g_string_new(NULL);
    for (const char *at = digits; *at; at++) {
        if (g_ascii_isdigit(*at) || (at == last && !groups))
            g_string_append_c(plain, at == last ? '.' : *at);
    }
    return g_string_free(plain, FALSE);
}

/* The one number in a text, such as 1,234.5, 1234,5, 1.2e6 or 12.3k; or NAN. */
static double parse_figure(const char *text)
{
    static const char prefixes[] = "KMGT";
    g_autoptr(GRegex) form =
        g_regex_new("^[^\\d-]*?(\\.?\\d(?:[.,'_]?\\d| \\d{3}\\b)*)((?:[eE][-+]?\\d+)?) ?"
                    "(?:([kKMGT])(i?)(?![a-z]{2}|P[Ss]))?\\D*$",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return NAN;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    g_autofree char *plain = drop_grouping(parts[1]);
    g_autofree char *number = g_strconcat(plain, parts[2], NULL);
    const double value = g_ascii_strtod(number, NULL);
    if (!parts[3])
        return value;
    const ptrdiff_t power = strchr(prefixes, g_ascii_toupper(*parts[3])) - prefixes + 1;
    return value * pow(*parts[4] ? 1024 : 1000, (double)power);
}

static void append_last_lines(GString *text, const char *name, const WeftOutputScan *scan)
{
    if (!scan->tail)
        return;
    const char *start = scan->tail->str;
    const char *end = start + scan->tail->len;
    g_string_append_printf(text, "\nIts %s ended with:", name);
    const gssize place = (gssize)text->len;
    for (int shown = 0; end > start && shown < SHOWN_LINES;) {
        const char *line = end;
        while (line > start && line[-1] != '\n' && line[-1] != '\r')
            line--;
        g_autofree char *raw = g_strndup(line, MIN((gsize)(end - line), SHOWN_COLUMNS));
        g_autofree char *clean = weft_text_clean(g_strdelimit(raw, "\t", ' '), -1);
        if (*g_strchomp(clean)) {
            g_string_insert(g_string_insert(text, place, clean), place, "\n  ");
            shown++;
        }
        end = line > start ? line - 1 : start;
    }
}

bool weft_throughput_read(WeftOutputScan *output, WeftOutputScan *errors, double *rate,
                          GError **error)
{
    search(output);
    search(errors);
    const char *figure = output->figure ? output->figure : errors->figure;
    *rate = figure ? parse_figure(figure) : NAN;
    if (*rate >= WEFT_MIN_THROUGHPUT && *rate <= WEFT_MAX_THROUGHPUT)
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *clean =
        figure ? weft_text_clean(figure, (gssize)MIN(strlen(figure), SHOWN_COLUMNS)) : NULL;
    g_string_printf(text, "--throughput '%s' ", g_regex_get_pattern(output->pattern));
    if (figure)
        g_string_append_printf(text,
                               "found `%s`, which is not one number above 0. Put parentheses "
                               "around the rate alone.",
                               clean);
    else if (output->tail || errors->tail)
        g_string_append(text, "matches nothing that the command printed. Make it match the line "
                              "with the rate, and put parentheses around the number.");
    else
        g_string_append(text, "has nothing to match, because the command printed nothing. If it "
                              "writes its result to a file, print that: sh -c '...; cat FILE'.");
    append_last_lines(text, "standard error", errors);
    append_last_lines(text, "output", output);
    g_set_error_literal(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH, text->str);
    return false;
}
