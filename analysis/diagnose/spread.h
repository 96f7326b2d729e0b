/* The median of a figure over some repeats, and an interval that holds the true median about four
 * times in five. It is made of two of the values, so it assumes nothing of their distribution. */
#pragma once

#include "analysis/model/index/search.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    double low;
    double median;
    double high;
} WeftSpread;

/* How many of so many repeats lie beyond each end of the interval. */
static inline uint32_t weft_spread_outliers(uint32_t count)
{
    return (uint32_t)MAX((count - 1.28 * sqrt(count)) / 2, 0);
}

static inline int weft_compare_doubles(const void *a, const void *b)
{
    return WEFT_COMPARE(*(const double *)a, *(const double *)b);
}

/* Sorts the values, of which there is at least one. */
static inline WeftSpread weft_spread_of(double *values, uint32_t count)
{
    qsort(values, count, sizeof *values, weft_compare_doubles);
    const uint32_t outliers = weft_spread_outliers(count);
    return (WeftSpread){values[outliers], (values[(count - 1) / 2] + values[count / 2]) / 2,
                        values[count - 1 - outliers]};
}

/* The spread of `value`, which is an expression in `index`. */
#define WEFT_SPREAD(index, count, value)                                                           \
    __extension__({                                                                                \
        g_autofree double *spread_values = g_new(double, count);                                   \
        for (uint32_t index = 0; (index) < (count); (index)++)                                     \
            spread_values[index] = (double)(value);                                                \
        weft_spread_of(spread_values, count);                                                      \
    })
