#include "analysis/import/pages/page_set.h"

#include "format/split_pages.h"

#include <zlib.h>

static void stream_destroy(void *stream)
{
    g_array_unref(((WeftPageStream *)stream)->blocks);
    g_free(stream);
}

WeftPageSet *weft_page_set_create(uint32_t long_size)
{
    WeftPageSet *set = g_new(WeftPageSet, 1);
    *set = (WeftPageSet){
        .long_size = long_size,
        .tracepoints = weft_tracepoints_create(long_size),
        .streams = g_ptr_array_new_with_free_func(stream_destroy),
        .until = INT64_MAX,
    };
    return set;
}

void weft_page_set_destroy(WeftPageSet *set)
{
    if (!set)
        return;
    if (set->maker)
        set->maker->destroy(set->maker);
    weft_tracepoints_destroy(set->tracepoints);
    g_ptr_array_unref(set->streams);
    g_free(set);
}

WeftPageStream *weft_page_set_add_stream(WeftPageSet *set, const WeftPageStream *stream)
{
    WeftPageStream *copy = g_memdup2(stream, sizeof *stream);
    copy->blocks = g_array_new(false, false, sizeof(WeftBlock));
    g_ptr_array_add(set->streams, copy);
    return copy;
}

uint64_t weft_page_set_open_size(const WeftPageSet *set)
{
    uint64_t size = 0;
    for (guint i = 0; i < set->streams->len; i++) {
        const WeftPageStream *stream = set->streams->pdata[i];
        uint32_t largest = 0;
        for (guint k = 0; k < stream->blocks->len; k++)
            largest = MAX(largest, g_array_index(stream->blocks, WeftBlock, k).size);
        size += stream->codec != WEFT_CODEC_NONE || set->maker ? largest : 0;
    }
    return size;
}

void weft_block_reserve(WeftOpenBlock *open, size_t size)
{
    if (size <= open->capacity)
        return;
    g_free(open->buffer);
    open->buffer = g_malloc(size);
    open->capacity = size;
}

void weft_block_open(const WeftPageSet *set, const WeftPageStream *stream, const WeftBlock *block,
                     ZSTD_DCtx **zstd, WeftOpenBlock *open)
{
    if (set->maker) {
        set->maker->make(set->maker, block, open);
        return;
    }
    const bool is_packed = stream->codec != WEFT_CODEC_NONE && block->size > 0;
    weft_block_reserve(open, is_packed ? block->size : 0);
    open->is_damaged = is_packed && !weft_block_unpack(zstd, stream->codec, block, open->buffer);
    open->bytes = is_packed ? open->buffer : block->packed;
    open->size = open->is_damaged ? 0 : block->size;
}

bool weft_block_unpack(ZSTD_DCtx **zstd, WeftCodec codec, const WeftBlock *block, uint8_t *bytes)
{
    g_assert(codec != WEFT_CODEC_NONE);
    if (codec == WEFT_CODEC_ZLIB) {
        uLongf size = block->size;
        return uncompress(bytes, &size, block->packed, block->packed_size) == Z_OK &&
               size == block->size;
    }
    if (!*zstd)
        *zstd = ZSTD_createDCtx();
    g_assert(*zstd);
    if (codec == WEFT_CODEC_SPLIT)
        return weft_split_pages_unpack(*zstd, block->packed, block->packed_size, bytes,
                                       block->size);
    return ZSTD_decompressDCtx(*zstd, bytes, block->size, block->packed, block->packed_size) ==
           block->size;
}
