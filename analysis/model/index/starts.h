/* The rising times at which the intervals of a track start, in four bytes each.
 *
 * Only the low half of each time is stored. The high half changes every 4.3 seconds, so it is kept
 * once for a block of times, and for each of them only in a block in which it changes. */
#pragma once

#include <stdint.h>

#define WEFT_STARTS_BLOCK 64U

/* In place of a block's high half, with the number of its row of `spills`. */
#define WEFT_STARTS_SPILLED (UINT32_C(1) << 31)

typedef struct {
    uint32_t (*spills)[WEFT_STARTS_BLOCK];
    uint32_t spill_count;
    uint32_t *highs; /* by block */
    uint32_t *lows;
} WeftStarts;

static inline int64_t weft_starts_get(const WeftStarts *starts, uint32_t index)
{
    uint32_t high = starts->highs[index / WEFT_STARTS_BLOCK];
    if (__builtin_expect(high >= WEFT_STARTS_SPILLED, 0))
        high = starts->spills[high - WEFT_STARTS_SPILLED][index % WEFT_STARTS_BLOCK];
    return (int64_t)((uint64_t)high << 32 | starts->lows[index]);
}

/* For those who build a track, which starts out all zero. */

/* Makes room for `count` times, and keeps those that fit. */
void weft_starts_resize(WeftStarts *starts, uint32_t count);

/* Sets the time after those that are there, or an earlier one, which then is the last. */
void weft_starts_put(WeftStarts *starts, uint32_t index, int64_t time);

/* The same for `count` times with one high half, whose low halves the caller stores. */
void weft_starts_put_high(WeftStarts *starts, uint32_t first, uint32_t count, uint32_t high);

/* Changes one of the times, and keeps the others. */
void weft_starts_change(WeftStarts *starts, uint32_t index, int64_t time);

void weft_starts_init(WeftStarts *starts, const int64_t *times, uint32_t count);
void weft_starts_deinit(WeftStarts *starts);
