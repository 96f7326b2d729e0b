/* Durations, counts and shares as people read them, the same in every output and locale.
 *
 * The result is returned by value and lasts to the end of the expression that made it:
 * printf("%s", weft_format_duration(time).text). */
#pragma once

#include <stdint.h>

typedef struct {
    char text[32];
} WeftFigure;

/* Three significant digits, in ASCII: "0", "850 ns", "12.3 us", "4.00 ms", "1.25 s", "3600 s". */
WeftFigure weft_format_duration(int64_t nanoseconds);

/* An instant in seconds, with the decimals needed to show a step of `resolution`: "1.250 s". */
WeftFigure weft_format_seconds(int64_t nanoseconds, int64_t resolution);

/* "1.88" */
WeftFigure weft_format_ratio(double ratio);

/* A rate in the user's own unit, with at least three significant digits: "0.125", "12,345". */
WeftFigure weft_format_rate(double rate);

/* "1,234,567" */
WeftFigure weft_format_count(uint64_t count);

/* "42.0%". A share that is neither nothing nor everything never looks so: "<0.1%", ">99.9%". With
 * no whole, it is "-". */
WeftFigure weft_format_percent(int64_t part, int64_t whole);

/* The same without decimals: "42%", "<1%". */
WeftFigure weft_format_whole_percent(int64_t part, int64_t whole);

/* "s" unless `count` is 1. */
static inline const char *weft_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
