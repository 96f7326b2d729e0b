#include "analysis/export/report/lanes.h"

#include "analysis/export/report/sections/summary.h"
#include "analysis/query/profile/units.h"

#include <string.h>

static void clear_lane(void *data)
{
    WeftReportLane *lane = data;
    g_free(lane->name);
    g_array_unref(lane->threads);
}

static WeftReportLane *lane_at(GArray *lanes, guint index)
{
    return &g_array_index(lanes, WeftReportLane, index);
}

static WeftReportLane *add_lane(GArray *lanes, const char *name)
{
    const WeftReportLane lane = {.name = g_strdup(name),
                                 .threads = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_array_append_val(lanes, lane);
    return lane_at(lanes, lanes->len - 1);
}

static void add_thread(WeftReportLane *lane, const WeftScope *scope, uint32_t thread)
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

static void group_by_name(GArray *lanes, const WeftScope *scope, const GArray *threads)
{
    g_autoptr(GHashTable) by_pattern = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < threads->len; i++) {
        const uint32_t thread = g_array_index(threads, uint32_t, i);
        const char *name = scope->trace->threads[thread].name;
        g_autofree char *pattern = generalize(name);
        const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(by_pattern, pattern));
        WeftReportLane *lane = number > 0 ? lane_at(lanes, number - 1) : add_lane(lanes, name);
        if (number == 0) {
            g_hash_table_insert(by_pattern, g_steal_pointer(&pattern),
                                GUINT_TO_POINTER(lanes->len));
        } else if (strcmp(lane->name, name) != 0) {
            g_free(lane->name);
            lane->name = g_steal_pointer(&pattern);
        }
        add_thread(lane, scope, thread);
    }
}

static int compare_lanes(const void *left, const void *right)
{
    const int64_t a = ((const WeftReportLane *)left)->shares.state[WEFT_STATE_RUNNING];
    const int64_t b = ((const WeftReportLane *)right)->shares.state[WEFT_STATE_RUNNING];
    return (a < b) - (a > b);
}

static void merge_last_lanes(GArray *lanes, uint32_t limit)
{
    WeftReportLane *rest = lane_at(lanes, limit - 1);
    for (guint i = limit; i < lanes->len; i++) {
        const WeftReportLane *lane = lane_at(lanes, i);
        g_array_append_vals(rest->threads, lane->threads->data, lane->threads->len);
        weft_shares_add(&rest->shares, &lane->shares);
    }
    g_array_set_size(lanes, limit);
    g_free(rest->name);
    rest->name = g_strdup(limit == 1 ? "all" : "others");
}

GArray *weft_report_lanes_create(const WeftScope *scope, uint32_t limit)
{
    g_autoptr(GArray) threads = weft_summary_threads(scope);
    GArray *lanes = g_array_new(FALSE, FALSE, sizeof(WeftReportLane));
    g_array_set_clear_func(lanes, clear_lane);
    if (threads->len <= limit) {
        for (guint i = 0; i < threads->len; i++) {
            const uint32_t thread = g_array_index(threads, uint32_t, i);
            add_thread(add_lane(lanes, scope->trace->threads[thread].name), scope, thread);
        }
        return lanes;
    }

    group_by_name(lanes, scope, threads);
    g_array_sort(lanes, compare_lanes);
    if (lanes->len > limit)
        merge_last_lanes(lanes, limit);
    for (guint i = 0; i < lanes->len; i++) {
        WeftReportLane *lane = lane_at(lanes, i);
        if (lane->threads->len > 1) {
            g_autofree char *name = lane->name;
            lane->name =
                g_strdup_printf("%s (%s)", name, weft_format_count(lane->threads->len).text);
        }
    }
    return lanes;
}
