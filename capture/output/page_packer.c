#include "capture/output/page_packer.h"

#include "format/split_pages.h"
#include "format/writer.h"

#include <stdatomic.h>

struct WeftPagePacker {
    uint32_t cpu_count, page_size, long_size;
    WeftPackedSink sink;
    void *data;
    GQueue *chunks;           /* for each CPU, a GByteArray of pages for each chunk, oldest first */
    GAsyncQueue *compressors; /* those that no thread is using */
    bool is_holding;
    atomic_size_t held_size;
};

static void destroy_compressor(void *compressor)
{
    ZSTD_freeCCtx(compressor);
}

WeftPagePacker *weft_page_packer_create(const WeftSessionRecord *session, WeftPackedSink sink,
                                        void *data)
{
    WeftPagePacker *packer = g_new(WeftPagePacker, 1);
    *packer = (WeftPagePacker){
        .cpu_count = session->cpu_count,
        .page_size = session->page_size,
        .long_size = session->long_size,
        .sink = sink,
        .data = data,
        .chunks = g_new0(GQueue, session->cpu_count),
        .compressors = g_async_queue_new_full(destroy_compressor),
        .is_holding = true,
    };
    return packer;
}

void weft_page_packer_destroy(WeftPagePacker *packer)
{
    for (uint32_t cpu = 0; cpu < packer->cpu_count; cpu++)
        g_queue_clear_full(&packer->chunks[cpu], (GDestroyNotify)g_byte_array_unref);
    g_free(packer->chunks);
    g_async_queue_unref(packer->compressors);
    g_free(packer);
}

void weft_page_packer_add(WeftPagePacker *packer, uint32_t cpu, const void *page)
{
    g_assert(cpu < packer->cpu_count);
    GQueue *chunks = &packer->chunks[cpu];
    GByteArray *chunk = g_queue_peek_tail(chunks);
    if (!chunk || chunk->len >= WEFT_CHUNK_TARGET_SIZE) {
        chunk = g_byte_array_sized_new(WEFT_CHUNK_TARGET_SIZE);
        g_queue_push_tail(chunks, chunk);
    }
    g_byte_array_append(chunk, page, packer->page_size);
    if (chunk->len < WEFT_CHUNK_TARGET_SIZE)
        return;
    if (!packer->is_holding ||
        atomic_fetch_add(&packer->held_size, chunk->len) >= WEFT_MAX_HELD_PAGES)
        weft_page_packer_pack(packer, cpu);
}

void weft_page_packer_pack(WeftPagePacker *packer, uint32_t cpu)
{
    if (g_queue_is_empty(&packer->chunks[cpu]))
        return;
    ZSTD_CCtx *compressor = g_async_queue_try_pop(packer->compressors);
    if (!compressor)
        compressor = ZSTD_createCCtx();
    g_assert(compressor);
    g_autoptr(GByteArray) packed = g_byte_array_new();
    for (GByteArray *chunk; (chunk = g_queue_pop_head(&packer->chunks[cpu]));) {
        const WeftPages pages = {chunk->data, chunk->len, packer->page_size, packer->long_size};
        g_byte_array_set_size(packed, 0);
        weft_split_pages_pack(compressor, &pages, packed);
        packer->sink(packer->data, cpu, packed, chunk->len);
        g_byte_array_unref(chunk);
    }
    g_async_queue_push(packer->compressors, compressor);
}

void weft_page_packer_pack_all(WeftPagePacker *packer)
{
    for (uint32_t cpu = 0; cpu < packer->cpu_count; cpu++)
        weft_page_packer_pack(packer, cpu);
}

void weft_page_packer_stop_holding(WeftPagePacker *packer)
{
    packer->is_holding = false;
}
