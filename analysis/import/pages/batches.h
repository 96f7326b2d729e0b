/* Merges, indexes and decodes a page set in batches, ahead of whoever takes them. For a large set
 * that is done by jobs, so that unpacking and page faults overlap with the machine. */
#pragma once

#include "analysis/import/events/sparse_index.h"
#include "analysis/import/input.h"
#include "analysis/import/pages/page_set.h"

typedef enum {
    WEFT_ITEM_EVENT,
    WEFT_ITEM_STACK,     /* on `cpu`: `value` addresses, from number `address` of the batch's */
    WEFT_ITEM_LOSS,      /* on `cpu`, of `value` events */
    WEFT_ITEM_DAMAGE,    /* on `cpu`: a page or block cannot be read */
    WEFT_ITEM_MALFORMED, /* on `cpu`: an event does not fit its format */
    WEFT_ITEM_NO_FORMAT,
} WeftItemKind;

/* Anything but a compact event. */
typedef struct {
    WeftSchedEvent event;
    WeftItemKind kind;
    uint32_t buffer;
    uint32_t position; /* how many of the batch's compact events come before it */
} WeftItem;

/* Its names and addresses are its own. */
typedef struct {
    WeftCompactEvent *compacts;
    uint32_t compact_count;
    WeftItem *items;
    size_t item_count;
    GArray *addresses;  /* uint64_t */
    uint64_t read_size; /* packed bytes of the blocks that are done with */
} WeftBatch;

typedef struct WeftBatches WeftBatches;

/* `index` is filled until the batches are destroyed. `size` is that of the pages, unpacked. */
WeftBatches *weft_batches_create(const WeftPageSet *set, const WeftInput *input,
                                 WeftSparseIndex *index, uint64_t size);
void weft_batches_destroy(WeftBatches *batches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftBatches, weft_batches_destroy)

/* The next batch, valid until the next call; NULL at the end. */
const WeftBatch *weft_batches_next(WeftBatches *batches);
