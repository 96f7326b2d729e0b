/* The tables `processes` and `threads`. */
#include "analysis/sql/tables/columns.h"

static uint32_t count_processes(WeftSqlSource *source)
{
    return source->trace->process_count;
}

static bool read_process(WeftSqlRow *row)
{
    row->process = row->part;
    row->item = &row->trace->processes[row->part];
    return true;
}

static WeftSqlValue get_parent_pid(const WeftSqlRow *row)
{
    WeftSqlRow parent = *row;
    parent.process = ((const WeftProcess *)row->item)->parent;
    return weft_sql_pid(&parent);
}

static WeftSqlValue get_command(const WeftSqlRow *row)
{
    const WeftProcess *process = row->item;
    g_autofree char *line = process->arguments ? g_strjoinv(" ", process->arguments) : NULL;
    return weft_sql_text(line ? g_string_assign(row->scratch, line)->str : NULL);
}

static WeftSqlValue has_target(const WeftSqlRow *row)
{
    const WeftProcess *process = row->item;
    bool is_target = false;
    for (uint32_t i = 0; i < process->thread_count && !is_target; i++)
        is_target = row->source->target->has_thread[process->threads[i]];
    return weft_sql_integer(is_target);
}

static const WeftSqlColumn process_columns[] = {
    WEFT_SQL_COLUMN("pid", INTEGER, weft_sql_pid, "its process id"),
    WEFT_SQL_MEMBER("name", WeftProcess, name, "its program, and what tells it from namesakes"),
    WEFT_SQL_MEMBER("program", WeftProcess, program, "its program alone"),
    WEFT_SQL_COLUMN("command", TEXT, get_command, "its command line"),
    WEFT_SQL_COLUMN("parent_pid", INTEGER, get_parent_pid, "the process that started it"),
    WEFT_SQL_MEMBER("threads", WeftProcess, thread_count, "how many threads it had"),
    WEFT_SQL_COLUMN("is_target", INTEGER, has_target, "whether reports are about it"),
    WEFT_SQL_COLUMN("id", INTEGER, weft_sql_part, "a number that, unlike a pid, is never reused"),
    {0},
};

const WeftSqlTable weft_sql_processes = {
    "processes",     "each process",       process_columns,
    count_processes, .read = read_process, .typical_rows = 100,
};

static bool read_thread(WeftSqlRow *row)
{
    const WeftThread *thread = row->item = &row->trace->threads[row->part];
    row->thread = row->part;
    row->range = weft_thread_life(thread);
    return true;
}

static WeftShares shares_of(const WeftSqlRow *row)
{
    WeftShares shares;
    weft_track_shares(&((const WeftThread *)row->item)->track, row->source->shown->range, &shares);
    return shares;
}

static WeftSqlValue get_running(const WeftSqlRow *row)
{
    return weft_sql_integer(shares_of(row).state[WEFT_STATE_RUNNING]);
}

static WeftSqlValue get_runnable(const WeftSqlRow *row)
{
    const WeftShares shares = shares_of(row);
    return weft_sql_integer(weft_shares_runnable(&shares));
}

static WeftSqlValue get_blocked(const WeftSqlRow *row)
{
    const WeftShares shares = shares_of(row);
    return weft_sql_integer(weft_shares_blocked(&shares));
}

static WeftSqlValue get_unknown(const WeftSqlRow *row)
{
    return weft_sql_integer(shares_of(row).state[WEFT_STATE_UNKNOWN]);
}

static WeftSqlValue is_target(const WeftSqlRow *row)
{
    return weft_sql_integer(row->source->target->has_thread[row->thread]);
}

static WeftSqlValue get_creator_tid(const WeftSqlRow *row)
{
    WeftSqlRow creator = *row;
    creator.thread = ((const WeftThread *)row->item)->creator;
    return weft_sql_tid(&creator);
}

static WeftPriority priority_of(const WeftSqlRow *row)
{
    return weft_priorities_usual(&((const WeftThread *)row->item)->priorities,
                                 weft_range_intersect(row->range, row->source->shown->range));
}

static WeftSqlValue get_policy(const WeftSqlRow *row)
{
    return weft_sql_policy(priority_of(row));
}

static WeftSqlValue get_priority(const WeftSqlRow *row)
{
    return weft_sql_priority(priority_of(row));
}

static const WeftSqlColumn thread_columns[] = {
    WEFT_SQL_TID("its thread id", WEFT_SQL_KEY),
    WEFT_SQL_MEMBER("name", WeftThread, name, "its last name"),
    WEFT_SQL_COLUMN("pid", INTEGER, weft_sql_pid, "its process"),
    WEFT_SQL_RANGE(WEFT_SQL_KEY),
    WEFT_SQL_COLUMN("running_ns", INTEGER, get_running, "its time on a CPU"),
    WEFT_SQL_COLUMN("runnable_ns", INTEGER, get_runnable, "its time waiting for a CPU"),
    WEFT_SQL_COLUMN("blocked_ns", INTEGER, get_blocked, "its time waiting for anything else"),
    WEFT_SQL_COLUMN("unknown_ns", INTEGER, get_unknown, "its time for which events are missing"),
    WEFT_SQL_COLUMN("is_target", INTEGER, is_target, "whether reports are about it"),
    WEFT_SQL_MEMBER("is_kernel", WeftThread, is_kernel, "whether it is a kernel thread"),
    WEFT_SQL_COLUMN("creator_tid", INTEGER, get_creator_tid, "the thread that started it"),
    WEFT_SQL_COLUMN("policy", TEXT, get_policy, "the scheduling policy that it mostly had"),
    WEFT_SQL_COLUMN("priority", INTEGER, get_priority, "its nice value or real-time priority then"),
    WEFT_SQL_MEMBER("affinity", WeftThread, cpus, "the CPUs that it may use, such as 0-3,8"),
    WEFT_SQL_COLUMN("id", INTEGER, weft_sql_part, "a number that, unlike a tid, is never reused"),
    WEFT_SQL_MEMBER("process_id", WeftThread, process, "its row in processes"),
    {0},
};

const WeftSqlTable weft_sql_threads = {
    "threads",
    "each thread but the idle tasks",
    thread_columns,
    weft_sql_count_threads,
    .read = read_thread,
    .typical_rows = 200,
    .is_by_thread = true,
};
