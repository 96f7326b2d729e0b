#include "analysis/sql/tables/columns.h"

#include <inttypes.h>

WeftSqlValue weft_sql_part(const WeftSqlRow *row)
{
    return weft_sql_integer(row->part);
}

WeftSqlValue weft_sql_index(const WeftSqlRow *row)
{
    return weft_sql_integer(row->index);
}

WeftSqlValue weft_sql_tid(const WeftSqlRow *row)
{
    return row->thread == WEFT_NONE ? weft_sql_null()
                                    : weft_sql_integer(row->trace->threads[row->thread].tid);
}

WeftSqlValue weft_sql_pid(const WeftSqlRow *row)
{
    const uint32_t process =
        row->thread == WEFT_NONE ? row->process : row->trace->threads[row->thread].process;
    const int32_t pid = process == WEFT_NONE ? 0 : row->trace->processes[process].pid;
    return weft_sql_integer_if(pid > 0, pid);
}

WeftSqlValue weft_sql_thread_name(const WeftSqlRow *row)
{
    return weft_sql_text(row->thread == WEFT_NONE ? NULL : row->trace->threads[row->thread].name);
}

WeftSqlValue weft_sql_thread_id(const WeftSqlRow *row)
{
    return weft_sql_integer_if(row->thread != WEFT_NONE, row->thread);
}

/* A row with no time has a range that ends before it starts. */
static WeftSqlValue time_of(const WeftSqlRow *row, int64_t time)
{
    const bool is_known =
        !(row->trace->flags & WEFT_SESSION_TIMELESS) && row->range.from <= row->range.to;
    return weft_sql_integer_if(is_known, time);
}

WeftSqlValue weft_sql_start(const WeftSqlRow *row)
{
    return time_of(row, row->range.from - row->trace->range.from);
}

WeftSqlValue weft_sql_duration(const WeftSqlRow *row)
{
    return time_of(row, weft_range_length(row->range));
}

WeftSqlValue weft_sql_end(const WeftSqlRow *row)
{
    return time_of(row, row->range.to - row->trace->range.from);
}

WeftSqlValue weft_sql_cpu(const WeftSqlRow *row)
{
    return weft_sql_integer_if(row->cpu < row->trace->cpu_count, row->cpu);
}

static WeftSqlValue innermost_name(const WeftTrace *trace, uint32_t stack)
{
    return weft_sql_text(
        weft_stack_has_frame(stack) ? weft_stack_function(&trace->stacks, stack)->name : NULL);
}

WeftSqlValue weft_sql_blamed_name(const WeftTrace *trace, uint32_t stack)
{
    return innermost_name(trace, weft_stack_blamed_part(&trace->stacks, stack));
}

WeftSqlValue weft_sql_function(const WeftSqlRow *row)
{
    return weft_sql_blamed_name(row->trace, row->stack);
}

WeftSqlValue weft_sql_via(const WeftSqlRow *row)
{
    return weft_sql_text(weft_stack_via_name(&row->trace->stacks, row->stack));
}

WeftSqlValue weft_sql_leaf(const WeftSqlRow *row)
{
    return innermost_name(row->trace, row->stack);
}

WeftSqlValue weft_sql_stack_id(const WeftSqlRow *row)
{
    return weft_sql_integer_if(weft_stack_has_frame(row->stack), row->stack);
}

uint32_t weft_sql_count_threads(WeftSqlSource *source)
{
    return source->trace->thread_count;
}

WeftSqlValue weft_sql_address(const WeftSqlRow *row, uint64_t address)
{
    g_string_printf(row->scratch, "0x%" PRIx64, address);
    return weft_sql_text(address ? row->scratch->str : NULL);
}
