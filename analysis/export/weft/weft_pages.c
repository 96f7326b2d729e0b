/* The events of a .weft export. The head of the file depends on which there are, so they are all
 * packed first, and wait in memory for their steps. That takes a few bytes for each. */
#include "analysis/export/weft/weft_copy.h"

#include "format/split_pages.h"

typedef struct {
    int64_t step_end;
    uint32_t cpu;
    uint32_t size; /* unpacked */
    GByteArray *packed;
} Chunk;

typedef struct {
    WeftCopy *copy;
    GByteArray **pending; /* by CPU */
    ZSTD_CCtx *compressor;
    int64_t step_end;
} Packer;

static void pack(Packer *packer, uint32_t cpu)
{
    GByteArray *pending = packer->pending[cpu];
    if (pending->len == 0)
        return;
    const WeftPages pages = {pending->data, pending->len, WEFT_COPY_PAGE_SIZE,
                             weft_event_copy_long_size(packer->copy->trace)};
    const Chunk chunk = {packer->step_end, cpu, pending->len, g_byte_array_new()};
    weft_split_pages_pack(packer->compressor, &pages, chunk.packed);
    g_queue_push_tail(&packer->copy->chunks, g_memdup2(&chunk, sizeof chunk));
    g_byte_array_set_size(pending, 0);
}

static void take_page(uint32_t cpu, const void *page, size_t size, void *data)
{
    Packer *packer = data;
    if (g_byte_array_append(packer->pending[cpu], page, (guint)size)->len >= WEFT_CHUNK_TARGET_SIZE)
        pack(packer, cpu);
}

static int64_t start_step(int64_t time, void *data)
{
    Packer *packer = data;
    for (uint32_t cpu = 0; cpu < packer->copy->trace->cpu_count; cpu++)
        pack(packer, cpu);
    return packer->step_end = weft_copy_step_end(packer->copy, time);
}

void weft_copy_pack_pages(WeftCopy *copy)
{
    const uint32_t cpu_count = copy->trace->cpu_count;
    g_autofree GByteArray **pending = g_new(GByteArray *, cpu_count);
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
        pending[cpu] = g_byte_array_new();
    Packer packer = {copy, pending, .compressor = ZSTD_createCCtx()};
    g_assert(packer.compressor);
    weft_event_copy_run(copy->events, copy->scrub, false,
                        (WeftEventSink){take_page, start_step, &packer});
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
        pack(&packer, cpu);
        g_byte_array_unref(pending[cpu]);
    }
    ZSTD_freeCCtx(packer.compressor);
}

void weft_copy_pages(WeftCopy *copy)
{
    while (copy->chunks.head && ((Chunk *)copy->chunks.head->data)->step_end <= copy->step.to) {
        g_autofree Chunk *chunk = g_queue_pop_head(&copy->chunks);
        weft_writer_add_packed_pages(copy->writer, chunk->cpu, chunk->packed, chunk->size);
        g_byte_array_unref(chunk->packed);
    }
}
