/* Contended locks: who waited where, and who held them meanwhile. */
#include "analysis/export/report/members.h"
#include "analysis/export/report/places.h"

#include "analysis/query/locks.h"

enum {
    OVERVIEW_LOCKS = 3,
    DETAILED_LOCKS = 5,
    DETAIL_ROWS = 3,
    /* The overview leaves out a lock with less than one part in this many of the elapsed time. */
    SMALLEST_PART = 100,
    /* Waits of no known reason may hide a lock once they are one part in this many of all time. */
    UNKNOWN_PARTS = 10,
    /* The wait for a CPU is explained once it is one part in this many of the time waited. */
    QUEUED_PARTS = 10,
};

static void add_top_stack(const WeftReport *report, WeftJson *json, const char *name,
                          const GArray *shares)
{
    uint32_t stack = WEFT_STACK_NONE;
    for (guint i = 0; i < shares->len && !weft_stack_has_frame(stack); i++)
        stack = g_array_index(shares, WeftShare, i).index;
    weft_report_add_stack(report, json, name, stack);
}

static void add_stacks_and_threads(const WeftReport *report, WeftJson *json, const WeftLockUse *use)
{
    g_autoptr(GArray) work = weft_shares_by_culprit(&report->trace->stacks, use->holder_work);
    weft_json_bool(json, "estimated", use->is_estimated);
    add_top_stack(report, json, "waiter_stack", use->waiter_stacks);
    add_top_stack(report, json, "holder_stack", use->holder_stacks);
    weft_report_add_stack_shares(report, json, "waiters", use->waiter_stacks);
    weft_report_add_stack_shares(report, json, "holders", use->holder_stacks);
    weft_report_add_stack_shares(report, json, "holder_work", work);
    weft_report_add_thread_shares(report, json, "waiter_threads", use->waiter_threads);
    weft_report_add_thread_shares(report, json, "holder_threads", use->holder_threads);
    weft_json_int(json, "unknown_holder_ns", use->unknown_holder_time);
}

static void describe_lock(WeftRow *row, const void *item)
{
    const WeftReport *report = row->context;
    const WeftLockUse *use = item;
    const WeftLock *lock = &report->trace->locks[use->lock];
    const int32_t pid = report->trace->processes[lock->process].pid;
    const uint32_t holder = weft_shares_top(use->holder_stacks, WEFT_STACK_NONE);
    g_autofree char *label = weft_lock_label(lock);
    g_autofree char *place = weft_place_stack(&report->trace->stacks, holder);
    WEFT_FIELD(row, NAME, "lock", NULL, .text = label, .order = -1);
    WEFT_FIELD(row, NAME, NULL, "name", .text = lock->name);
    WEFT_FIELD(row, NAME, NULL, "title", .text = use->title);
    if (row->json)
        weft_json_address(row->json, "address", lock->address);
    WEFT_FIELD(row, NUMBER, NULL, "pid", .number = pid, .is_unknown = pid <= 0);
    WEFT_FIELD(row, NAME, "kind", "kind", .text = weft_reason_name(lock->kind), .is_optional = true,
               .order = 1);
    WEFT_FIELD(row, COUNT, "waits", "waits", .count = use->waits.count);
    WEFT_FIELD(row, DURATION, "waited", "wait_ns", .number = use->waits.total, .order = -1);
    WEFT_FIELD(row, NAME, "held by", NULL,
               .text = weft_stack_has_frame(holder) ? place : "unknown");
    WEFT_FIELD(row, DURATION, NULL, "median_ns", .number = use->waits.median);
    WEFT_FIELD(row, DURATION, "worst", "worst_ns", .number = use->waits.worst, .is_optional = true);
    WEFT_FIELD(row, DURATION, NULL, "contended_ns", .number = use->contended_time);
    WEFT_FIELD(row, COUNT, NULL, "most_waiters", .count = use->most_waiters);
    if (row->json)
        add_stacks_and_threads(report, row->json, use);
}

static int64_t sum_shares(const GArray *shares)
{
    int64_t sum = 0;
    for (guint i = 0; i < shares->len; i++)
        sum += g_array_index(shares, WeftShare, i).time;
    return sum;
}

static void put_stacks(const WeftReport *report, WeftTerminal *terminal, const char *title,
                       const GArray *shares, int64_t whole, bool is_estimated)
{
    if (shares->len > 0)
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ", "%s%s:", title,
                                is_estimated ? " (estimated from a sample of the waits)" : "");
    for (guint i = 0; i < MIN(shares->len, DETAIL_ROWS); i++) {
        const WeftShare *share = &g_array_index(shares, WeftShare, i);
        g_autofree char *lead =
            g_strdup_printf("  %6s  ", weft_format_whole_percent(share->time, whole).text);
        g_autofree char *place = weft_place_stack(&report->trace->stacks, share->index);
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, lead, "%s", place);
        if (i == 0)
            weft_place_put_stack(terminal, "          ", &report->trace->stacks, share->index);
    }
}

static void put_holder_threads(const WeftReport *report, WeftTerminal *terminal,
                               const WeftLockUse *use)
{
    const WeftShares *states = &use->holder_states;
    const int64_t held = weft_shares_total(states);
    if (use->holder_threads->len == 0)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < MIN(use->holder_threads->len, DETAIL_ROWS); i++) {
        const WeftShare *share = &g_array_index(use->holder_threads, WeftShare, i);
        g_autofree char *thread = weft_place_thread(report->trace, share->index);
        g_string_append_printf(text, "%s%s (%s)", i ? ", " : "", thread,
                               weft_format_whole_percent(share->time, use->blocked_time).text);
    }
    if (use->holder_threads->len > DETAIL_ROWS)
        g_string_append_printf(text, " and %u more", use->holder_threads->len - DETAIL_ROWS);
    if (use->unknown_holder_time > use->blocked_time / SMALLEST_PART)
        g_string_append_printf(
            text, "; the holder is unknown for %s of the blocked time",
            weft_format_whole_percent(use->unknown_holder_time, use->blocked_time).text);
    if (held > 0)
        g_string_append_printf(
            text,
            ". While others waited, the holder was %s running, %s waiting for a CPU, %s blocked",
            weft_format_whole_percent(states->state[WEFT_STATE_RUNNING], held).text,
            weft_format_whole_percent(weft_shares_runnable(states), held).text,
            weft_format_whole_percent(weft_shares_blocked(states), held).text);
    weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ", "Held by %s.", text->str);
}

/* The table of threads counts only the first part as blocked, so the total needs explaining. */
static void put_split(WeftTerminal *terminal, const WeftLockUse *uses, uint32_t count)
{
    int64_t waited = 0, blocked = 0;
    for (uint32_t i = 0; i < count; i++) {
        waited += uses[i].waits.total;
        blocked += uses[i].blocked_time;
    }
    if (waited - blocked > waited / QUEUED_PARTS)
        weft_terminal_paragraph(
            terminal, WEFT_STYLE_PLAIN, "  ",
            "Of the %s waited%s, threads were blocked for %s. For the other %s they had been "
            "woken, and waited for a CPU.",
            weft_format_duration(waited).text, count > 1 ? " for these locks" : "",
            weft_format_duration(blocked).text, weft_format_duration(waited - blocked).text);
}

static void put_details(const WeftReport *report, WeftTerminal *terminal, const WeftLockUse *use)
{
    weft_terminal_heading(terminal, "%s", use->title);
    weft_terminal_paragraph(
        terminal, WEFT_STYLE_PLAIN, "  ",
        "%s wait%s by %u thread%s, up to %u at once, took %s: median %s, worst %s (at %s).",
        weft_format_count(use->waits.count).text, weft_plural(use->waits.count),
        use->waiter_threads->len, weft_plural(use->waiter_threads->len), use->most_waiters,
        weft_format_duration(use->waits.total).text, weft_format_duration(use->waits.median).text,
        weft_format_duration(use->waits.worst).text,
        weft_report_format_instant(report, use->worst.from).text);
    put_split(terminal, use, 1);
    put_holder_threads(report, terminal, use);
    put_stacks(report, terminal, "Holders released it in", use->holder_stacks, use->waits.total,
               use->is_estimated);
    g_autoptr(GArray) work = weft_shares_by_culprit(&report->trace->stacks, use->holder_work);
    put_stacks(report, terminal, "While others waited, holders ran", work, sum_shares(work), false);
    put_stacks(report, terminal, "Threads waited in", use->waiter_stacks, use->waits.total,
               use->is_estimated);
}

/* A recording made without root has no wakeups, and the futexes of its long waits only. */
static bool may_miss_locks(const WeftReport *report)
{
    const uint32_t needed = WEFT_HAS_FUTEXES | WEFT_HAS_WAKEUPS;
    return (report->trace->contents & needed) != needed &&
           report->shares.reason[WEFT_REASON_UNKNOWN] >
               weft_shares_total(&report->shares) / UNKNOWN_PARTS;
}

static void put_gap_in_evidence(const WeftReport *report, WeftTerminal *terminal)
{
    weft_terminal_paragraph(
        terminal, WEFT_STYLE_YELLOW, "  ",
        "The trace does not show the reason for %s of blocked time, which may have gone to "
        "locks. `sudo weft record` sees every wait's lock.",
        weft_format_duration(report->shares.reason[WEFT_REASON_UNKNOWN]).text);
}

static void put_none(const WeftReport *report, WeftTerminal *terminal)
{
    if (!(report->trace->contents & (WEFT_HAS_FUTEXES | WEFT_HAS_WAIT_STACKS))) {
        if (!report->is_overview)
            weft_terminal_heading(
                terminal, "Locks: unknown, since this trace has no futex calls or wait stacks");
    } else if (may_miss_locks(report)) {
        weft_terminal_heading(terminal, "Locks: unknown");
        put_gap_in_evidence(report, terminal);
    } else if (!report->is_overview) {
        weft_terminal_heading(terminal, "Locks: no thread was seen to wait for one");
    }
}

static GArray *take_locks(const WeftReport *report)
{
    return *report->locks ? g_steal_pointer(report->locks)
                          : weft_scope_locks(report->scope, WEFT_LOCKS_HELD);
}

void weft_locks_text(const WeftReport *report, WeftTerminal *terminal)
{
    g_autoptr(GArray) uses = take_locks(report);
    const int64_t least =
        report->is_overview ? weft_range_length(report->scope->range) / SMALLEST_PART : 0;
    uint32_t shown = weft_report_rows(report, uses->len, OVERVIEW_LOCKS);
    while (shown > 0 && g_array_index(uses, WeftLockUse, shown - 1).waits.total < least)
        shown--;
    if (shown == 0) {
        put_none(report, terminal);
        return;
    }
    weft_terminal_heading(terminal, "Locks that threads waited for%s",
                          may_miss_locks(report) ? " (incomplete)" : "");
    weft_rows_write(terminal, describe_lock, report, uses, shown);
    weft_report_put_rest(report, terminal, shown, uses->len);
    if (report->is_overview)
        put_split(terminal, (const WeftLockUse *)uses->data, shown);
    if (may_miss_locks(report))
        put_gap_in_evidence(report, terminal);
    const uint32_t detailed = report->options->limit ? shown : MIN(shown, DETAILED_LOCKS);
    for (uint32_t i = 0; !report->is_overview && i < detailed; i++)
        put_details(report, terminal, &g_array_index(uses, WeftLockUse, i));
}

void weft_locks_json(const WeftReport *report, WeftJson *json)
{
    g_autoptr(GArray) uses = take_locks(report);
    weft_rows_add(json, "locks", describe_lock, report, uses);
}
