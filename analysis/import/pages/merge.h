/* Merges the streams of a page set by time, with one unpacked block of each in memory. Equal times
 * go in the order of the streams, so that every merge gives the same order. */
#pragma once

#include "analysis/import/pages/stream_reader.h"

typedef struct WeftMerge WeftMerge;

/* Starts at `places`, as weft_merge_save() left them, or with NULL at the start. `hooks` may be
 * NULL. */
WeftMerge *weft_merge_create(const WeftPageSet *set, const WeftStreamPlace *places,
                             const WeftReaderHooks *hooks);
void weft_merge_destroy(WeftMerge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftMerge, weft_merge_destroy)

/* Gives up to `most` of the next events, valid until the next call, and returns how many: 0 only at
 * the end. Any loss that it tells of lies before them. */
size_t weft_merge_read(WeftMerge *merge, const WeftRawEvent **events, size_t most);

/* The next event, or NULL at the end. */
static inline const WeftRawEvent *weft_merge_next(WeftMerge *merge)
{
    const WeftRawEvent *event = NULL;
    return weft_merge_read(merge, &event, 1) > 0 ? event : NULL;
}

/* Stores the places from which a new merge starts with the event that was given last. There must
 * be room for one for each stream. */
void weft_merge_save(const WeftMerge *merge, WeftStreamPlace *places);
