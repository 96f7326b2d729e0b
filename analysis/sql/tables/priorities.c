/* The table `priorities`, and the columns that it shares with `threads`. */
#include "analysis/sql/tables/columns.h"

static WeftSlice slice_steps(WeftSqlSource *source, uint32_t part, WeftRange range)
{
    return source->shown->has_thread[part]
               ? weft_priorities_slice(&source->trace->threads[part].priorities, range)
               : (WeftSlice){0};
}

static bool read_step(WeftSqlRow *row)
{
    const WeftThread *thread = &row->trace->threads[row->part];
    const WeftPriority *step = row->item = &thread->priorities.steps[row->index];
    const WeftRange life = weft_thread_life(thread);
    const WeftRange range = {row->index > 0 ? step->since : life.from,
                             row->index + 1 < thread->priorities.count ? step[1].since : life.to};
    row->thread = row->part;
    row->range = weft_range_intersect(range, life);
    return weft_range_length(row->range) > 0 && step->own_level != WEFT_LEVEL_UNKNOWN;
}

WeftSqlValue weft_sql_policy(WeftPriority priority)
{
    return weft_sql_text(weft_policy_name(priority.policy ? priority.policy
                                                          : weft_level_policy(priority.own_level)));
}

WeftSqlValue weft_sql_priority(WeftPriority priority)
{
    return weft_sql_integer_if(priority.own_level != WEFT_LEVEL_UNKNOWN,
                               weft_level_number(priority.own_level));
}

static WeftSqlValue get_policy(const WeftSqlRow *row)
{
    return weft_sql_policy(*(const WeftPriority *)row->item);
}

static WeftSqlValue get_priority(const WeftSqlRow *row)
{
    return weft_sql_priority(*(const WeftPriority *)row->item);
}

static WeftSqlValue is_boosted(const WeftSqlRow *row)
{
    return weft_sql_integer(weft_priority_is_boosted(*(const WeftPriority *)row->item));
}

static WeftSqlValue get_kernel_priority(const WeftSqlRow *row)
{
    return weft_sql_integer(weft_level_to_kernel(((const WeftPriority *)row->item)->level));
}

static const WeftSqlColumn priority_columns[] = {
    WEFT_SQL_TID("the thread", WEFT_SQL_KEY),
    WEFT_SQL_THREAD(WEFT_SQL_KEY),
    WEFT_SQL_RANGE(WEFT_SQL_TIME),
    WEFT_SQL_COLUMN("policy", TEXT, get_policy, "other, batch, idle, fifo, rr or deadline"),
    WEFT_SQL_COLUMN("priority", INTEGER, get_priority, "its own nice value or real-time priority"),
    WEFT_SQL_COLUMN("is_boosted", INTEGER, is_boosted, "whether it had inherited a higher one"),
    WEFT_SQL_COLUMN("kernel_priority", INTEGER, get_kernel_priority,
                    "what the scheduler went by: 120 is nice 0, and lower is more urgent"),
    {0},
};

const WeftSqlTable weft_sql_priorities = {
    "priorities",        "each stretch of time in which a thread had one priority",
    priority_columns,    weft_sql_count_threads,
    slice_steps,         read_step,
    .typical_rows = 1e3, .is_timed = true,
};
