/* The tables `locks` and `holds`, whose parts are the locks that were waited for. */
#include "analysis/sql/tables/columns.h"

#include "analysis/model/index/search.h"
#include "analysis/query/locks.h"

static uint32_t count_locks(WeftSqlSource *source)
{
    if (!source->locks)
        source->locks = weft_scope_locks(source->shown, WEFT_LOCKS_ALL);
    return source->locks->len;
}

static const WeftLockUse *use_of(const WeftSqlRow *row)
{
    return &g_array_index(row->source->locks, WeftLockUse, row->part);
}

static const WeftLock *lock_of(const WeftSqlRow *row)
{
    return &row->trace->locks[use_of(row)->lock];
}

static bool read_lock(WeftSqlRow *row)
{
    const WeftLockUse *use = row->item = use_of(row);
    row->process = lock_of(row)->process;
    row->stack = weft_shares_top(use->waiter_stacks, WEFT_STACK_NONE);
    return true;
}

static WeftSqlValue get_id(const WeftSqlRow *row)
{
    return weft_sql_integer(use_of(row)->lock);
}

static WeftSqlValue get_title(const WeftSqlRow *row)
{
    return weft_sql_text(use_of(row)->title);
}

static WeftSqlValue get_name(const WeftSqlRow *row)
{
    return weft_sql_text(lock_of(row)->name);
}

static WeftSqlValue get_kind(const WeftSqlRow *row)
{
    return weft_sql_text(weft_reason_name(lock_of(row)->kind));
}

static WeftSqlValue get_address(const WeftSqlRow *row)
{
    return weft_sql_address(row, lock_of(row)->address);
}

static WeftSqlValue get_holder_function(const WeftSqlRow *row)
{
    const WeftLockUse *use = use_of(row);
    return use->is_held ? weft_sql_blamed_name(row->trace, weft_shares_top(use->holder_stacks, 0))
                        : weft_sql_null();
}

static const WeftSqlColumn lock_columns[] = {
    WEFT_SQL_COLUMN("id", INTEGER, get_id, "what lock_id refers to in other tables"),
    WEFT_SQL_COLUMN("title", TEXT, get_title, "what reports call it"),
    WEFT_SQL_COLUMN("name", TEXT, get_name, "its symbol"),
    WEFT_SQL_COLUMN("kind", TEXT, get_kind, "the reason of its waits, such as mutex or condvar"),
    WEFT_SQL_MEMBER("is_held", WeftLockUse, is_held,
                    "whether it keeps threads out, as against signalling them"),
    WEFT_SQL_COLUMN("address", TEXT, get_address, "its address, in hex"),
    WEFT_SQL_COLUMN("pid", INTEGER, weft_sql_pid, "the first process that waited for it"),
    WEFT_SQL_MEMBER("waits", WeftLockUse, waits.count, "how often it was waited for"),
    WEFT_SQL_MEMBER("wait_ns", WeftLockUse, waits.total,
                    "the time from blocking on it to running again, in all"),
    WEFT_SQL_MEMBER("median_ns", WeftLockUse, waits.median, "the median of those waits"),
    WEFT_SQL_MEMBER("worst_ns", WeftLockUse, waits.worst, "the longest of them"),
    WEFT_SQL_MEMBER("contended_ns", WeftLockUse, contended_time,
                    "the time during which any thread was blocked on it"),
    WEFT_SQL_MEMBER("most_waiters", WeftLockUse, most_waiters, "the most that were at once"),
    WEFT_SQL_PLACE("that waited longest"),
    WEFT_SQL_COLUMN("holder_function", TEXT, get_holder_function,
                    "the function whose holds caused the most waiting"),
    {0},
};

const WeftSqlTable weft_sql_locks = {
    "locks",           "each lock, condition variable or barrier that a thread waited for",
    lock_columns,      count_locks,
    .read = read_lock, .typical_rows = 100,
};

static WeftSlice slice_holds(WeftSqlSource *source, uint32_t part, WeftRange range)
{
    const WeftLockUse *use = &g_array_index(source->locks, WeftLockUse, part);
    const WeftHold *holds = (const WeftHold *)use->holds->data;
    const uint32_t count = use->is_held ? use->holds->len : 0;
    const uint32_t first = WEFT_BISECT(i, count, holds[i].range.to < range.from);
    const uint32_t ended = WEFT_BISECT(i, count, holds[i].range.to < range.to);
    /* Holds follow each other, so only one can reach past the range. */
    return (WeftSlice){first, MIN(ended + 1, count)};
}

static bool read_hold(WeftSqlRow *row)
{
    const WeftHold *hold = &g_array_index(use_of(row)->holds, WeftHold, row->index);
    row->range = (WeftRange){MIN(hold->range.from, hold->range.to), hold->range.to};
    row->thread = hold->wait->waker;
    row->stack = hold->wait->waker_stack;
    return true;
}

static const WeftSqlColumn hold_columns[] = {
    WEFT_SQL_COLUMN("lock_id", INTEGER, get_id, "the lock's row in locks", WEFT_SQL_KEY),
    WEFT_SQL_COLUMN("lock", TEXT, get_title, "its title", WEFT_SQL_KEY),
    WEFT_SQL_TID("the thread that held it", WEFT_SQL_PLAIN),
    WEFT_SQL_THREAD(WEFT_SQL_PLAIN),
    WEFT_SQL_RANGE(WEFT_SQL_TIME),
    WEFT_SQL_PLACE("that released it"),
    {0},
};

const WeftSqlTable weft_sql_holds = {
    "holds",
    "each time that a lock is known to have been held while a thread waited for it",
    hold_columns,
    count_locks,
    slice_holds,
    read_hold,
    .typical_rows = 1e5,
    .is_timed = true,
};
