/* The tables `spans` and `wakeups`. A row's item is its WeftWait, if it has one. */
#include "analysis/sql/tables/columns.h"

#include "analysis/query/sched/spans.h"
#include "analysis/query/wakers.h"

static const WeftTrack *track_of(const WeftSqlRow *row)
{
    return &row->trace->threads[row->thread].track;
}

static uint32_t interval_of(const WeftSqlRow *row)
{
    return row->item ? ((const WeftWait *)row->item)->interval : row->index;
}

static WeftSqlValue get_state(const WeftSqlRow *row)
{
    const WeftState state = track_of(row)->state[interval_of(row)];
    return weft_sql_text(weft_state_is_runnable(state)  ? "runnable"
                         : weft_state_is_blocked(state) ? "blocked"
                                                        : weft_state_name(state));
}

static WeftSqlValue get_substate(const WeftSqlRow *row)
{
    return weft_sql_text(weft_state_name(track_of(row)->state[interval_of(row)]));
}

static WeftSqlValue get_reason(const WeftSqlRow *row)
{
    const WeftReason reason = track_of(row)->reason[interval_of(row)];
    return weft_sql_text(reason ? weft_reason_name(reason) : NULL);
}

static WeftSqlValue get_lock_id(const WeftSqlRow *row)
{
    const WeftWait *wait = row->item;
    return wait && wait->lock != WEFT_NONE ? weft_sql_integer(wait->lock) : weft_sql_null();
}

static WeftSqlValue get_object(const WeftSqlRow *row)
{
    const WeftWait *wait = row->item;
    return weft_sql_text(wait ? weft_wait_name(row->trace, row->thread, wait) : NULL);
}

static WeftSqlValue is_estimated(const WeftSqlRow *row)
{
    const WeftWait *wait = row->item;
    return weft_sql_integer(wait && wait->flags & WEFT_WAIT_ESTIMATED);
}

/* The row as the waker would have it. */
static WeftSqlRow waker_of(const WeftSqlRow *row)
{
    const WeftWait *wait = row->item;
    return (WeftSqlRow){
        .trace = row->trace,
        .thread = wait && wait->waker_kind == WEFT_WAKER_THREAD ? wait->waker : WEFT_NONE,
        .stack = wait ? wait->waker_stack : WEFT_STACK_NONE,
    };
}

#define WAKER_GETTER(name, getter)                                                                 \
    static WeftSqlValue name(const WeftSqlRow *row)                                                \
    {                                                                                              \
        const WeftSqlRow waker = waker_of(row);                                                    \
        return getter(&waker);                                                                     \
    }

WAKER_GETTER(get_waker_tid, weft_sql_tid)
WAKER_GETTER(get_waker_thread_id, weft_sql_thread_id)
WAKER_GETTER(get_waker_function, weft_sql_function)
WAKER_GETTER(get_waker_stack_id, weft_sql_stack_id)

static WeftSqlValue get_waker_kind(const WeftSqlRow *row)
{
    const WeftWait *wait = row->item;
    return weft_sql_text(wait && wait->waker_kind ? weft_waker_kind_name(wait->waker_kind) : NULL);
}

static WeftSqlValue get_waker(const WeftSqlRow *row)
{
    const WeftWait *wait = row->item;
    return weft_sql_text(wait && wait->waker_kind
                             ? weft_waker_name(row->trace, wait->waker_kind, wait->waker)
                             : NULL);
}

#define WAIT_COLUMNS                                                                               \
    WEFT_SQL_COLUMN("reason", TEXT, get_reason, "what it waited for, such as mutex or disk"),      \
        WEFT_SQL_COLUMN("object", TEXT, get_object,                                                \
                        "the name of that lock, file, socket or pipe"),                            \
        WEFT_SQL_COLUMN("lock_id", INTEGER, get_lock_id, "the lock's row in locks")

#define WAKER_COLUMNS                                                                              \
    WEFT_SQL_COLUMN("waker_tid", INTEGER, get_waker_tid, "the thread that ended the wait"),        \
        WEFT_SQL_COLUMN("waker", TEXT, get_waker, "the name of that thread or device, or timer"),  \
        WEFT_SQL_COLUMN("waker_kind", TEXT, get_waker_kind, "thread, timer or irq"),               \
        WEFT_SQL_COLUMN("waker_thread_id", INTEGER, get_waker_thread_id,                           \
                        "the waker's row in threads")

static WeftSlice slice_spans(WeftSqlSource *source, uint32_t part, WeftRange range)
{
    return source->shown->has_thread[part]
               ? weft_track_slice(&source->trace->threads[part].track, range)
               : (WeftSlice){0};
}

static bool read_span(WeftSqlRow *row)
{
    const WeftThread *thread = &row->trace->threads[row->part];
    const WeftState state = thread->track.state[row->index];
    const WeftWait *wait = row->item =
        weft_state_is_blocked(state) ? weft_thread_wait(thread, row->index) : NULL;
    row->thread = row->part;
    row->range = weft_track_interval(&thread->track, row->index);
    if (wait)
        row->stack = wait->stack;
    else if (state != WEFT_STATE_UNKNOWN)
        row->cpu = thread->track.detail[row->index];
    /* A track may open with an empty interval, which only says what state came before. */
    return row->index > 0 || weft_range_length(row->range) > 0;
}

static const WeftSqlColumn span_columns[] = {
    WEFT_SQL_TID("the thread", WEFT_SQL_KEY),
    WEFT_SQL_THREAD(WEFT_SQL_KEY),
    WEFT_SQL_RANGE(WEFT_SQL_TIME),
    WEFT_SQL_COLUMN("state", TEXT, get_state, "running, runnable, blocked or unknown"),
    WEFT_SQL_COLUMN("substate", TEXT, get_substate,
                    "the same, but woken or preempted, and sleeping or uninterruptible"),
    WEFT_SQL_COLUMN("cpu", INTEGER, weft_sql_cpu, "the CPU that it ran on or was queued for"),
    WAIT_COLUMNS,
    WAKER_COLUMNS,
    WEFT_SQL_PLACE("in which it blocked"),
    WEFT_SQL_COLUMN("is_estimated", INTEGER, is_estimated,
                    "whether the stack is borrowed from a similar wait"),
    {0},
};

const WeftSqlTable weft_sql_spans = {
    "spans",
    "each stretch of time that a thread spent in one state",
    span_columns,
    weft_sql_count_threads,
    slice_spans,
    read_span,
    .typical_rows = 1e6,
    .is_timed = true,
};

static WeftSlice slice_wakeups(WeftSqlSource *source, uint32_t part, WeftRange range)
{
    return source->shown->has_thread[part] ? weft_thread_waits(&source->trace->threads[part], range)
                                           : (WeftSlice){0};
}

static bool read_wakeup(WeftSqlRow *row)
{
    const WeftThread *thread = &row->trace->threads[row->part];
    const WeftWait *wait = row->item = &thread->waits[row->index];
    const int64_t time = weft_track_time(&thread->track, wait->interval + 1);
    row->thread = row->part;
    row->range = (WeftRange){time, time};
    row->stack = wait->stack;
    return wait->waker_kind != WEFT_WAKER_NONE;
}

static WeftSqlValue get_wait_length(const WeftSqlRow *row)
{
    return weft_sql_integer(
        weft_range_length(weft_track_interval(track_of(row), interval_of(row))));
}

static WeftSqlValue get_delay(const WeftSqlRow *row)
{
    const uint32_t run = weft_track_next_run(track_of(row), interval_of(row) + 1);
    return run == WEFT_NONE
               ? weft_sql_null()
               : weft_sql_integer(weft_track_time(track_of(row), run) - row->range.from);
}

static WeftSqlValue get_next_cpu(const WeftSqlRow *row)
{
    const uint32_t run = weft_track_next_run(track_of(row), interval_of(row) + 1);
    const uint32_t cpu = run == WEFT_NONE ? WEFT_NONE : track_of(row)->detail[run];
    return weft_sql_integer_if(cpu < row->trace->cpu_count, cpu);
}

static const WeftSqlColumn wakeup_columns[] = {
    WEFT_SQL_INSTANT("when it happened, which is the end_ns of the wait's span"),
    WEFT_SQL_TID("the thread that was woken", WEFT_SQL_KEY),
    WEFT_SQL_THREAD(WEFT_SQL_KEY),
    WEFT_SQL_COLUMN("wait_ns", INTEGER, get_wait_length, "how long it had been blocked"),
    WEFT_SQL_COLUMN("delay_ns", INTEGER, get_delay, "how long it then waited for a CPU"),
    WEFT_SQL_COLUMN("cpu", INTEGER, get_next_cpu, "the CPU on which it then ran"),
    WAIT_COLUMNS,
    WEFT_SQL_PLACE("in which it had blocked"),
    WAKER_COLUMNS,
    WEFT_SQL_COLUMN("waker_function", TEXT, get_waker_function, "the waker's own function"),
    WEFT_SQL_COLUMN("waker_stack_id", INTEGER, get_waker_stack_id, "the waker's stack, in stacks"),
    {0},
};

const WeftSqlTable weft_sql_wakeups = {
    "wakeups",           "each wakeup that ended a wait",
    wakeup_columns,      weft_sql_count_threads,
    slice_wakeups,       read_wakeup,
    .typical_rows = 3e5, .is_timed = true,
};
