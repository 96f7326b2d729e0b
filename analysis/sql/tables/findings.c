/* The table `findings`. */
#include "analysis/sql/tables/columns.h"

#include "analysis/diagnose/finding.h"

static uint32_t count_findings(WeftSqlSource *source)
{
    if (!source->findings)
        source->findings = weft_scope_findings(source->subject);
    return source->findings->len;
}

static bool read_finding(WeftSqlRow *row)
{
    const WeftFinding *finding = row->item =
        &g_array_index(row->source->findings, WeftFinding, row->part);
    row->range = weft_range_length(finding->range) > 0 ? finding->range : (WeftRange){1, 0};
    row->stack = finding->stack;
    if (finding->threads && finding->threads->len > 0)
        row->thread = g_array_index(finding->threads, uint32_t, 0);
    return true;
}

static WeftSqlValue get_rank(const WeftSqlRow *row)
{
    return weft_sql_integer(row->part + 1);
}

static WeftSqlValue get_cause(const WeftSqlRow *row)
{
    return weft_sql_text(weft_cause_name(((const WeftFinding *)row->item)->cause));
}

static WeftSqlValue function_name(const WeftSqlRow *row, uint32_t function)
{
    return weft_sql_text(function ? row->trace->stacks.functions[function].name : NULL);
}

static WeftSqlValue get_function(const WeftSqlRow *row)
{
    return function_name(row, ((const WeftFinding *)row->item)->function);
}

static WeftSqlValue get_via(const WeftSqlRow *row)
{
    return function_name(row, ((const WeftFinding *)row->item)->via);
}

static WeftSqlValue get_lock_id(const WeftSqlRow *row)
{
    const uint32_t lock = ((const WeftFinding *)row->item)->lock;
    return weft_sql_integer_if(lock != WEFT_NONE, lock);
}

static const WeftSqlColumn finding_columns[] = {
    WEFT_SQL_COLUMN("rank", INTEGER, get_rank, "1 for the one whose cure saves most"),
    WEFT_SQL_COLUMN("cause", TEXT, get_cause, "its cause, such as lock-contention"),
    WEFT_SQL_COLUMN("function", TEXT, get_function, "the program's own function to change"),
    WEFT_SQL_COLUMN("via", TEXT, get_via, "the library function in which it spends the time"),
    WEFT_SQL_MEMBER("object", WeftFinding, object, "the lock, variable, process or cgroup"),
    WEFT_SQL_MEMBER("cost_ns", WeftFinding, cost, "the CPU time that it wastes or leaves idle"),
    WEFT_SQL_MEMBER("saving_ns", WeftFinding, saving, "the wall time that its cure saves"),
    WEFT_SQL_MEMBER("predicted_wall_ns", WeftFinding, predicted_wall, "the wall time without it"),
    WEFT_SQL_COLUMN("start_ns", INTEGER, weft_sql_start, "the start of a typical stretch"),
    WEFT_SQL_COLUMN("end_ns", INTEGER, weft_sql_end, "the end of that stretch"),
    WEFT_SQL_TID("the thread at fault", WEFT_SQL_KEY),
    WEFT_SQL_COLUMN("lock_id", INTEGER, get_lock_id, "its lock's row in locks"),
    WEFT_SQL_COLUMN("stack_id", INTEGER, weft_sql_stack_id, "a typical stack, in stacks"),
    WEFT_SQL_MEMBER("summary", WeftFinding, summary, "what happens, in sentences"),
    WEFT_SQL_MEMBER("advice", WeftFinding, advice, "what to do about it"),
    {0},
};

const WeftSqlTable weft_sql_findings = {
    "findings",           "each thing that slows the target down",
    finding_columns,      count_findings,
    .read = read_finding, .typical_rows = 3,
};
