/* Reads one stream of a page set, a few events at a time. */
#pragma once

#include "analysis/import/pages/read_ahead.h"
#include "format/page.h"

/* Where a reader stands in its stream. */
typedef struct {
    uint32_t block;
    uint32_t page_offset;  /* in the block */
    uint32_t event_number; /* in the page */
} WeftStreamPlace;

/* Each may be NULL. */
typedef struct {
    /* Events are missing after the stream's last one; `count` is 0 if not known. */
    void (*lose)(const WeftPageStream *stream, uint64_t count, bool is_damage, void *data);
    void (*finish_block)(const WeftBlock *block, void *data);
    void *data;
    WeftReadAhead *ahead; /* only for readers that start at the start */
} WeftReaderHooks;

/* What the readers that one thread reads have in common. */
typedef struct {
    const WeftPageSet *set;
    WeftReaderHooks hooks;
    ZSTD_DCtx *zstd;
} WeftReaderShared;

/* The latest time of an event. Any later one is taken for it, which leaves the merge some values.
 */
#define WEFT_READER_LAST_TIME (INT64_MAX - 2)

/* About the scheduler events of a 4 KiB page. */
#define WEFT_READER_SIZE 96

typedef struct {
    int64_t time;        /* on the set's clock */
    const uint8_t *data; /* starts with the 16-bit id of its format */
    uint32_t size;       /* at least 4 */
    uint32_t cpu;
    uint32_t buffer;
} WeftRawEvent;

typedef struct {
    const WeftPageStream *stream;
    WeftPage page;
    WeftStreamPlace place; /* of the first of `events` */
    uint32_t number;       /* of the stream, in the set */
    bool is_open;
    WeftOpenBlock block;
    uint32_t event_count; /* 0 at the stream's end */
    WeftRawEvent events[WEFT_READER_SIZE];
} WeftStreamReader;

/* Reads the first events from `place` on. */
void weft_stream_reader_init(WeftStreamReader *reader, WeftReaderShared *shared, uint32_t number,
                             WeftStreamPlace place);
void weft_stream_reader_deinit(WeftStreamReader *reader);

/* Replaces the events, whose bytes may then be gone, with the next ones. */
void weft_stream_reader_advance(WeftStreamReader *reader, WeftReaderShared *shared);
