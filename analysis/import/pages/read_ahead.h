/* Opens the next blocks of every stream on other threads, while the merge is busy with earlier
 * ones. Unpacking is the larger part of decoding, and unlike merging it can be shared out. */
#pragma once

#include "analysis/import/jobs.h"
#include "analysis/import/pages/page_set.h"

typedef struct WeftReadAhead WeftReadAhead;

/* NULL if the set has nothing to unpack, or if its blocks are too large to keep more of them. */
WeftReadAhead *weft_read_ahead_create(const WeftPageSet *set, WeftJobs *jobs,
                                      uint32_t worker_count);
void weft_read_ahead_destroy(WeftReadAhead *ahead);

/* As weft_block_open(), for the next block of the stream with this number in the set. Only one
 * thread at a time may take blocks. */
void weft_read_ahead_take(WeftReadAhead *ahead, uint32_t stream, WeftOpenBlock *open);
