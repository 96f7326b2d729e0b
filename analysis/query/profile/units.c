#include "analysis/query/profile/units.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* The viewer runs in the user's locale, whose decimal mark printf() would use. */
static WeftFigure format_number(const char *prefix, double value, int decimals, const char *suffix)
{
    const char format[] = {'%', '.', (char)('0' + decimals), 'f', '\0'};
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    WeftFigure figure;
    g_snprintf(figure.text, sizeof figure.text, "%s%s%s", prefix,
               g_ascii_formatd(digits, sizeof digits, format, value), suffix);
    return figure;
}

WeftFigure weft_format_duration(int64_t nanoseconds)
{
    static const char *const units[] = {" ns", " us", " ms", " s"};
    if (nanoseconds == 0)
        return (WeftFigure){"0"};
    double value = (double)nanoseconds;
    size_t unit = 0;
    for (; fabs(value) >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1000;
    const int decimals = unit == 0 ? 0 : (fabs(value) < 99.95) + (fabs(value) < 9.995);
    return format_number("", value, decimals, units[unit]);
}

WeftFigure weft_format_seconds(int64_t nanoseconds, int64_t resolution)
{
    int decimals = 0;
    for (int64_t step = 1000000000; step > MAX(resolution, 1); step /= 10)
        decimals++;
    return format_number("", (double)nanoseconds / 1e9, decimals, " s");
}

WeftFigure weft_format_ratio(double ratio)
{
    return format_number("", ratio, 2, "");
}

WeftFigure weft_format_count(uint64_t count)
{
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    WeftFigure figure = {""};
    char *next = figure.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return figure;
}

static WeftFigure format_share(int64_t part, int64_t whole, int decimals)
{
    if (whole <= 0)
        return (WeftFigure){"-"};
    const double percent = 100 * (double)part / (double)whole;
    const double step = pow(10, -decimals);
    if (part > 0 && percent <= step / 2)
        return format_number("<", step, decimals, "%");
    if (part < whole && percent >= 100 - step / 2)
        return format_number(">", 100 - step, decimals, "%");
    return format_number("", percent, part == whole ? 0 : decimals, "%");
}

WeftFigure weft_format_percent(int64_t part, int64_t whole)
{
    return format_share(part, whole, 1);
}

WeftFigure weft_format_whole_percent(int64_t part, int64_t whole)
{
    return format_share(part, whole, 0);
}

WeftFigure weft_format_rate(double rate)
{
    if (rate >= 99.5 && rate < 1e15)
        return weft_format_count((uint64_t)(rate + 0.5));
    WeftFigure figure;
    g_ascii_formatd(figure.text, sizeof figure.text, "%.3g", rate);
    return figure;
}
