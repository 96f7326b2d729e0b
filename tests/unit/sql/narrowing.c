/* A condition that narrows a scan finds the same rows as it does in a copy of the whole table. */
#include "analysis/import/load.h"
#include "analysis/sql/table.h"
#include "tests/unit/sql/support.h"

#include <string.h>

#define CONDITIONS_PER_TABLE 12

static const WeftSqlColumn *pick_column(GRand *random, const WeftSqlTable *table)
{
    int count = 0;
    while (table->columns[count].name)
        count++;
    const WeftSqlColumn *column = NULL;
    for (int tries = 0; tries < 4 && (!column || column->role == WEFT_SQL_PLAIN); tries++)
        column = &table->columns[g_rand_int_range(random, 0, count)];
    return column;
}

/* Compares a column with the value of one of its rows, or with something close to that. */
static void append_term(GString *text, const WeftScope *scope, GRand *random,
                        const WeftSqlTable *table)
{
    static const char *const forms[] = {
        "= @",
        "= @",
        "= @",
        "< @",
        "<= @",
        "> @",
        ">= @",
        "<= @ + 0.5",
        "> @ - 0.5",
        "= @ + 0.0",
        "= @ || ''",
        "IN (@, 1)",
        "IN (@, @ + 0.5)",
        "= NULL",
        "> 2e5",
        "< 4e5",
        "= 1.0",
        "= '1'",
        "< 1e300",
        "> -9223372036854775807",
        "BETWEEN @ AND @ + 300000",
        "= upper(@) COLLATE nocase",
    };
    const char *name = pick_column(random, table)->name;
    /* SQLite leaves a constant to the scan alone, and checks anything else again. */
    g_autofree char *sample = ask(
        scope,
        "SELECT quote((SELECT %s FROM %s LIMIT 1 OFFSET %d %% (SELECT max(count(*), 1) FROM %s)))",
        name, table->name, g_rand_int_range(random, 0, 100000), table->name);
    g_autofree char *value =
        g_rand_boolean(random) ? g_strdup(sample) : g_strdup_printf("(SELECT %s)", sample);
    g_string_append_printf(text, "%s %s", name,
                           forms[g_rand_int_range(random, 0, G_N_ELEMENTS(forms))]);
    g_string_replace(text, "@", value, 0);
}

/* Returns how many rows met the conditions in all. */
static int64_t check_table(const WeftScope *scope, const WeftSqlTable *table, GRand *random)
{
    g_autofree char *first = ask(scope, "SELECT 1 FROM %s LIMIT 1", table->name);
    if (!*first)
        return 0;
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "WITH copy AS MATERIALIZED (SELECT rowid AS place, * FROM %s) ",
                    table->name);
    g_autoptr(GPtrArray) conditions = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < CONDITIONS_PER_TABLE; i++) {
        GString *condition = g_string_new(NULL);
        append_term(condition, scope, random, table);
        for (int more = g_rand_int_range(random, 0, 3); more > 0; more--)
            append_term(
                g_string_append(condition, g_rand_int_range(random, 0, 4) ? " AND " : " OR "),
                scope, random, table);
        g_string_append_printf(sql,
                               "%sSELECT count(*), total(rowid) FROM %s WHERE %s UNION ALL "
                               "SELECT count(*), total(place) FROM copy WHERE %s",
                               i ? " UNION ALL " : "", table->name, condition->str, condition->str);
        g_ptr_array_add(conditions, g_string_free(condition, FALSE));
    }
    g_autofree char *answer = ask_only(scope, NULL, sql->str);
    g_auto(GStrv) lines = g_strsplit(answer, "\n", -1);
    int64_t found = 0;
    for (guint i = 0; i < conditions->len; i++) {
        if (!g_str_equal(lines[2 * i], lines[2 * i + 1]))
            g_error("%s WHERE %s gives %s, not %s", table->name, (char *)conditions->pdata[i],
                    lines[2 * i], lines[2 * i + 1]);
        found += g_ascii_strtoll(lines[2 * i], NULL, 10);
    }
    return found;
}

static WeftTrace *create_trace(uint32_t seed)
{
    if (seed == 0)
        return create_marked_trace();
    if (seed > 2)
        return scenario_random(seed, 3, 6, 200);
    return seed == 1 ? fixture_convoy() : fixture_load_text(system_text);
}

static void test_conditions(void)
{
    const WeftSqlTable *const *tables = weft_sql_tables();
    int64_t found[64] = {0};
    for (uint32_t seed = 0; seed < 6; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(WeftTrace) trace = create_trace(seed);
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        const int64_t quarter = weft_range_length(trace->range) / 4;
        if (seed > 3)
            scope->range = (WeftRange){trace->range.from + quarter, trace->range.to - quarter};
        for (size_t i = 0; tables[i]; i++)
            found[i] += check_table(scope, tables[i], random);
    }
    for (size_t i = 0; tables[i]; i++) {
        if (found[i] == 0)
            g_error("no row of %s was ever found", tables[i]->name);
    }
}

/* The groups come in SQLite's own order, too. */
static void test_groups(void)
{
    static const char *const groupings[][2] = {
        {"spans", "state"},
        {"spans", "reason, tid ORDER BY reason DESC, tid"},
        {"spans", "waker, cpu, function, pid ORDER BY waker, cpu DESC, function, pid"},
        {"wakeups", "waker_kind, thread COLLATE nocase"},
        {"frames", "function, address"},
        {"cpu_spans", "tid"},
    };
    g_autoptr(WeftTrace) trace = scenario_random(5, 3, 6, 300);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    scope->range.from += weft_range_length(trace->range) / 3;
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++) {
        const char *table = groupings[i][0], *terms = groupings[i][1];
        const char *measure = g_str_equal(table, "spans") ? "duration_ns" : "1";
        g_autofree char *found =
            ask(scope, "SELECT count(*), sum(rowid), sum(%s) FROM %s GROUP BY %s", measure, table,
                terms);
        g_autofree char *expected =
            ask(scope,
                "WITH copy AS MATERIALIZED (SELECT rowid AS place, * FROM %s) "
                "SELECT count(*), sum(place), sum(%s) FROM copy GROUP BY %s",
                table, measure, terms);
        g_assert_nonnull(strchr(expected, '\n'));
        g_assert_cmpstr(found, ==, expected);
    }
    g_autofree char *plan =
        ask(scope, "EXPLAIN QUERY PLAN SELECT count(*) FROM spans GROUP BY state");
    g_assert_null(strstr(plan, "GROUP BY"));
}

/* The larger trace takes several batches of events. */
static void test_event_batches(void)
{
    g_autoptr(WeftTrace) trace =
        weft_trace_load(WEFT_SOURCE_DIR "/traces/pipeline.weft", NULL, NULL);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    assert_answer(scope, "SELECT count(*) > 2000, count(*) = max(id) - min(id) + 1 FROM events",
                  "1|1");
    assert_answer(scope,
                  "SELECT (SELECT sum(id) FROM events WHERE name = 'sched_switch' AND cpu = 1) = "
                  "(SELECT sum(id) FROM events WHERE +name = 'sched_switch' AND +cpu = 1)",
                  "1");
}

static void test_joins(void)
{
    g_autoptr(WeftTrace) trace = scenario_random(7, 3, 6, 300);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    assert_answer(
        scope,
        "SELECT count(*) > 0, count(*) = (SELECT count(*) FROM wakeups WHERE wait_ns > 0) "
        "FROM wakeups w JOIN spans s ON s.thread_id = w.thread_id AND s.end_ns = w.time_ns "
        "AND s.state = 'blocked' AND s.duration_ns = w.wait_ns AND w.wait_ns > 0",
        "1|1");
    assert_answer(scope,
                  "SELECT count(*) > 0, count(*) = (SELECT sum(depth) FROM stacks) "
                  "FROM stacks s JOIN frames f ON f.stack_id = s.id",
                  "1|1");
}

static void test_events_out_of_order(void)
{
    static const char text[] = "a-7 [000] .... 1.000000: softirq_raise: vec=1\n"
                               "a-7 [000] .... 1.000050: softirq_raise: vec=2\n"
                               "b-8 [001] .... 1.000010: softirq_raise: vec=3\n"
                               "b-8 [001] .... 1.000060: softirq_raise: vec=4\n";
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, sizeof text - 1);
    g_autoptr(WeftTrace) trace = weft_trace_load_bytes(bytes, "text", NULL, NULL);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    assert_answer(scope, "SELECT fields ->> 'vec' FROM events WHERE time_ns < 20000", "1\n3");
    assert_answer(scope, "SELECT fields ->> 'vec' FROM events WHERE time_ns > 20000", "2\n4");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/narrowing/conditions", test_conditions);
    g_test_add_func("/narrowing/groups", test_groups);
    g_test_add_func("/narrowing/event-batches", test_event_batches);
    g_test_add_func("/narrowing/events-out-of-order", test_events_out_of_order);
    g_test_add_func("/narrowing/joins", test_joins);
    return g_test_run();
}
