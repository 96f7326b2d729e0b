/* Walks the events of one page of the kernel's ring buffer, for either word size.
 *
 *     WeftPage page;
 *     WeftPageEvent event;
 *     weft_page_open(&page, bytes, page_size, long_size);
 *     while (weft_page_next(&page, &event))
 *         ...
 *
 * A page is a 64-bit time, a word with the size of its data and two flags, and the data. Each entry
 * starts with 5 bits that give its type or length, and 27 bits of time since the entry before. */
#pragma once

#include "format/cursor.h"

/* Linux uses 4 KiB to 256 KiB pages, and lets a sub-buffer span several. */
#define WEFT_MIN_PAGE_SIZE 256
#define WEFT_MAX_PAGE_SIZE (8 << 20)

enum {
    WEFT_ENTRY_LONG = 0,       /* an event whose length is in the next word */
    WEFT_ENTRY_SHORT_MAX = 28, /* up to here, an event of that many 4-byte words */
    WEFT_ENTRY_PADDING = 29,   /* a discarded event; with no time, the rest of the page */
    WEFT_ENTRY_TIME_EXTEND = 30,
    WEFT_ENTRY_TIME_STAMP = 31, /* the low 59 bits of the time itself */
    WEFT_ENTRY_TYPE_BITS = 5,
    WEFT_ENTRY_DELTA_BITS = 27,
    WEFT_ENTRY_STAMP_BITS = 59,
};

#define WEFT_PAGE_MISSED_EVENTS (UINT32_C(1) << 31)
#define WEFT_PAGE_MISSED_STORED (UINT32_C(1) << 30) /* their count follows the data */
#define WEFT_PAGE_SIZE_MASK ((UINT32_C(1) << 27) - 1)

typedef struct {
    const uint8_t *next;
    const uint8_t *end;
    uint64_t time;         /* of the page's start, then of the last entry read */
    uint64_t missed_count; /* 0 if not known */
    bool has_missed;       /* the kernel dropped events before this page */
    bool is_damaged;       /* the page or one of its entries claims more bytes than there are */
} WeftPage;

typedef struct {
    int64_t time;
    const uint8_t *data; /* starts with the 16-bit id of its format */
    uint32_t size;       /* at least 4 */
} WeftPageEvent;

/* `size` is less than the page size for a page that was read short. */
static inline void weft_page_open(WeftPage *page, const void *bytes, size_t size,
                                  uint32_t long_size)
{
    WeftCursor cursor = weft_cursor(bytes, size);
    uint64_t time = weft_cursor_u64(&cursor);
    uint64_t commit = weft_cursor_word(&cursor, long_size);
    WeftCursor data = weft_cursor_part(&cursor, commit & WEFT_PAGE_SIZE_MASK);
    *page = (WeftPage){
        .next = data.data,
        .end = data.data + data.size,
        .time = time,
        .has_missed = commit & WEFT_PAGE_MISSED_EVENTS,
        .is_damaged = data.failed,
    };
    if (page->has_missed && (commit & WEFT_PAGE_MISSED_STORED))
        page->missed_count = weft_cursor_word(&cursor, long_size);
}

static inline bool weft_page_give_up(WeftPage *page)
{
    page->is_damaged = true;
    page->next = page->end;
    return false;
}

static inline void weft_page_set_time(WeftPage *page, uint32_t type, uint64_t value)
{
    const uint64_t wrap = UINT64_C(1) << WEFT_ENTRY_STAMP_BITS;
    if (type == WEFT_ENTRY_TIME_EXTEND) {
        page->time += value;
        return;
    }
    uint64_t high_bits = page->time & ~(wrap - 1);
    bool has_wrapped = high_bits && (high_bits | value) < page->time;
    page->time = (high_bits | value) + (has_wrapped ? wrap : 0);
}

/* Returns false at the end of the page, and at a damaged entry. */
static inline bool weft_page_next(WeftPage *page, WeftPageEvent *event)
{
    while (page->end - page->next >= 4) {
        uint32_t head = weft_load_u32(page->next);
        uint32_t type = head & ((1 << WEFT_ENTRY_TYPE_BITS) - 1);
        uint32_t delta = head >> WEFT_ENTRY_TYPE_BITS;
        const uint8_t *data = page->next + 4;
        size_t size = (size_t)type * 4;

        if (G_UNLIKELY(type == WEFT_ENTRY_LONG || type > WEFT_ENTRY_SHORT_MAX)) {
            if (type == WEFT_ENTRY_PADDING && delta == 0)
                break;
            if (page->end - data < 4)
                return weft_page_give_up(page);
            uint32_t word = weft_load_u32(data);
            data += 4;
            if (type >= WEFT_ENTRY_TIME_EXTEND) {
                weft_page_set_time(page, type, (uint64_t)word << WEFT_ENTRY_DELTA_BITS | delta);
                page->next = data;
                continue;
            }
            /* The length counts its own word. */
            if (word < (type == WEFT_ENTRY_LONG ? 8 : 4))
                return weft_page_give_up(page);
            size = ((size_t)word - 4 + 3) & ~(size_t)3;
        }
        if (G_UNLIKELY(size > (size_t)(page->end - data)))
            return weft_page_give_up(page);
        page->next = data + size;
        page->time += delta;
        if (G_LIKELY(type != WEFT_ENTRY_PADDING)) {
            *event = (WeftPageEvent){(int64_t)page->time, data, (uint32_t)size};
            return true;
        }
    }
    return false;
}
