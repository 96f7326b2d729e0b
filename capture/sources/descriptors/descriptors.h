/* Names the file, socket or pipe that a blocked thread waits on. */
#pragma once

#include "capture/sources/descriptors/calls.h"
#include "capture/sources/source.h"

/* A thread of a followed process blocks, as a perf sample with its registers shows. */
void weft_descriptors_note_block(WeftCapture *capture, const WeftPerfRecord *record,
                                 const WeftBlockRecord *block);

/* A thread that /proc has just shown to be asleep. */
typedef struct {
    const WeftTask *task;
    const WeftBlockRecord *block;
    int64_t asleep_from;
    const char *call; /* the text of its `syscall` file */
    WeftCallDescriptors descriptors;
} WeftSleeper;

/* Where closes are not followed, its descriptors are read at once, and count if it is then still in
 * that call. */
void weft_descriptors_note_sleeper(WeftCapture *capture, const WeftSleeper *sleeper);
