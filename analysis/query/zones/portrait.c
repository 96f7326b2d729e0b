#include "analysis/query/zones/portrait.h"

/* The innermost zone of a thread that holds `range`, and is either just as long or longer. */
static const WeftZone *find_holder(const WeftZones *zones, uint32_t thread, WeftRange range,
                                   bool is_exact)
{
    const WeftSlice rows = weft_zones_thread_rows(zones, thread);
    for (uint32_t i = rows.end; i-- > rows.first;) {
        const WeftZoneRow *row = weft_zones_row(zones, i);
        const WeftSlice slice = weft_zone_row_slice(row, (WeftRange){range.from, range.from + 1});
        for (const WeftZone *zone = row->zones + slice.first; zone < row->zones + slice.end;
             zone++) {
            if (zone->range.from <= range.from && zone->range.to >= range.to &&
                (weft_range_length(zone->range) == weft_range_length(range)) == is_exact)
                return zone;
        }
    }
    return NULL;
}

const WeftZone *weft_zone_find(const WeftTrace *trace, uint32_t thread, WeftRange range)
{
    return find_holder(&trace->zones, thread, range, true);
}

const WeftZone *weft_scope_find_zone(const WeftScope *scope)
{
    const WeftZone *zone = NULL;
    for (uint32_t i = 0; !zone && i < scope->thread_count; i++)
        zone = weft_zone_find(scope->trace, scope->threads[i], scope->range);
    return zone;
}

const WeftZone *weft_zone_around(const WeftTrace *trace, uint32_t thread, WeftRange range)
{
    return find_holder(&trace->zones, thread, range, false);
}

void weft_zone_portray(const WeftTrace *trace, const WeftZone *zone, WeftZonePortrait *portrait)
{
    const WeftProcess *process = &trace->processes[trace->threads[zone->thread].process];
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    weft_scope_set_threads(scope, process->threads, process->thread_count);
    g_autoptr(GArray) groups = weft_scope_zones(scope);
    const WeftZoneGroup *group = weft_zone_groups_find(groups, zone);
    *portrait = (WeftZonePortrait){
        .zone = zone,
        .parent = weft_zone_around(trace, zone->thread, zone->range),
    };
    if (!group)
        return;
    portrait->count = group->count;
    portrait->lengths = group->lengths;
    portrait->slowest = group->slow->len > 0 ? group->slow->pdata[0] : NULL;
    portrait->is_slow = !zone->is_cut && weft_zone_group_is_slow(group, zone);
    if (portrait->is_slow) {
        g_autoptr(WeftZoneAccount) typical = weft_zone_account_create(trace, group->typical);
        weft_zone_explain(zone, typical, &portrait->explanation);
    }
}
