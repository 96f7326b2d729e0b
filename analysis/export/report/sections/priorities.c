/* Threads' policies and priorities, their changes, and who preempted whom. */
#include "analysis/export/report/members.h"
#include "analysis/export/report/places.h"

#include "analysis/model/index/row_set.h"
#include "analysis/query/sched/preemptions.h"

/* Hundreds of threads on one CPU preempt each other in every pairing. */
#define MAX_JSON_PREEMPTIONS 100

static void add_level(WeftJson *json, WeftLevel level, WeftPolicy policy)
{
    weft_json_string(json, "policy", weft_policy_name(policy ? policy : weft_level_policy(level)));
    weft_json_int_if(json, "priority", level != WEFT_LEVEL_UNKNOWN, weft_level_number(level));
}

static void add_priority(WeftJson *json, WeftPriority priority)
{
    add_level(json, priority.own_level, priority.policy);
    if (!weft_priority_is_boosted(priority)) {
        weft_json_null(json, "boosted_to");
        return;
    }
    weft_json_object(json, "boosted_to");
    add_level(json, priority.level, WEFT_POLICY_UNKNOWN);
    weft_json_end(json);
}

void weft_priorities_add_thread(const WeftReport *report, WeftJson *json, uint32_t thread)
{
    const WeftPriorities *priorities = &report->trace->threads[thread].priorities;
    const WeftRange range = weft_range_intersect(report->scope->range,
                                                 weft_thread_life(&report->trace->threads[thread]));
    const WeftPriority usual = weft_priorities_usual(priorities, range);
    add_level(json, usual.own_level, usual.policy);
    weft_json_bool(json, "policy_assumed", usual.own_level && !usual.policy);
    weft_json_array(json, "priority_changes");
    const WeftSlice slice = weft_priorities_slice(priorities, range);
    for (uint32_t i = slice.first; slice.end > slice.first + 1 && i < slice.end; i++) {
        weft_json_object(json, NULL);
        weft_json_int(json, "from_ns",
                      MAX(priorities->steps[i].since, range.from) - report->trace->range.from);
        add_priority(json, priorities->steps[i]);
        weft_json_end(json);
    }
    weft_json_end(json);
}

/* The time that one thread spent at one priority. */
typedef struct {
    uint32_t thread;
    WeftPriorityText words;
    uint64_t count;
    int64_t time;
    int64_t first;
} Stay;

static void describe_stay(WeftRow *row, const void *item)
{
    const WeftReport *report = row->context;
    const Stay *stay = item;
    g_autofree char *name = weft_place_thread(report->trace, stay->thread);
    WEFT_FIELD(row, NAME, "thread", NULL, .text = name);
    WEFT_FIELD(row, NAME, "priority", NULL, .text = stay->words.text);
    WEFT_FIELD(row, DURATION, "for", NULL, .number = stay->time);
    WEFT_FIELD(row, COUNT, "times", NULL, .count = stay->count);
    WEFT_FIELD(row, FIGURE, "first at", NULL,
               .text = weft_report_format_instant(report, stay->first).text, .is_optional = true);
}

static void add_stays(const WeftScope *scope, uint32_t index, WeftRowSet *stays)
{
    const WeftThread *thread = &scope->trace->threads[index];
    const WeftRange range = weft_range_intersect(scope->range, weft_thread_life(thread));
    const WeftSlice slice = weft_priorities_slice(&thread->priorities, range);
    for (uint32_t i = slice.first; slice.end > slice.first + 1 && i < slice.end; i++) {
        const WeftPriority *step = &thread->priorities.steps[i];
        Stay key = {.thread = index, .first = MAX(step->since, range.from)};
        g_strlcpy(key.words.text, weft_priority_describe(*step).text, sizeof key.words.text);
        Stay *stay = weft_row_set_get(stays, &key);
        stay->count++;
        stay->time += (i + 1 < slice.end ? step[1].since : range.to) - key.first;
    }
}

static void describe_party(const WeftRow *row, const char *key, uint32_t thread,
                           WeftPriority priority)
{
    const WeftThread *party = &((const WeftReport *)row->context)->trace->threads[thread];
    weft_json_object(row->json, key);
    weft_json_int(row->json, "tid", party->tid);
    weft_json_string(row->json, "name", party->name);
    add_priority(row->json, priority);
    weft_json_end(row->json);
}

static void describe_preemptions(WeftRow *row, const void *item)
{
    const WeftReport *report = row->context;
    const WeftPreemptions *pair = item;
    g_autofree char *name = weft_place_thread(report->trace, pair->thread);
    g_autofree char *by = weft_place_thread(report->trace, pair->by);
    WEFT_FIELD(row, DURATION, "time", "time_ns", .number = pair->time);
    WEFT_FIELD(row, COUNT, "times", "count", .count = pair->count);
    WEFT_FIELD(row, NAME, "thread", NULL, .text = name);
    WEFT_FIELD(row, NAME, "at", NULL, .text = weft_priority_describe(pair->priority).text);
    WEFT_FIELD(row, NAME, "preempted by", NULL, .text = by);
    WEFT_FIELD(row, NAME, "at", NULL, .text = weft_priority_describe(pair->by_priority).text);
    if (row->json) {
        describe_party(row, "thread", pair->thread, pair->priority);
        describe_party(row, "by", pair->by, pair->by_priority);
    }
}

void weft_priorities_text(const WeftReport *report, WeftTerminal *terminal)
{
    g_autoptr(GArray) pairs = weft_scope_preemptions(report->scope);
    if (pairs->len > 0) {
        weft_terminal_heading(terminal, "Preemptions (time: until the thread ran again)");
        weft_report_put_rows(report, terminal, describe_preemptions, pairs, 0);
    }
    g_auto(WeftRowSet) stays;
    weft_row_set_init(&stays, sizeof(Stay), offsetof(Stay, words) + sizeof(WeftPriorityText));
    for (uint32_t i = 0; i < report->scope->thread_count; i++)
        add_stays(report->scope, report->scope->threads[i], &stays);
    if (stays.rows->len > 0) {
        weft_terminal_heading(terminal, "Threads whose priority changed");
        weft_report_put_rows(report, terminal, describe_stay, stays.rows, 0);
    }
}

void weft_priorities_json(const WeftReport *report, WeftJson *json)
{
    g_autoptr(GArray) pairs = weft_scope_preemptions(report->scope);
    weft_rows_add(json, "preemptions", describe_preemptions, report,
                  g_array_set_size(pairs, MIN(pairs->len, MAX_JSON_PREEMPTIONS)));
}
