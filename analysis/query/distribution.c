#include "analysis/query/distribution.h"

#include <glib.h>

/* The value that sorting would put at `rank`. Sorting millions of them would take longer than
 * loading the trace. Leaves no larger value before it, and no smaller one after. */
static int64_t select_rank(int64_t *values, size_t count, size_t rank)
{
    ptrdiff_t low = 0;
    ptrdiff_t high = (ptrdiff_t)count - 1;
    for (uint64_t seed = 1; low < high;) {
        seed = seed * UINT64_C(6364136223846793005) + 1;
        const int64_t pivot = values[low + (ptrdiff_t)((seed >> 16) % (uint64_t)(high - low + 1))];
        ptrdiff_t left = low;
        ptrdiff_t right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                const int64_t value = values[left];
                values[left++] = values[right];
                values[right--] = value;
            }
        }
        if ((ptrdiff_t)rank <= right)
            high = right;
        else if ((ptrdiff_t)rank >= left)
            low = left;
        else
            break;
    }
    return values[rank];
}

void weft_distribution_compute(int64_t *durations, size_t count, WeftDistribution *distribution)
{
    *distribution = (WeftDistribution){.count = count};
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        distribution->total += durations[i];
        distribution->worst = MAX(distribution->worst, durations[i]);
        const int bucket = 63 - __builtin_clzll((uint64_t)durations[i] | 1);
        distribution->buckets[MIN(bucket, WEFT_BUCKET_COUNT - 1)]++;
    }
    const size_t median = (count - 1) / 2;
    const size_t p99 = (count * 99 + 99) / 100 - 1;
    distribution->median = select_rank(durations, count, median);
    distribution->p99 = select_rank(durations + median, count - median, p99 - median);
}
