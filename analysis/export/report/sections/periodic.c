/* Threads that a timer wakes at a steady pace: how late they ran, and why at the worst. */
#include "analysis/export/report/members.h"
#include "analysis/export/report/places.h"

#include "analysis/model/index/search.h"
#include "analysis/query/latency/pace.h"
#include "analysis/query/latency/stalls.h"
#include "analysis/query/locks.h"

#define OVERVIEW_THREADS 2

typedef struct {
    WeftPace pace;
    WeftDistribution wake_delays;
    WeftCycle latest;  /* the cycle with the longest wake delay */
    WeftCycle slowest; /* and the one with the longest delay in all */
    uint64_t overruns;
    bool has_deadline; /* it keeps a rate, or has a real-time priority */
} Periodic;

/* Those that lost the largest part of a period come first. */
static int compare_threads(gconstpointer a, gconstpointer b)
{
    const Periodic *left = a, *right = b;
    return left->has_deadline != right->has_deadline
               ? right->has_deadline - left->has_deadline
               : WEFT_COMPARE((double)right->slowest.delay * (double)left->pace.period,
                              (double)left->slowest.delay * (double)right->pace.period);
}

static GArray *find_threads(const WeftScope *scope)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(Periodic));
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        Periodic row = {0};
        if (!weft_pace_find_periodic(scope, scope->threads[i], &row.pace))
            continue;
        const bool keeps_rate = row.pace.kind == WEFT_PACE_FIXED_RATE;
        row.has_deadline = keeps_rate || weft_pace_is_real_time(&row.pace);
        WeftDurations delays;
        weft_durations_init(&delays, scope->trace->threads[row.pace.thread].wait_count);
        for (WeftCycle cycle = {0}; weft_pace_next_cycle(&row.pace, &cycle);) {
            weft_durations_add(&delays, cycle.wake_delay);
            row.latest = cycle.wake_delay >= row.latest.wake_delay ? cycle : row.latest;
            row.slowest = cycle.delay >= row.slowest.delay ? cycle : row.slowest;
            row.overruns += keeps_rate && weft_range_length(cycle.range) > row.pace.period;
        }
        weft_durations_finish(&delays, &row.wake_delays);
        g_array_append_val(threads, row);
    }
    g_array_sort(threads, compare_threads);
    return threads;
}

static WeftRange waking_of(const WeftCycle *cycle)
{
    return (WeftRange){cycle->range.from, cycle->range.from + cycle->wake_delay};
}

static void append_delay(GString *text, const WeftReport *report, WeftStalls *stalls,
                         uint32_t thread, WeftRange range)
{
    g_autoptr(GArray) parts = weft_stalls_split(stalls, thread, range);
    g_autofree char *words = weft_stalls_describe(report->trace, parts);
    g_string_append_printf(text, " at %s%s%s.", weft_report_format_instant(report, range.from).text,
                           *words ? ": " : "", words);
}

static void put_thread(const WeftReport *report, WeftTerminal *terminal, WeftStalls *stalls,
                       const Periodic *row)
{
    const WeftDistribution *delays = &row->wake_delays;
    const uint32_t thread = row->pace.thread;
    g_autofree char *name = weft_stall_name_thread(report->trace, thread, row->latest.range.from);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(
        text, "%s woke %s times, every %s. Wake-up delay: median %s, p99 %s, worst %s", name,
        weft_format_count(delays->count).text, weft_format_duration(row->pace.period).text,
        weft_format_duration(delays->median).text, weft_format_duration(delays->p99).text,
        weft_format_duration(delays->worst).text);
    append_delay(text, report, stalls, thread, waking_of(&row->latest));
    if (row->slowest.delay > delays->worst + delays->worst / 10) {
        g_string_append_printf(text, " Counting waits after it woke, its worst cycle lost %s",
                               weft_format_duration(row->slowest.delay).text);
        append_delay(text, report, stalls, thread, row->slowest.range);
    }
    if (row->overruns > 0)
        g_string_append_printf(text, " %s cycle%s ran past the period.",
                               weft_format_count(row->overruns).text, weft_plural(row->overruns));
    weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ", "%s", text->str);
}

void weft_periodic_text(const WeftReport *report, WeftTerminal *terminal)
{
    g_autoptr(GArray) threads = find_threads(report->scope);
    const Periodic *rows = (const Periodic *)threads->data;
    /* Many a busy program has a thread that only looks in now and then. */
    const bool is_busy =
        report->shares.state[WEFT_STATE_RUNNING] > weft_range_length(report->scope->range) / 2;
    guint count = threads->len;
    while (report->is_overview && count > 0 && !rows[count - 1].has_deadline &&
           (is_busy || rows[0].has_deadline))
        count--;
    if (count == 0)
        return;
    weft_terminal_heading(terminal, "Periodic threads");
    g_autoptr(WeftStalls) stalls = weft_stalls_create(report->scope);
    const uint32_t shown = weft_report_rows(report, count, OVERVIEW_THREADS);
    bool lacks_timers = false;
    for (uint32_t i = 0; i < shown; i++) {
        put_thread(report, terminal, stalls, &rows[i]);
        lacks_timers |= report->trace->threads[rows[i].pace.thread].timer_count == 0;
    }
    weft_report_put_rest(report, terminal, shown, count);
    if (lacks_timers)
        weft_terminal_paragraph(terminal, WEFT_STYLE_DIM, "  ",
                                "The trace does not tell when timers were due, so these delays "
                                "count from the wakeup.");
}

static void describe_stall(WeftRow *row, const void *item)
{
    const WeftTrace *trace = row->context;
    const WeftStall *stall = item;
    const WeftThread *ran =
        stall->cpu.thread == WEFT_NONE ? NULL : &trace->threads[stall->cpu.thread];
    const bool has_cpu = stall->kind == WEFT_STALL_CPU || stall->kind == WEFT_STALL_LATE_TIMER;
    const bool has_holder = stall->holder != WEFT_NONE;
    g_autofree char *lock =
        stall->lock == WEFT_NONE ? NULL : weft_lock_label(&trace->locks[stall->lock]);
    WEFT_FIELD(row, NAME, NULL, "kind", .text = weft_stall_kind_name(stall->kind));
    WEFT_FIELD(row, DURATION, NULL, "time_ns", .number = stall->time);
    WEFT_FIELD(row, NAME, NULL, "lock", .text = lock);
    WEFT_FIELD(row, NUMBER, NULL, "holder_tid", .is_unknown = !has_holder,
               .number = has_holder ? trace->threads[stall->holder].tid : 0);
    WEFT_FIELD(row, NAME, NULL, "cpu",
               .text = has_cpu ? weft_delay_kind_name(stall->cpu.kind) : NULL);
    WEFT_FIELD(row, NUMBER, NULL, "tid", .number = ran ? ran->tid : 0, .is_unknown = !ran);
    WEFT_FIELD(row, NAME, NULL, "name", .text = ran ? ran->name : stall->cpu.name);
    WEFT_FIELD(row, NAME, NULL, "reason",
               .text = stall->reason ? weft_reason_name(stall->reason) : NULL);
    WEFT_FIELD(row, NAME, NULL, "object", .text = stall->object);
}

typedef struct {
    const WeftReport *report;
    WeftStalls *stalls;
} Context;

static void add_worst(const WeftRow *row, const char *key, uint32_t thread, WeftRange range,
                      int64_t delay)
{
    const Context *context = row->context;
    g_autoptr(GArray) parts = weft_stalls_split(context->stalls, thread, range);
    weft_json_object(row->json, key);
    weft_json_int(row->json, "delay_ns", delay);
    weft_report_add_range(context->report, row->json, range);
    weft_rows_add(row->json, "parts", describe_stall, context->report->trace, parts);
    weft_json_end(row->json);
}

static void describe_thread(WeftRow *row, const void *item)
{
    const Periodic *periodic = item;
    const WeftPace *pace = &periodic->pace;
    const WeftThread *thread = &pace->trace->threads[pace->thread];
    WEFT_FIELD(row, NUMBER, NULL, "tid", .number = thread->tid);
    WEFT_FIELD(row, NAME, NULL, "name", .text = thread->name);
    WEFT_FIELD(row, NAME, NULL, "kind", .text = weft_pace_kind_name(pace->kind));
    WEFT_FIELD(row, DURATION, NULL, "period_ns", .number = pace->period);
    WEFT_FIELD(row, COUNT, NULL, "cycles", .count = periodic->wake_delays.count);
    WEFT_FIELD(row, COUNT, NULL, "overruns", .count = periodic->overruns);
    WEFT_FIELD(row, DURATION, NULL, "median_ns", .number = periodic->wake_delays.median);
    WEFT_FIELD(row, DURATION, NULL, "p99_ns", .number = periodic->wake_delays.p99);
    WEFT_FIELD(row, DURATION, NULL, "worst_ns", .number = periodic->wake_delays.worst);
    weft_json_bool(row->json, "from_due_time", thread->timer_count > 0);
    add_worst(row, "worst_wakeup", pace->thread, waking_of(&periodic->latest),
              periodic->latest.wake_delay);
    add_worst(row, "worst_cycle", pace->thread, periodic->slowest.range, periodic->slowest.delay);
}

void weft_periodic_json(const WeftReport *report, WeftJson *json)
{
    g_autoptr(GArray) threads = find_threads(report->scope);
    g_autoptr(WeftStalls) stalls = weft_stalls_create(report->scope);
    weft_rows_add(json, "periodic", describe_thread, &(Context){report, stalls}, threads);
}
