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
