/* The growing arrays of tracks and waits.
 *
 * They are most of a trace's memory, and the kernel's work to supply it is a large part of a load.
 * So they are extended in steps, and the pages of a step are asked for in one call, which costs a
 * third less than a fault for each. */
#pragma once

#include "analysis/model/index/starts.h"

#include <glib.h>

/* For arrays that grow side by side. */
typedef struct {
    uint32_t room;     /* rows that can be written now */
    uint32_t capacity; /* rows that are allocated, besides one for a track's end */
} Extent;

/* The next step after `extent`. */
Extent weft_extent_next(Extent extent);

/* Takes one of the arrays from one extent to the next, and returns where it now is. */
void *weft_extent_apply(void *rows, size_t row_size, Extent from, Extent to);

void weft_extent_apply_to_starts(WeftStarts *starts, Extent from, Extent to);

/* Asks for the rows that will be written after this one. The processor follows only a few such
 * streams of its own accord, and each store that misses the cache holds up all later ones. */
static inline void weft_prefetch_next_rows(const void *row)
{
    const size_t ahead = 96; /* bytes */
    __builtin_prefetch((const char *)row + ahead, 1);
}
