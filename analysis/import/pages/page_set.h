/* Where a file keeps its ring-buffer pages: a stream of blocks for each CPU of each buffer. */
#pragma once

#include "analysis/import/events/tracepoints.h"
#include <zstd.h>

typedef enum {
    WEFT_CODEC_NONE,
    WEFT_CODEC_ZSTD,
    WEFT_CODEC_ZLIB,
    WEFT_CODEC_SPLIT, /* see format/split_pages.h */
} WeftCodec;

/* Bytes, unpacked: of one block, and of one block from every stream together. */
#define WEFT_MAX_BLOCK_SIZE (16 << 20)
#define WEFT_MAX_OPEN_BLOCKS_SIZE (UINT64_C(2) << 30)

/* Whole pages. */
typedef struct {
    /* Inside the input. Where the set has a maker, this is the maker's own, and the sizes are only
     * estimates. */
    const uint8_t *packed;
    uint32_t packed_size;
    uint32_t size;
    bool follows_gap; /* pages are missing before it */
} WeftBlock;

typedef struct {
    uint32_t cpu; /* below WEFT_MAX_CPUS */
    uint32_t buffer;
    uint32_t page_size;
    WeftCodec codec;
    bool ends_in_gap;
    GArray *blocks; /* WeftBlock */
} WeftPageStream;

/* A time is (stamp * multiplier >> shift) + offset, or with no multiplier stamp + offset. */
typedef struct {
    uint32_t multiplier;
    uint32_t shift;
    uint64_t offset;
} WeftClock;

/* An event that lies in no page. One of size 0 stands for a loss. */
typedef struct {
    int64_t time;
    uint64_t place; /* the offset of its record, and in the low 16 bits its size */
} WeftMadeEvent;

static inline WeftMadeEvent weft_made_event(int64_t time, size_t offset, uint32_t size)
{
    return (WeftMadeEvent){time, (uint64_t)offset << 16 | size};
}

static inline size_t weft_made_event_offset(WeftMadeEvent event)
{
    return (size_t)(event.place >> 16);
}

static inline uint32_t weft_made_event_size(WeftMadeEvent event)
{
    return (uint16_t)event.place;
}

/* A block that is ready to be read: pages, or else made events, which count as one page. */
typedef struct {
    const uint8_t *bytes;
    uint32_t size;               /* in bytes, or in made events */
    bool is_damaged;             /* it did not unpack, and has no pages */
    const WeftMadeEvent *events; /* or NULL */
    void
        *buffer; /* for g_free(); it holds what is not the input's, and serves the next block too */
    size_t capacity;
} WeftOpenBlock;

/* For a format that holds its events in another form, and makes the kernel's records of them on
 * demand. It puts this first in a struct of its own. Several threads may ask at once. */
typedef struct WeftEventMaker WeftEventMaker;
struct WeftEventMaker {
    void (*make)(const WeftEventMaker *maker, const WeftBlock *block, WeftOpenBlock *open);
    void (*destroy)(WeftEventMaker *maker);
};

typedef struct {
    uint32_t long_size;
    WeftEventMaker *maker; /* or NULL; the set owns it */
    WeftTracepoints *tracepoints;
    GPtrArray *streams; /* WeftPageStream */
    WeftClock clock;
    int64_t until; /* later events are left out */
} WeftPageSet;

WeftPageSet *weft_page_set_create(uint32_t long_size);
void weft_page_set_destroy(WeftPageSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftPageSet, weft_page_set_destroy)

/* Adds a stream like `stream`, with no blocks yet. */
WeftPageStream *weft_page_set_add_stream(WeftPageSet *set, const WeftPageStream *stream);

/* Bytes that the largest block of each stream take together, once they are unpacked or made. */
uint64_t weft_page_set_open_size(const WeftPageSet *set);

/* Replaces what `open` holds, which is all zero at first. `zstd` is as below. */
void weft_block_open(const WeftPageSet *set, const WeftPageStream *stream, const WeftBlock *block,
                     ZSTD_DCtx **zstd, WeftOpenBlock *open);

/* Makes the buffer at least this large, without keeping its contents. */
void weft_block_reserve(WeftOpenBlock *open, size_t size);

/* Returns false unless the block unpacks to just its size, for which `bytes` has room. `*zstd` is
 * made when first needed; it serves one thread, and the caller frees it. */
bool weft_block_unpack(ZSTD_DCtx **zstd, WeftCodec codec, const WeftBlock *block, uint8_t *bytes);
