#include "analysis/import/machine/storage.h"

#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* Rows. Most threads of a whole-machine trace have only a few intervals. */
    FIRST_CAPACITY = 8,
    /* Rows. A smaller array is copied when it grows, so it is given little to spare; a larger one
     * has a mapping of its own, whose unused pages cost nothing. */
    LARGE_CAPACITY = 8192,
    /* Rows in a step: few enough that its pages are still in the cache when they are written. */
    STEP = 4096,
    /* Bytes, below which the call costs as much as it saves. */
    MIN_POPULATED_SIZE = 12 << 10,
};

Extent weft_extent_next(Extent extent)
{
    uint64_t capacity = extent.capacity;
    if (extent.room == capacity) {
        const bool is_middling = capacity >= FIRST_CAPACITY * 16 && capacity < LARGE_CAPACITY;
        capacity = CLAMP(capacity * (is_middling ? 2 : 4), FIRST_CAPACITY, UINT32_MAX - 1);
    }
    g_assert(capacity > extent.room);

    return (Extent){(uint32_t)MIN((uint64_t)extent.room + STEP, capacity), (uint32_t)capacity};
}

static void populate(void *rows, size_t row_size, Extent from, Extent to)
{
    const size_t size = (to.room - from.room) * row_size;
    if (from.room >= LARGE_CAPACITY && size >= MIN_POPULATED_SIZE) {
        char *start = (char *)rows + from.room * row_size;
        const size_t lead = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
        /* Before Linux 5.14 this fails, and the pages come by faults. */
        madvise(start - lead, lead + size, MADV_POPULATE_WRITE);
    }
}

void *weft_extent_apply(void *rows, size_t row_size, Extent from, Extent to)
{
    if (to.capacity != from.capacity)
        rows = g_realloc_n(rows, to.capacity, row_size);
    populate(rows, row_size, from, to);
    return rows;
}

void weft_extent_apply_to_starts(WeftStarts *starts, Extent from, Extent to)
{
    if (to.capacity != from.capacity)
        weft_starts_resize(starts, to.capacity + 1);
    populate(starts->lows, sizeof *starts->lows, from, to);
}
