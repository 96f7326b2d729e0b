#include "format/split_pages.h"

#include "format/chunk.h"
#include "format/page.h"

enum {
    /* The low bytes of a time that are set apart, each in a plane of its own. They reach 16 ms. */
    PLANE_COUNT = 3,
    /* Bytes: a head and one word. */
    MIN_EVENT_SIZE = 8,
    /* Bytes: the size of a page, and that of a long. */
    LAYOUT_SIZE = 5,
};

/* Finds the heads of events. The times in them have no say in where the next one lies. */
typedef struct {
    const WeftPages *pages;
    size_t next_page; /* its offset */
    WeftPage page;
} Heads;

static Heads start_heads(const WeftPages *pages)
{
    return (Heads){pages, .page = {.next = pages->bytes, .end = pages->bytes}};
}

/* NULL at the end. Passes over an event that follows padding or an entry with a time of its own. */
static inline uint8_t *next_head(Heads *heads)
{
    const WeftPages *pages = heads->pages;
    for (;;) {
        const uint8_t *head = heads->page.next;
        WeftPageEvent event;
        if (weft_page_next(&heads->page, &event)) {
            if ((*head & ((1 << WEFT_ENTRY_TYPE_BITS) - 1)) <= WEFT_ENTRY_SHORT_MAX)
                return pages->bytes + (head - pages->bytes);
        } else if (heads->next_page < pages->size) {
            weft_page_open(&heads->page, pages->bytes + heads->next_page, pages->page_size,
                           pages->long_size);
            heads->next_page += pages->page_size;
        } else {
            return NULL;
        }
    }
}

/* Clears the bits of a head that are set in `time`, or sets them again. */
static inline void toggle_time(uint8_t *head, uint32_t time)
{
    weft_store(head, weft_load_u32(head) ^ time << WEFT_ENTRY_TYPE_BITS, sizeof(uint32_t));
}

void weft_split_pages_pack(ZSTD_CCtx *compressor, const WeftPages *pages, GByteArray *packed)
{
    const size_t most = pages->size / MIN_EVENT_SIZE;
    g_autofree uint8_t *planes = g_malloc(PLANE_COUNT * most);
    size_t count = 0;
    Heads heads = start_heads(pages);
    for (uint8_t *head; (head = next_head(&heads)); count++) {
        const uint32_t time =
            (weft_load_u32(head) >> WEFT_ENTRY_TYPE_BITS) % (1 << 8 * PLANE_COUNT);
        toggle_time(head, time);
        for (size_t plane = 0; plane < PLANE_COUNT; plane++)
            planes[plane * most + count] = (uint8_t)(time >> 8 * plane);
    }

    uint8_t layout[LAYOUT_SIZE];
    weft_store(layout, pages->page_size | (uint64_t)pages->long_size << 32, sizeof layout);
    g_byte_array_append(packed, layout, sizeof layout);
    weft_chunk_append_frame(compressor, pages->bytes, pages->size, packed);
    for (size_t plane = 0; plane < PLANE_COUNT; plane++)
        weft_chunk_append_frame(compressor, planes + plane * most, count, packed);
}

static bool restore_times(const WeftPages *pages, const uint8_t *planes, size_t count)
{
    Heads heads = start_heads(pages);
    for (size_t i = 0; i < count; i++) {
        uint8_t *head = next_head(&heads);
        if (!head)
            return false;
        uint32_t time = 0;
        for (size_t plane = 0; plane < PLANE_COUNT; plane++)
            time |= (uint32_t)planes[plane * count + i] << 8 * plane;
        toggle_time(head, time);
    }
    return !next_head(&heads);
}

bool weft_split_pages_unpack(ZSTD_DCtx *decompressor, const uint8_t *packed, size_t packed_size,
                             uint8_t *bytes, size_t size)
{
    WeftCursor cursor = weft_cursor(packed, packed_size);
    WeftPages pages = {.bytes = bytes, .size = size};
    pages.page_size = weft_cursor_u32(&cursor);
    pages.long_size = weft_cursor_u8(&cursor);
    if (cursor.failed || size == 0 || pages.page_size < WEFT_MIN_PAGE_SIZE ||
        size % pages.page_size != 0)
        return false;

    const uint8_t *frames = packed + LAYOUT_SIZE;
    const size_t frames_size = packed_size - LAYOUT_SIZE;
    const size_t first_size = ZSTD_findFrameCompressedSize(frames, frames_size);
    if (ZSTD_isError(first_size) ||
        ZSTD_decompressDCtx(decompressor, bytes, size, frames, first_size) != size)
        return false;

    const size_t room = size / MIN_EVENT_SIZE * PLANE_COUNT;
    g_autofree uint8_t *planes = g_malloc(room);
    const size_t filled = ZSTD_decompressDCtx(decompressor, planes, room, frames + first_size,
                                              frames_size - first_size);
    return !ZSTD_isError(filled) && filled % PLANE_COUNT == 0 &&
           restore_times(&pages, planes, filled / PLANE_COUNT);
}
