#include "analysis/query/zones/zones.h"

#include "analysis/model/index/row_set.h"

/* Enough to average over, for zones that get one CPU sample each. */
#define TYPICAL_COUNT 256

typedef struct {
    uint32_t name;
    uint32_t is_frame;
    uint64_t count;
    GPtrArray *whole;
} Bucket;

static void add_to_buckets(WeftRowSet *buckets, const WeftZoneRow *row, WeftRange range)
{
    const WeftSlice slice = weft_zone_row_slice(row, range);
    for (const WeftZone *zone = row->zones + slice.first; zone < row->zones + slice.end; zone++) {
        if (zone->range.from < range.from)
            continue;
        Bucket *bucket = weft_row_set_get(buckets, &(Bucket){zone->name, zone->is_frame, 0, NULL});
        if (!bucket->whole)
            bucket->whole = g_ptr_array_new();
        bucket->count++;
        if (!zone->is_cut)
            g_ptr_array_add(bucket->whole, (WeftZone *)zone);
    }
}

static int compare_lengths(gconstpointer a, gconstpointer b)
{
    const int64_t left = weft_range_length((*(const WeftZone *const *)a)->range);
    const int64_t right = weft_range_length((*(const WeftZone *const *)b)->range);
    return (left < right) - (left > right);
}

static WeftZoneGroup summarise(const Bucket *bucket)
{
    g_autoptr(GPtrArray) whole = bucket->whole;
    WeftZoneGroup group = {bucket->name, bucket->is_frame, bucket->count, .slow = g_ptr_array_new(),
                           .typical = g_ptr_array_new()};
    g_ptr_array_sort(whole, compare_lengths);
    WeftDurations lengths;
    weft_durations_init(&lengths, whole->len);
    for (guint i = 0; i < whole->len; i++)
        weft_durations_add(&lengths, weft_range_length(((const WeftZone *)whole->pdata[i])->range));
    weft_durations_finish(&lengths, &group.lengths);

    guint first = 0;
    while (first < whole->len && weft_zone_group_is_slow(&group, whole->pdata[first]))
        g_ptr_array_add(group.slow, whole->pdata[first++]);
    /* The middle half, without any that are slow. */
    first = MAX(first, whole->len / 4);
    const guint end = whole->len - whole->len / 4;
    for (guint i = first; i < end; i += (end - first) / TYPICAL_COUNT + 1)
        g_ptr_array_add(group.typical, whole->pdata[i]);
    return group;
}

static void clear_group(gpointer data)
{
    WeftZoneGroup *group = data;
    g_ptr_array_unref(group->slow);
    g_ptr_array_unref(group->typical);
}

static int compare_groups(gconstpointer a, gconstpointer b)
{
    const WeftZoneGroup *left = a;
    const WeftZoneGroup *right = b;
    if (left->is_frame != right->is_frame)
        return right->is_frame - left->is_frame;
    return (left->lengths.total < right->lengths.total) -
           (left->lengths.total > right->lengths.total);
}

GArray *weft_scope_zones(const WeftScope *scope)
{
    const WeftZones *zones = &scope->trace->zones;
    g_auto(WeftRowSet) buckets;
    weft_row_set_init(&buckets, sizeof(Bucket), offsetof(Bucket, count));
    for (guint i = 0; i < zones->rows->len; i++) {
        if (scope->has_thread[weft_zones_row(zones, i)->zones->thread])
            add_to_buckets(&buckets, weft_zones_row(zones, i), scope->range);
    }
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(WeftZoneGroup));
    g_array_set_clear_func(groups, clear_group);
    for (guint i = 0; i < buckets.rows->len; i++) {
        const WeftZoneGroup group = summarise(&g_array_index(buckets.rows, Bucket, i));
        g_array_append_val(groups, group);
    }
    g_array_sort(groups, compare_groups);
    return groups;
}

const WeftZoneGroup *weft_zone_groups_find(const GArray *groups, const WeftZone *zone)
{
    for (guint i = 0; i < groups->len; i++) {
        const WeftZoneGroup *group = &g_array_index(groups, WeftZoneGroup, i);
        if (group->name == zone->name && group->is_frame == zone->is_frame)
            return group;
    }
    return NULL;
}
