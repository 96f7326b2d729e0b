/* Decides which waits are on the same lock, and names the locks. */
#pragma once

#include "analysis/classify/waits.h"
#include "analysis/model/index/row_set.h"
#include "analysis/model/trace.h"

/* All that tells one lock from another. */
typedef struct {
    uint64_t address; /* in shared memory, the offset in its file */
    uint64_t owner;   /* the process; in shared memory, the inode */
    uint64_t device;
    const char *name; /* of a lock that is known by name and not by address */
    uint64_t kind;
} LockKey;

typedef struct {
    WeftTrace *trace;
    WeftRowSet rows;
    WeftRowSet takers; /* how often each of a runtime's functions waited for each lock */
    /* The last question and its answer: a thread tends to wait on the same lock again. */
    LockKey last_key;
    uint32_t last_lock;
} LockTable;

void weft_lock_table_init(LockTable *table, WeftTrace *trace);

/* The lock of a wait, or WEFT_NONE if it has none. `address` is its futex, or 0. */
uint32_t weft_lock_table_find(LockTable *table, uint32_t process, uint64_t address,
                              const WeftWaitClass *wait_class);

/* Hands the locks to the trace, and ends the table. */
void weft_lock_table_finish(LockTable *table);
