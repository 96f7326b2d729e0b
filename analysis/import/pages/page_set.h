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

/* For a format that holds its events in another form, and makes pages of them on demand. It puts
 * this first in a struct of its own. Several threads may ask for pages at once. */
typedef struct WeftPageMaker WeftPageMaker;
struct WeftPageMaker {
    GBytes *(*make)(const WeftPageMaker *maker, const WeftBlock *block);
    void (*destroy)(WeftPageMaker *maker);
};

typedef struct {
    uint32_t long_size;
    WeftPageMaker *maker; /* or NULL; the set owns it */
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

/* Returns false unless the block unpacks to just its size, for which `bytes` has room. `*zstd` is
 * made when first needed; it serves one thread, and the caller frees it. */
bool weft_block_unpack(ZSTD_DCtx **zstd, WeftCodec codec, const WeftBlock *block, uint8_t *bytes);
