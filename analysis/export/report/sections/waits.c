/* Blocked time, by reason and by the place in the code that waited. */
#include "analysis/export/report/members.h"
#include "analysis/export/report/places.h"
#include "analysis/export/report/sections/summary.h"

#include "analysis/model/index/row_set.h"

#include <string.h>

/* Enough to get from a program's own wrappers for waiting to the code that says what for. */
#define MAX_CALLERS 4
/* A place that waits on thousands of files must not crowd out the others, or vanish among them. */
#define MAX_OBJECT_ROWS 4

typedef struct {
    uint32_t reason;
    uint32_t lock;
    uint32_t frame; /* the one to blame */
    uint32_t via;
    uint32_t callers[MAX_CALLERS]; /* functions, innermost first; 0 past the last */
    const char *object;            /* the last part of the key, and not part of its place */
    uint32_t stack;                /* of the longest wait */
    uint32_t objects;              /* how many it stands for, if it has no name for them */
    uint32_t telling_callers;      /* how many it takes to tell it from the other sites */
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

static void list_callers(const WeftStacks *stacks, uint32_t place, uint32_t *callers)
{
    uint32_t callee = weft_stack_frame(stacks, place)->function;
    for (uint32_t count = 0;
         count < MAX_CALLERS && (place = weft_stack_blamed_caller(stacks, place));) {
        const uint32_t function = weft_stack_frame(stacks, place)->function;
        if (function != callee)
            callers[count++] = callee = function;
    }
}

static int compare_places(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(Site, object));
}

/* In the order of their places, the site that has most in common with another stands next to it. */
static void count_telling_callers(GArray *sites)
{
    g_array_sort(sites, compare_places);
    for (guint i = 1; i < sites->len; i++) {
        Site *site = &g_array_index(sites, Site, i);
        Site *previous = site - 1;
        if (compare_places(site, previous) == 0 ||
            memcmp(site, previous, offsetof(Site, callers)) != 0)
            continue;
        uint32_t common = 0;
        while (common + 1 < MAX_CALLERS && site->callers[common] == previous->callers[common])
            common++;
        site->telling_callers = common + 1;
        previous->telling_callers = MAX(previous->telling_callers, common + 1);
    }
    Site *rows = (Site *)sites->data;
    for (guint first = 0, end = 0; first < sites->len; first = end) {
        while (end < sites->len && compare_places(&rows[first], &rows[end]) == 0)
            end++;
        const uint32_t most = MAX(rows[first].telling_callers, rows[end - 1].telling_callers);
        for (guint i = first; i < end; i++)
            rows[i].telling_callers = most;
    }
}

/* "ProcSleep < LockAcquire"; or NULL where the place alone tells the site from the others. */
static char *describe_callers(const WeftStacks *stacks, const Site *site)
{
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < site->telling_callers && site->callers[i]; i++)
        g_string_append_printf(text, "%s%s", i ? " < " : "",
                               stacks->functions[site->callers[i]].name);
    return g_string_free(text, text->len == 0);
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
    Site key = {.object = weft_wait_object(thread, wait),
                .reason = thread->track.reason[wait->interval],
                .lock = is_named ? wait->lock : WEFT_NONE,
                .frame = trace->stacks.stacks[place].frame,
                .via = weft_stack_via_function(&trace->stacks, wait->stack),
                .stack = wait->stack};
    list_callers(&trace->stacks, place, key.callers);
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
    count_telling_callers(rows);
    g_array_sort(rows, compare_sites);
    return rows;
}

/* The same sites, with the lesser objects of each place in one row. */
static GArray *fold_objects(const GArray *sites)
{
    g_auto(WeftRowSet) places;
    weft_row_set_init(&places, sizeof(Site), offsetof(Site, object));
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Site));
    for (guint i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        Site *rest = weft_row_set_get(&places, site);
        const uint32_t rank = ++rest->objects;
        if (rank < MAX_OBJECT_ROWS) {
            g_array_append_vals(rows, site, 1);
        } else if (rank == MAX_OBJECT_ROWS) {
            *rest = *site;
            rest->objects = rank;
        } else {
            rest->object = NULL;
            rest->count += site->count;
            rest->time += site->time;
            rest->estimated += site->estimated;
            rest->longest = MAX(rest->longest, site->longest);
        }
    }
    for (guint i = 0; i < places.rows->len; i++) {
        Site rest = g_array_index(places.rows, Site, i);
        if (rest.objects < MAX_OBJECT_ROWS)
            continue;
        rest.objects -= MAX_OBJECT_ROWS - 1;
        g_array_append_val(rows, rest);
    }
    g_array_sort(rows, compare_sites);
    return rows;
}

static void describe_reason(WeftRow *row, const void *item)
{
    const WeftReport *report = row->context;
    const Site *sum = item;
    WEFT_FIELD(row, FIGURE, "share", NULL,
               .text = weft_format_percent(sum->time, weft_shares_blocked(&report->shares)).text);
    WEFT_FIELD(row, DURATION, "time", NULL, .number = sum->time);
    WEFT_FIELD(row, COUNT, "waits", NULL, .count = sum->count);
    WEFT_FIELD(row, NAME, "reason", NULL, .text = weft_reason_label(sum->reason));
}

static void write_reasons(const WeftReport *report, WeftTerminal *terminal, const GArray *sites)
{
    g_autoptr(GArray) sums =
        g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Site)), WEFT_REASON_COUNT);
    guint count = 0;
    for (guint i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        Site *sum = &g_array_index(sums, Site, site->reason);
        count += sum->count == 0;
        sum->reason = site->reason;
        sum->count += site->count;
        sum->time += site->time;
    }
    g_array_sort(sums, compare_sites);
    weft_rows_write(terminal, describe_reason, report, sums, count);
}

static void describe_site(WeftRow *row, const void *item)
{
    const WeftReport *report = row->context;
    const WeftTrace *trace = report->trace;
    const Site *site = item;
    g_autofree char *object =
        site->objects > 1
            ? g_strdup_printf("%s, %s others", weft_reason_label(site->reason),
                              weft_format_count(site->objects).text)
            : weft_summary_describe_wait(trace, site->reason, site->lock, site->object);
    g_autofree char *callers = describe_callers(&trace->stacks, site);
    g_autofree char *frame = weft_place_stack(&trace->stacks, site->stack);
    g_autofree char *place = g_strconcat(frame, callers ? ", from " : NULL, callers, NULL);
    g_autofree char *time = g_strconcat(weft_report_estimate_mark(site->estimated, site->time),
                                        weft_format_duration(site->time).text, NULL);
    WEFT_FIELD(row, NAME, NULL, "reason", .text = weft_reason_name(site->reason));
    WEFT_FIELD(row, NAME, NULL, "object",
               .text = site->lock == WEFT_NONE ? site->object : trace->locks[site->lock].name);
    WEFT_FIELD(row, NAME, NULL, "descriptor", .text = site->object);
    WEFT_FIELD(row, COUNT, "waits", "count", .count = site->count);
    WEFT_FIELD(row, DURATION, "time", "time_ns", .number = site->time, .text = time, .order = -1);
    WEFT_FIELD(row, DURATION, NULL, "estimated_ns", .number = site->estimated);
    WEFT_FIELD(row, DURATION, "longest", "longest_ns", .number = site->longest,
               .is_optional = true);
    WEFT_FIELD(row, NAME, "waiting for", NULL, .text = object);
    WEFT_FIELD(row, NAME, "in", NULL, .text = place);
    WEFT_FIELD(row, NAME, NULL, "callers", .text = callers);
    if (row->json)
        weft_report_add_place(report, row->json, site->stack);
}

void weft_waits_text(const WeftReport *report, WeftTerminal *terminal)
{
    if (!weft_report_require(report, terminal, WEFT_HAS_SWITCHES, "Waits"))
        return;
    g_autoptr(GArray) sites = find_sites(report->scope);
    weft_terminal_heading(terminal, "Blocked time by reason (%s in all)",
                          weft_format_duration(weft_shares_blocked(&report->shares)).text);
    write_reasons(report, terminal, sites);
    if (sites->len == 0)
        return;

    weft_terminal_heading(terminal, "Blocked time by place");
    g_autoptr(GArray) rows = fold_objects(sites);
    weft_report_put_rows(report, terminal, describe_site, rows, 0);
}

void weft_waits_json(const WeftReport *report, WeftJson *json)
{
    g_autoptr(GArray) sites = find_sites(report->scope);
    weft_rows_add(json, "waits", describe_site, report, sites);
}
