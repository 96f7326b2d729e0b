#include "tests/unit/sql/support.h"

char *ask_only(const WeftScope *target, const WeftScope *only, const char *sql)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftSqlQuery) query = weft_sql_query_create(sql, NULL, &error);
    g_assert_no_error(error);
    weft_sql_query_start(query, target, only, NULL);
    GString *text = g_string_new(NULL);
    for (const WeftSqlValue *row; (row = weft_sql_query_step(query, &error));) {
        for (int i = 0; weft_sql_query_columns(query)[i]; i++) {
            g_string_append(text, i > 0 ? "|" : text->len > 0 ? "\n" : "");
            weft_sql_value_print(row[i].type == WEFT_SQL_NULL ? weft_sql_text("NULL") : row[i],
                                 text);
        }
    }
    g_assert_no_error(error);
    return g_string_free(text, FALSE);
}

char *ask(const WeftScope *target, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return ask_only(target, NULL, sql);
}

static void mark(Scenario *scenario, WeftMarkKind kind, const char *name, int64_t value)
{
    const WeftRecord record = {WEFT_RECORD_MARK,
                               .mark = {AT(scenario_now(scenario)), 1, kind, name, value, 0}};
    weft_machine_add(scenario_machine(scenario), &record);
}

WeftTrace *create_marked_trace(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "game");
    scenario_run(scenario, 0, 1);
    for (int frame = 0; frame < 10; frame++) {
        mark(scenario, WEFT_MARK_FRAME, "frame", 0);
        mark(scenario, WEFT_MARK_COUNTER, "sprites", frame * 10);
        mark(scenario, WEFT_MARK_BEGIN, "update", 0);
        scenario_advance(scenario, 100);
        mark(scenario, WEFT_MARK_BEGIN, "physics", 0);
        scenario_advance(scenario, 200);
        mark(scenario, WEFT_MARK_END, "", 0);
        mark(scenario, WEFT_MARK_END, "", 0);
        scenario_advance(scenario, 700);
    }
    return scenario_finish(scenario);
}

const char system_text[] =
    "  <idle>-0 [000] d..2. 1.000000: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 "
    "prev_state=R ==> next_comm=pool \"1\" next_pid=7 next_prio=125\n"
    "    pool-7 [000] d.h1. 1.000100: irq_handler_entry: irq=24 name=nvme0q1\n"
    "    pool-7 [000] d.h1. 1.000130: irq_handler_exit: irq=24 ret=handled\n"
    "    pool-7 [000] ..s1. 1.000140: softirq_entry: vec=9 [action=RCU]\n"
    "    pool-7 [000] ..s1. 1.000160: softirq_exit: vec=9 [action=RCU]\n"
    "    pool-7 [000] d..2. 1.000200: cpu_frequency: state=1200000 cpu_id=0\n"
    "    pool-7 [000] d..2. 1.000300: sched_waking: comm=42 pid=8 prio=120 target_cpu=001\n"
    "    pool-7 [000] d..2. 1.000400: cpu_frequency: state=2400000 cpu_id=0\n"
    "    pool-7 [000] d..2. 1.000500: sched_pi_setprio: comm=pool pid=7 oldprio=125 newprio=19\n"
    "    pool-7 [000] d..2. 1.000600: sched_pi_setprio: comm=pool pid=7 oldprio=19 newprio=125\n"
    "    pool-7 [000] d..2. 1.001000: sched_switch: prev_comm=pool \"1\" prev_pid=7 prev_prio=125 "
    "prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120\n";
