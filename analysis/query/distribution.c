#include "analysis/query/distribution.h"

/* Nanoseconds. The counts then fit a processor's cache, and a thread has at most 30,000 longer
 * durations in a second. */
#define SHORT_LIMIT 32768

void weft_durations_init(WeftDurations *durations, size_t expected)
{
    const uint64_t limit = expected > SHORT_LIMIT ? SHORT_LIMIT : 0;
    *durations = (WeftDurations){.counts = g_new0(uint64_t, limit), .short_limit = limit};
}

void weft_durations_keep(WeftDurations *durations, int64_t duration)
{
    if (durations->other_count == durations->capacity) {
        durations->capacity = MAX(2 * durations->capacity, 64);
        durations->others = g_renew(int64_t, durations->others, durations->capacity);
    }
    durations->others[durations->other_count++] = duration;
}

static void deinit(WeftDurations *durations)
{
    g_free(durations->counts);
    g_free(durations->others);
}

void weft_durations_absorb(WeftDurations *durations, WeftDurations *part)
{
    g_assert(part->short_limit == durations->short_limit);
    for (uint64_t value = 0; value < part->short_limit; value++)
        durations->counts[value] += part->counts[value];
    for (size_t i = 0; i < part->other_count; i++)
        weft_durations_keep(durations, part->others[i]);
    deinit(part);
}

/* The value that sorting would put at `rank`, in linear time. Reorders the values. */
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

static int64_t find_rank(WeftDurations *durations, uint64_t rank)
{
    for (uint64_t value = 0; value < durations->short_limit; value++) {
        if (rank < durations->counts[value])
            return (int64_t)value;
        rank -= durations->counts[value];
    }
    return select_rank(durations->others, durations->other_count, rank);
}

static void tally(WeftDistribution *distribution, int64_t duration, uint64_t count)
{
    const int bucket = 63 - __builtin_clzll((uint64_t)duration | 1);
    distribution->count += count;
    distribution->total += duration * (int64_t)count;
    distribution->worst = MAX(distribution->worst, duration);
    distribution->buckets[MIN(bucket, WEFT_BUCKET_COUNT - 1)] += count;
}

void weft_durations_finish(WeftDurations *durations, WeftDistribution *distribution)
{
    *distribution = (WeftDistribution){0};
    for (uint64_t value = 0; value < durations->short_limit; value++) {
        if (durations->counts[value] > 0)
            tally(distribution, (int64_t)value, durations->counts[value]);
    }
    for (size_t i = 0; i < durations->other_count; i++)
        tally(distribution, durations->others[i], 1);
    if (distribution->count > 0) {
        distribution->median = find_rank(durations, (distribution->count - 1) / 2);
        distribution->p99 = find_rank(durations, (distribution->count * 99 + 99) / 100 - 1);
    }
    deinit(durations);
}
