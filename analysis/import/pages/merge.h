/* Merges the streams of a page set by time, with one unpacked block of each in memory. */
#pragma once

#include "analysis/import/pages/page_set.h"
#include "capture/format/page.h"

typedef struct WeftMerge WeftMerge;

/* Where the merge stands in one stream. */
typedef struct {
    uint32_t block;
    uint32_t page_offset;  /* in the block */
    uint32_t event_number; /* in the page */
} WeftStreamPlace;

/* Either may be NULL. */
typedef struct {
    /* Events are missing after the stream's last one; `count` is 0 if not known. */
    void (*lose)(const WeftPageStream *stream, uint64_t count, bool is_damage, void *data);
    void (*finish_block)(const WeftBlock *block, void *data);
    void *data;
} WeftMergeHooks;

/* Starts at `places`, which has one for each stream, or with NULL at the start. `hooks` may be
 * NULL. */
WeftMerge *weft_merge_create(const WeftPageSet *set, const WeftStreamPlace *places,
                             const WeftMergeHooks *hooks);
void weft_merge_destroy(WeftMerge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftMerge, weft_merge_destroy)

/* Gives the next event, valid until the next call, and returns its stream; NULL at the end. */
const WeftPageStream *weft_merge_next(WeftMerge *merge, const WeftPageEvent **event);

/* Stores the places from which a new merge starts with the event that was given last. */
void weft_merge_save(const WeftMerge *merge, WeftStreamPlace *places);
