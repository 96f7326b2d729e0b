#include "analysis/import/machine/passes/locks.h"
#include "analysis/classify/names.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    LockKey key;
    WeftLock lock;
    uint64_t inside_count; /* the waits in the function that the lock is said to be inside */
} Row;

typedef struct {
    uint64_t lock;
    const char *function;
    uint64_t count;
} Taker;

/* These objects hold their futex words at offsets that differ between versions of glibc, so an
 * offset below their size is no part of their name. */
static const uint8_t object_sizes[WEFT_REASON_COUNT] = {
    [WEFT_REASON_RWLOCK] = 16,
    [WEFT_REASON_CONDVAR] = 48,
    [WEFT_REASON_BARRIER] = 8,
};

void weft_lock_table_init(LockTable *table, WeftTrace *trace)
{
    *table = (LockTable){.trace = trace, .last_lock = WEFT_NONE};
    weft_row_set_init(&table->rows, sizeof(Row), sizeof(LockKey));
    weft_row_set_init(&table->takers, sizeof(Taker), offsetof(Taker, count));
}

static bool is_in_object(const WeftAddressRecord *place, WeftReason kind)
{
    return place->offset == 0 || place->offset < object_sizes[kind];
}

static const char *name_of(WeftTrace *trace, const WeftAddressRecord *place, WeftReason kind)
{
    if (!place || !*place->symbol)
        return NULL;
    if (is_in_object(place, kind))
        return place->symbol;
    g_autofree char *name = g_strdup_printf("%s+%" PRIu64, place->symbol, place->offset);
    return weft_trace_intern(trace, name);
}

static uint32_t add(LockTable *table, LockKey key, uint32_t process,
                    const WeftWaitClass *wait_class)
{
    const uint64_t address = key.address;
    const WeftAddressRecord *place =
        address ? weft_trace_find_address(table->trace, process, address) : NULL;
    if (place && place->region == WEFT_REGION_SHARED)
        key = (LockKey){place->shared_offset, place->shared_inode, place->shared_device + 1,
                        .kind = key.kind};
    if (wait_class->lock_name)
        key.address = 0;
    /* Waiters on one of these are spread over two adjoining words. */
    if (wait_class->reason == WEFT_REASON_CONDVAR || wait_class->reason == WEFT_REASON_RWLOCK)
        key.address &= ~UINT64_C(7);
    if (wait_class->reason == WEFT_REASON_KERNEL_LOCK &&
        !weft_kernel_lock_is_per_process(wait_class->lock_name))
        key.owner = WEFT_NONE;

    const guint count = table->rows.rows->len;
    const uint32_t index = weft_row_set_add(&table->rows, &(Row){.key = key});
    WeftLock *lock = &g_array_index(table->rows.rows, Row, index).lock;
    if (index == count) {
        const bool is_inner_word =
            place && *place->symbol && is_in_object(place, wait_class->reason);
        *lock = (WeftLock){wait_class->reason, wait_class->lock_name, .process = process,
                           .address = address - (is_inner_word ? place->offset : 0)};
    }
    if (!lock->name)
        lock->name = name_of(table->trace, place, lock->kind);
    if (!lock->name)
        lock->name = wait_class->label;
    if (place)
        lock->region = (WeftRegion)place->region;
    return index;
}

/* Many functions take malloc's lock, and the one that waits most often names it. */
static void count_taker(LockTable *table, uint32_t lock, const char *function)
{
    Row *row = &g_array_index(table->rows.rows, Row, lock);
    Taker *taker = weft_row_set_get(&table->takers, &(Taker){lock, function, 0});
    if (++taker->count > row->inside_count) {
        row->inside_count = taker->count;
        row->lock.inside = function;
    }
}

uint32_t weft_lock_table_find(LockTable *table, uint32_t process, uint64_t address,
                              const WeftWaitClass *wait_class)
{
    LockKey key = {.owner = process, .name = wait_class->lock_name, .kind = wait_class->reason};
    if (wait_class->reason == WEFT_REASON_KERNEL_LOCK)
        key.name = key.name ? key.name : wait_class->inside;
    else if (weft_reason_is_futex(wait_class->reason) && wait_class->reason != WEFT_REASON_JOIN)
        key.address = address;
    if (!key.name && !key.address)
        return WEFT_NONE;

    if (memcmp(&key, &table->last_key, sizeof key) != 0) {
        table->last_key = key;
        table->last_lock = add(table, key, process, wait_class);
    }
    if (wait_class->inside && weft_reason_is_lock(wait_class->reason))
        count_taker(table, table->last_lock, wait_class->inside);
    return table->last_lock;
}

void weft_lock_table_finish(LockTable *table)
{
    WeftTrace *trace = table->trace;
    trace->lock_count = table->rows.rows->len;
    trace->locks = g_new(WeftLock, trace->lock_count);
    for (uint32_t i = 0; i < trace->lock_count; i++)
        trace->locks[i] = g_array_index(table->rows.rows, Row, i).lock;
    weft_row_set_deinit(&table->rows);
    weft_row_set_deinit(&table->takers);
}
