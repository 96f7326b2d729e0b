/* Packs the raw events of a range into ring-buffer pages, for .weft and trace.dat files.
 *
 * A binary event keeps its bytes. Any other, and every event of a scrubbed copy, is built afresh
 * from its decoded fields, so nothing else that the input held can be carried along. */
#pragma once

#include "analysis/export/scrub.h"
#include "format/page_builder.h"

#define WEFT_COPY_PAGE_SIZE 4096

typedef struct {
    char *system;
    char *text;
} WeftCopiedFormat;

typedef struct {
    GArray *formats; /* WeftCopiedFormat */
    uint64_t event_count;
    uint64_t switch_count;
    bool *has_opening_switch; /* by CPU: one was copied that is no later than the range's start */
    bool *is_loss_copied;     /* by loss: the pages announce it */
} WeftEventCopy;

uint32_t weft_event_copy_long_size(const WeftTrace *trace);

typedef struct {
    WeftPageSink take_page;
    /* Unless it is NULL, this is called before the first event, and then before the first at or
     * after the time that it returned. All earlier events have been handed over by then. */
    int64_t (*start_step)(int64_t time, void *data);
    void *data;
} WeftEventSink;

/* With `only_scope`, it leaves out the events in which none of the scope's threads has a part. */
void weft_event_copy_run(WeftEventCopy *copy, const WeftScrub *scrub, bool only_scope,
                         WeftEventSink sink);
void weft_event_copy_deinit(WeftEventCopy *copy);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftEventCopy, weft_event_copy_deinit)
