#include "analysis/export/report/lanes.h"

#include "analysis/export/report/sections/summary.h"
#include "analysis/query/profile/units.h"

#include <string.h>

static void destroy_lane(void *data)
{
    WeftLane *lane = data;
    g_free(lane->name);
    g_array_unref(lane->threads);
    g_free(lane);
}

static WeftLane *add_lane(GPtrArray *lanes, const char *name)
{
    WeftLane *lane = g_new(WeftLane, 1);
    *lane =
        (WeftLane){.name = g_strdup(name), .threads = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_ptr_array_add(lanes, lane);
    return lane;
}

static void add_thread(WeftLane *lane, const WeftScope *scope, uint32_t thread)
{
    WeftShares shares;
    weft_track_shares(&scope->trace->threads[thread].track, scope->range, &shares);
    weft_shares_add(&lane->shares, &shares);
    g_array_append_val(lane->threads, thread);
}

/* The name with `*` for each number in it. */
static char *generalize(const char *name)
{
    GString *pattern = g_string_new(NULL);
    for (const char *next = name; *next; next++) {
        if (!g_ascii_isdigit(*next))
            g_string_append_c(pattern, *next);
        else if (!g_ascii_isdigit(next[1]))
            g_string_append_c(pattern, '*');
    }
    return g_string_free(pattern, FALSE);
}

static void group_by_name(GPtrArray *lanes, const WeftScope *scope, const GArray *threads)
{
    g_autoptr(GHashTable) by_pattern = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < threads->len; i++) {
        const uint32_t thread = g_array_index(threads, uint32_t, i);
        const char *name = scope->trace->threads[thread].name;
        g_autofree char *pattern = generalize(name);
        WeftLane *lane = g_hash_table_lookup(by_pattern, pattern);
        if (!lane) {
            lane = add_lane(lanes, name);
            g_hash_table_insert(by_pattern, g_steal_pointer(&pattern), lane);
        } else if (strcmp(lane->name, name) != 0) {
            g_free(lane->name);
            lane->name = g_steal_pointer(&pattern);
        }
        add_thread(lane, scope, thread);
    }
}

static int compare_lanes(const void *left, const void *right)
{
    const int64_t a = (*(WeftLane *const *)left)->shares.state[WEFT_STATE_RUNNING];
    const int64_t b = (*(WeftLane *const *)right)->shares.state[WEFT_STATE_RUNNING];
    return (a < b) - (a > b);
}

static void merge_last_lanes(GPtrArray *lanes, uint32_t limit)
{
    WeftLane *rest = lanes->pdata[limit - 1];
    for (guint i = limit; i < lanes->len; i++) {
        const WeftLane *lane = lanes->pdata[i];
        g_array_append_vals(rest->threads, lane->threads->data, lane->threads->len);
        weft_shares_add(&rest->shares, &lane->shares);
    }
    g_ptr_array_set_size(lanes, (gint)limit);
    g_free(rest->name);
    rest->name = g_strdup(limit == 1 ? "all" : "others");
}

GPtrArray *weft_lanes_create(const WeftScope *scope, uint32_t limit)
{
    g_autoptr(GArray) threads = weft_summary_threads(scope);
    GPtrArray *lanes = g_ptr_array_new_with_free_func(destroy_lane);
    if (threads->len <= limit) {
        for (guint i = 0; i < threads->len; i++) {
            const uint32_t thread = g_array_index(threads, uint32_t, i);
            add_thread(add_lane(lanes, scope->trace->threads[thread].name), scope, thread);
        }
        return lanes;
    }

    group_by_name(lanes, scope, threads);
    g_ptr_array_sort(lanes, compare_lanes);
    if (lanes->len > limit)
        merge_last_lanes(lanes, limit);
    for (guint i = 0; i < lanes->len; i++) {
        WeftLane *lane = lanes->pdata[i];
        if (lane->threads->len > 1) {
            g_autofree char *name = lane->name;
            lane->name =
                g_strdup_printf("%s (%s)", name, weft_format_count(lane->threads->len).text);
        }
    }
    return lanes;
}
