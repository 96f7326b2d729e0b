#include "analysis/import/events/event_text.h"

#include "analysis/import/events/call_text.h"
#include "analysis/import/events/system_text.h"
#include "analysis/import/events/task_states.h"
#include "analysis/import/text/scan.h"

/* Task names are printed bare, and one may be `pid=7 prio=1` or `x ==> y`. But it has at most 15
 * bytes, so of the places within that reach where the next field could start, the last is right. */
enum {
    MAX_TASK_NAME = 15
};

/* Reads a name up to `separator`, and steps over both. */
static inline bool scan_name(WeftScan *scan, const char *separator, WeftName *name)
{
    const char *start = scan->next;
    for (size_t size = MIN(MAX_TASK_NAME, weft_scan_left(scan)) + 1; size-- > 0;) {
        WeftScan rest = {start + size, scan->end};
        if (weft_scan_literal(&rest, separator)) {
            *name = (WeftName){start, (uint32_t)size};
            *scan = rest;
            return true;
        }
    }
    /* A name can outgrow the limit on its way here, by a change of encoding. */
    if (!weft_scan_past(scan, separator))
        return false;
    *name = (WeftName){start, (uint32_t)((size_t)(scan->next - start) - strlen(separator))};
    return true;
}

static inline bool scan_level(WeftScan *scan, WeftLevel *level)
{
    uint64_t number;
    const int64_t sign = weft_scan_literal(scan, "-") ? -1 : 1;
    if (!weft_scan_decimal(scan, &number))
        return false;
    *level = weft_level_from_kernel(sign * (int64_t)MIN(number, INT32_MAX));
    return true;
}

/* `comm=NAME pid=1` */
static inline bool scan_task(WeftScan *scan, const char *name_key, const char *id_key,
                             WeftName *name, int32_t *tid)
{
    return weft_scan_literal(scan, name_key) && scan_name(scan, id_key, name) &&
           weft_scan_id(scan, tid);
}

static bool is_at_state(WeftScan scan)
{
    return weft_scan_blanks(&scan) && weft_scan_word(&scan).size > 0 &&
           weft_scan_literal(&scan, " ==> ");
}

/* `NAME:1 [120]`, and if `has_state` only where ` S ==> ` follows. */
static bool scan_plugin_task(WeftScan *scan, bool has_state, WeftName *name, int32_t *tid,
                             WeftLevel *level)
{
    const char *start = scan->next;
    size_t left = weft_scan_left(scan);
    WeftScan best = {0};
    for (size_t size = 0; size < left && (size <= MAX_TASK_NAME || !best.next); size++) {
        WeftScan rest = {start + size + 1, scan->end};
        int32_t id;
        WeftLevel its_level;
        if (start[size] != ':' || !weft_scan_id(&rest, &id) || !weft_scan_literal(&rest, " [") ||
            !scan_level(&rest, &its_level) || !weft_scan_literal(&rest, "]") ||
            (has_state && !is_at_state(rest)))
            continue;
        *name = (WeftName){start, (uint32_t)size};
        *tid = id;
        *level = its_level;
        best = rest;
    }
    if (best.next)
        *scan = best;
    return best.next;
}

static void scan_cpu(WeftScan scan, const char *key, uint32_t *cpu)
{
    int32_t number;
    if ((weft_scan_literal(&scan, key) || weft_scan_past(&scan, key)) &&
        weft_scan_id(&scan, &number))
        *cpu = (uint32_t)number;
}

static bool parse_plugin_switch(Parser *parser)
{
    WeftScan *scan = &parser->scan;
    WeftSchedEvent *event = parser->event;
    if (!scan_plugin_task(scan, true, &event->name, &event->tid, &event->level) ||
        !weft_scan_blanks(scan))
        return false;
    char state = weft_state_from_plugin_text(weft_scan_word(scan), event->name);
    event->leave = weft_state_leave(state, parser->has_shifted_states, event->name);
    return weft_scan_literal(scan, " ==> ") &&
           scan_plugin_task(scan, false, &event->other_name, &event->other_tid,
                            &event->other_level);
}

static bool parse_named_switch(Parser *parser)
{
    WeftScan *scan = &parser->scan;
    WeftSchedEvent *event = parser->event;
    if (!scan_task(scan, "prev_comm=", " prev_pid=", &event->name, &event->tid) ||
        !weft_scan_literal(scan, " prev_prio=") || !scan_level(scan, &event->level) ||
        !weft_scan_literal(scan, " prev_state="))
        return false;
    char state = weft_state_from_text(weft_scan_word(scan), event->name);
    event->leave = weft_state_leave(state, parser->has_shifted_states, event->name);
    weft_scan_literal(scan, " ==>");
    if (!scan_task(scan, " next_comm=", " next_pid=", &event->other_name, &event->other_tid) ||
        !weft_scan_blanks(scan))
        return false;
    if (weft_scan_literal(scan, "next_prio="))
        scan_level(scan, &event->other_level);
    return true;
}

static bool parse_switch(Parser *parser)
{
    Parser again = *parser;
    return parse_named_switch(parser) || parse_plugin_switch(&again);
}

static bool parse_wakeup(Parser *parser)
{
    WeftScan scan = parser->scan;
    WeftSchedEvent *event = parser->event;
    if (scan_task(&scan, "comm=", " pid=", &event->other_name, &event->other_tid) &&
        weft_scan_literal(&scan, " prio=") && scan_level(&scan, &event->other_level)) {
        scan_cpu(scan, " target_cpu=", &event->target_cpu);
        if (event->target_cpu == WEFT_NO_CPU)
            scan_cpu(scan, " cpu=", &event->target_cpu);
        return true;
    }
    if (!scan_plugin_task(&parser->scan, false, &event->other_name, &event->other_tid,
                          &event->other_level))
        return false;
    scan_cpu(parser->scan, " CPU:", &event->target_cpu);
    return true;
}

static bool parse_fork(Parser *parser)
{
    WeftScan *scan = &parser->scan;
    WeftSchedEvent *event = parser->event;
    const char *id_key = weft_scan_literal(scan, "parent_") ? " parent_pid=" : " pid=";
    return scan_task(scan, "comm=", id_key, &event->name, &event->tid) &&
           scan_task(scan, " child_comm=", " child_pid=", &event->other_name, &event->other_tid);
}

static bool parse_new_task(Parser *parser)
{
    WeftScan *scan = &parser->scan;
    WeftSchedEvent *event = parser->event;
    return weft_scan_literal(scan, "pid=") && weft_scan_id(scan, &event->other_tid) &&
           weft_scan_literal(scan, " comm=") &&
           scan_name(scan, " clone_flags=", &event->other_name) &&
           weft_scan_hex(scan, (uint64_t *)&event->value) && weft_scan_blanks(scan);
}

static bool parse_exec(Parser *parser)
{
    WeftScan *scan = &parser->scan;
    while (weft_scan_past(scan, " pid="))
        continue;
    return weft_scan_id(scan, &parser->event->tid) && weft_scan_literal(scan, " old_pid=") &&
           weft_scan_id(scan, &parser->event->other_tid);
}

static bool parse_exit(Parser *parser)
{
    return scan_task(&parser->scan, "comm=", " pid=", &parser->event->name, &parser->event->tid) &&
           weft_scan_blanks(&parser->scan);
}

static bool parse_rename(Parser *parser)
{
    WeftScan *scan = &parser->scan;
    WeftSchedEvent *event = parser->event;
    event->other_tid = event->tid;
    if (weft_scan_literal(scan, "pid=") && weft_scan_id(scan, &event->other_tid))
        weft_scan_blanks(scan);
    WeftName old_name;
    return weft_scan_literal(scan, "oldcomm=") && scan_name(scan, " newcomm=", &old_name) &&
           scan_name(scan, " oom_score_adj=", &event->other_name);
}

static bool parse_migrate(Parser *parser)
{
    WeftSchedEvent *event = parser->event;
    if (!scan_task(&parser->scan, "comm=", " pid=", &event->other_name, &event->other_tid))
        return false;
    scan_cpu(parser->scan, " dest_cpu=", &event->target_cpu);
    return event->target_cpu != WEFT_NO_CPU;
}

static bool parse_boost(Parser *parser)
{
    WeftScan *scan = &parser->scan;
    WeftSchedEvent *event = parser->event;
    return scan_task(scan, "comm=", " pid=", &event->other_name, &event->other_tid) &&
           weft_scan_literal(scan, " oldprio=") && scan_level(scan, &event->level) &&
           weft_scan_literal(scan, " newprio=") && scan_level(scan, &event->other_level);
}

static int64_t find_time(WeftScan scan, const char *key)
{
    uint64_t time = 0;
    return weft_scan_past(&scan, key) && weft_scan_decimal(&scan, &time) ? (int64_t)time : 0;
}

static bool parse_timer(Parser *parser)
{
    WeftSchedEvent *event = parser->event;
    if (!weft_scan_literal(&parser->scan, "hrtimer=") ||
        !weft_scan_hex(&parser->scan, &event->address))
        return true;
    const bool is_start = event->kind == WEFT_SCHED_TIMER_START;
    event->value = find_time(parser->scan, is_start ? " softexpires=" : " now=");
    if (is_start)
        event->expected = (uint32_t)find_time(parser->scan, " expires=");
    return true;
}

static bool parse_irq(Parser *parser)
{
    if (weft_scan_past(&parser->scan, "name="))
        parser->event->other_name = weft_scan_rest(&parser->scan);
    return true;
}

static bool parse_marker(Parser *parser)
{
    parser->event->other_name = weft_scan_rest(&parser->scan);
    return true;
}

/* trace-cmd puts the name or the address of trace_marker's function before the text. */
static bool parse_print(Parser *parser)
{
    return !weft_scan_past(&parser->scan, ": ") || parse_marker(parser);
}

static bool parse_softirq(Parser *parser)
{
    return weft_scan_literal(&parser->scan, "vec=") &&
           weft_scan_decimal(&parser->scan, (uint64_t *)&parser->event->value);
}

#define NAMED(text) text, sizeof(text) - 1

static const struct {
    const char *name;
    size_t name_size;
    WeftSchedKind kind;
    bool (*parse)(Parser *parser);
} known_events[] = {
    {NAMED("sched_switch"), WEFT_SCHED_SWITCH, parse_switch},
    {NAMED("sched_waking"), WEFT_SCHED_WAKING, parse_wakeup},
    {NAMED("sched_wakeup"), WEFT_SCHED_WAKEUP, parse_wakeup},
    {NAMED("sched_wakeup_new"), WEFT_SCHED_WAKEUP_NEW, parse_wakeup},
    {NAMED("sched_process_fork"), WEFT_SCHED_FORK, parse_fork},
    {NAMED("task_newtask"), WEFT_SCHED_NEW_TASK, parse_new_task},
    {NAMED("sched_process_exec"), WEFT_SCHED_EXEC, parse_exec},
    {NAMED("sched_process_exit"), WEFT_SCHED_EXIT, parse_exit},
    {NAMED("task_rename"), WEFT_SCHED_RENAME, parse_rename},
    {NAMED("sched_migrate_task"), WEFT_SCHED_MIGRATE, parse_migrate},
    {NAMED("sched_pi_setprio"), WEFT_SCHED_BOOST, parse_boost},
    {NAMED("sys_enter_futex"), WEFT_SCHED_FUTEX_ENTER, weft_parse_futex_enter},
    {NAMED("sys_enter_futex_time32"), WEFT_SCHED_FUTEX_ENTER, weft_parse_futex_enter},
    {NAMED("sys_exit_futex"), WEFT_SCHED_FUTEX_EXIT, weft_parse_futex_exit},
    {NAMED("sys_exit_futex_time32"), WEFT_SCHED_FUTEX_EXIT, weft_parse_futex_exit},
    {NAMED("sys_enter_futex_wait"), WEFT_SCHED_FUTEX_ENTER, weft_parse_futex_wait},
    {NAMED("sys_enter_futex_wake"), WEFT_SCHED_FUTEX_ENTER, weft_parse_futex_wake},
    {NAMED("sys_enter_futex_waitv"), WEFT_SCHED_FUTEX_ENTER, weft_parse_futex_waitv},
    {NAMED("sys_enter_futex_requeue"), WEFT_SCHED_FUTEX_ENTER, weft_parse_futex_requeue},
    {NAMED("sys_exit_futex_wait"), WEFT_SCHED_FUTEX_EXIT, weft_parse_futex_exit},
    {NAMED("sys_exit_futex_wake"), WEFT_SCHED_FUTEX_EXIT, weft_parse_futex_exit},
    {NAMED("sys_exit_futex_waitv"), WEFT_SCHED_FUTEX_EXIT, weft_parse_futex_exit},
    {NAMED("sys_exit_futex_requeue"), WEFT_SCHED_FUTEX_EXIT, weft_parse_futex_exit},
    {NAMED("sys_enter"), WEFT_SCHED_FUTEX_ENTER, weft_parse_raw_call},
    {NAMED("sys_exit"), WEFT_SCHED_FUTEX_EXIT, weft_parse_raw_call},
    {NAMED("sys_exit_clock_nanosleep"), WEFT_SCHED_SLEEP_EXIT, NULL},
    {NAMED("hrtimer_start"), WEFT_SCHED_TIMER_START, parse_timer},
    {NAMED("hrtimer_expire_entry"), WEFT_SCHED_TIMER_ENTER, parse_timer},
    {NAMED("timer_expire_entry"), WEFT_SCHED_TIMER_ENTER, NULL},
    {NAMED("irq_handler_entry"), WEFT_SCHED_IRQ_ENTER, parse_irq},
    {NAMED("softirq_entry"), WEFT_SCHED_SOFTIRQ_ENTER, parse_softirq},
    {NAMED("hrtimer_expire_exit"), WEFT_SCHED_HANDLER_EXIT, NULL},
    {NAMED("timer_expire_exit"), WEFT_SCHED_HANDLER_EXIT, NULL},
    {NAMED("irq_handler_exit"), WEFT_SCHED_HANDLER_EXIT, NULL},
    {NAMED("softirq_exit"), WEFT_SCHED_HANDLER_EXIT, NULL},
    {NAMED("tracing_mark_write"), WEFT_SCHED_NONE, parse_marker},
    {NAMED("print"), WEFT_SCHED_NONE, parse_print},
};

bool weft_event_text_parse(WeftName name, WeftName fields, bool has_shifted_states,
                           WeftSchedEvent *event)
{
    event->kind = WEFT_SCHED_NONE;
    event->target_cpu = WEFT_NO_CPU;
    for (size_t i = 0; i < G_N_ELEMENTS(known_events); i++) {
        if (name.size != known_events[i].name_size ||
            memcmp(name.text, known_events[i].name, name.size) != 0)
            continue;
        Parser parser = {weft_scan(fields.text, fields.size), has_shifted_states, event};
        weft_scan_blanks(&parser.scan);
        event->kind = known_events[i].kind;
        if (known_events[i].parse && !known_events[i].parse(&parser)) {
            event->kind = WEFT_SCHED_NONE;
            return false;
        }
        if (event->kind < WEFT_SCHED_IRQ_ENTER)
            return true;
        break;
    }
    weft_system_text_parse(name, fields, event);
    return true;
}
