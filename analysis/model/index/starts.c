#include "analysis/model/index/starts.h"

#include <glib.h>

static uint32_t high_half(int64_t time)
{
    return (uint32_t)((uint64_t)time >> 32);
}

void weft_starts_resize(WeftStarts *starts, uint32_t count)
{
    starts->lows = g_renew(uint32_t, starts->lows, count);
    starts->highs = g_renew(uint32_t, starts->highs, count / WEFT_STARTS_BLOCK + 1);
}

/* Sets the high half of the times from `index` up to `end` of their block. */
static void set_highs(WeftStarts *starts, uint32_t index, uint32_t end, uint32_t high)
{
    uint32_t *block = &starts->highs[index / WEFT_STARTS_BLOCK];
    if (*block < WEFT_STARTS_SPILLED) {
        if (*block == high)
            return;
        const uint32_t row = starts->spill_count++;
        if ((row & (row - 1)) == 0)
            starts->spills = g_realloc_n(starts->spills, MAX(2 * row, 1), sizeof *starts->spills);
        for (uint32_t i = 0; i < WEFT_STARTS_BLOCK; i++)
            starts->spills[row][i] = *block;
        *block = WEFT_STARTS_SPILLED + row;
    }
    for (uint32_t i = index % WEFT_STARTS_BLOCK; i < end; i++)
        starts->spills[*block - WEFT_STARTS_SPILLED][i] = high;
}

void weft_starts_put_high(WeftStarts *starts, uint32_t first, uint32_t count, uint32_t high)
{
    for (uint64_t index = first; index < (uint64_t)first + count;
         index += WEFT_STARTS_BLOCK - index % WEFT_STARTS_BLOCK) {
        if (index % WEFT_STARTS_BLOCK == 0)
            starts->highs[index / WEFT_STARTS_BLOCK] = high % WEFT_STARTS_SPILLED;
        set_highs(starts, (uint32_t)index, WEFT_STARTS_BLOCK, high);
    }
}

void weft_starts_put(WeftStarts *starts, uint32_t index, int64_t time)
{
    starts->lows[index] = (uint32_t)time;
    weft_starts_put_high(starts, index, 1, high_half(time));
}

void weft_starts_change(WeftStarts *starts, uint32_t index, int64_t time)
{
    starts->lows[index] = (uint32_t)time;
    set_highs(starts, index, index % WEFT_STARTS_BLOCK + 1, high_half(time));
}

void weft_starts_init(WeftStarts *starts, const int64_t *times, uint32_t count)
{
    *starts = (WeftStarts){0};
    weft_starts_resize(starts, count);
    for (uint32_t i = 0; i < count; i++)
        weft_starts_put(starts, i, times[i]);
}

void weft_starts_deinit(WeftStarts *starts)
{
    g_free(starts->spills);
    g_free(starts->highs);
    g_free(starts->lows);
}
