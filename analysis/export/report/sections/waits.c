/* Blocked time, by reason and by the place in the code that waited. */
#include "analysis/export/report/members.h"
#include "analysis/export/report/places.h"
#include "analysis/export/report/sections/summary.h"

#include "analysis/model/row_set.h"

#include <stdlib.h>

typedef struct {
    uint32_t reason;
    uint32_t lock;
    uint32_t frame; /* the one to blame */
    uint32_t stack; /* of the longest wait; not part of the key */
    uint64_t count;
    int64_t time;
    int64_t estimated;
    int64_t longest;
} Site;

static int compare_sites(const void *left, const void *right)
{
    const Site *a = left, *b = right;
    return (a->time < b->time) - (a->time > b->time);
}

static void add_wait(const WeftScope *scope, const WeftThread *thread, const WeftWait *wait,
                     WeftRowSet *sites)
{
    const WeftTrace *trace = scope->trace;
    const WeftRange span = weft_track_interval(&thread->track, wait->interval);
    const int64_t time = weft_range_length(weft_range_intersect(span, scope->range));
    if (time == 0)
        return;
    const uint32_t place = weft_place_blame(&trace->stacks, wait->stack);
    const bool is_named = wait->lock != WEFT_NONE && trace->locks[wait->lock].name;
    const Site key = {.reason = thread->track.reason[wait->interval],
                      .lock = is_named ? wait->lock : WEFT_NONE,
                      .frame = trace->stacks.stacks[place].frame,
                      .stack = wait->stack};
    Site *site = weft_row_set_get(sites, &key);
    site->count++;
    site->time += time;
    site->estimated += wait->flags & WEFT_WAIT_ESTIMATED ? time : 0;
    if (time > site->longest) {
        site->longest = time;
        site->stack = wait->stack;
    }
}

static GArray *find_sites(const WeftScope *scope)
{
    WeftRowSet sites;
    weft_row_set_init(&sites, sizeof(Site), offsetof(Site, stack));
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[i]];
        const WeftSlice waits = weft_thread_waits(thread, scope->range);
        for (uint32_t wait = waits.first; wait < waits.end; wait++)
            add_wait(scope, thread, &thread->waits[wait], &sites);
    }
    GArray *rows = weft_row_set_steal(&sites);
    g_array_sort(rows, compare_sites);
    return rows;
}

static void write_reasons(const WeftReport *report, WeftTerminal *terminal, const GArray *sites)
{
    static const WeftColumn columns[] = {{"share", WEFT_COLUMN_FIGURE, false},
                                         {"time", WEFT_COLUMN_FIGURE, false},
                                         {"waits", WEFT_COLUMN_FIGURE, false},
                                         {"reason", WEFT_COLUMN_NAME, false}};
    Site reasons[WEFT_REASON_COUNT] = {0};
    for (guint i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        reasons[site->reason].reason = site->reason;
        reasons[site->reason].count += site->count;
        reasons[site->reason].time += site->time;
    }
    qsort(reasons, WEFT_REASON_COUNT, sizeof(Site), compare_sites);
    g_autoptr(WeftTable) table = weft_table_create(columns, G_N_ELEMENTS(columns));
    for (const Site *row = reasons; row < reasons + WEFT_REASON_COUNT && row->time > 0; row++) {
        weft_table_add(table,
                       weft_format_percent(row->time, weft_shares_blocked(&report->shares)).text);
        weft_table_add(table, weft_format_duration(row->time).text);
        weft_table_add(table, weft_format_count(row->count).text);
        weft_table_add(table, weft_reason_label(row->reason));
    }
    weft_table_write(table, terminal);
}

void weft_waits_text(const WeftReport *report, WeftTerminal *terminal)
{
    static const WeftColumn columns[] = {
        {"time", WEFT_COLUMN_FIGURE, false},   {"waits", WEFT_COLUMN_FIGURE, false},
        {"longest", WEFT_COLUMN_FIGURE, true}, {"waiting for", WEFT_COLUMN_NAME, false},
        {"in", WEFT_COLUMN_NAME, false},
    };
    if (!weft_report_require(report, terminal, WEFT_HAS_SWITCHES, "Waits"))
        return;
    g_autoptr(GArray) sites = find_sites(report->scope);
    weft_terminal_heading(terminal, "Blocked time by reason (%s in all)",
                          weft_format_duration(weft_shares_blocked(&report->shares)).text);
    write_reasons(report, terminal, sites);
    if (sites->len == 0)
        return;

    weft_terminal_heading(terminal, "Blocked time by place");
    const uint32_t shown = weft_report_rows(report, sites->len, 0);
    g_autoptr(WeftTable) table = weft_table_create(columns, G_N_ELEMENTS(columns));
    for (uint32_t i = 0; i < shown; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        g_autofree char *object =
            weft_summary_describe_wait(report->trace, site->reason, site->lock);
        g_autofree char *place = weft_place_stack(&report->trace->stacks, site->stack);
        weft_table_addf(table, "%s%s", weft_report_estimate_mark(site->estimated, site->time),
                        weft_format_duration(site->time).text);
        weft_table_add(table, weft_format_count(site->count).text);
        weft_table_add(table, weft_format_duration(site->longest).text);
        weft_table_add(table, object);
        weft_table_add(table, place);
    }
    weft_table_write(table, terminal);
    weft_report_put_rest(report, terminal, shown, sites->len);
}

void weft_waits_json(const WeftReport *report, JsonBuilder *json)
{
    g_autoptr(GArray) sites = find_sites(report->scope);
    weft_json_array(json, "waits");
    for (guint i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        weft_json_object(json, NULL);
        weft_json_string(json, "reason", weft_reason_name(site->reason));
        weft_json_string(json, "object",
                         site->lock == WEFT_NONE ? NULL : report->trace->locks[site->lock].name);
        weft_json_count(json, "count", site->count);
        weft_json_int(json, "time_ns", site->time);
        weft_json_int(json, "estimated_ns", site->estimated);
        weft_json_int(json, "longest_ns", site->longest);
        weft_report_add_place(report, json, site->stack);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}
