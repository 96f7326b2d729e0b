/* The one bounds-checked cursor for binary input, which is all little-endian.
 *
 * A read past the end returns zero or NULL, fails the cursor and leaves its offset at that read.
 * Every later read fails too, so a parser reads a whole structure and then checks once. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Unaligned access to bytes that the caller has already checked. */
static inline uint16_t weft_load_u16(const void *bytes)
{
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return GUINT16_FROM_LE(value);
}

static inline uint32_t weft_load_u32(const void *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return GUINT32_FROM_LE(value);
}

static inline uint64_t weft_load_u64(const void *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return GUINT64_FROM_LE(value);
}

/* Stores the low `size` bytes of `value`. */
static inline void weft_store(void *bytes, uint64_t value, size_t size)
{
    value = GUINT64_TO_LE(value);
    memcpy(bytes, &value, size);
}

typedef struct {
    const uint8_t *data;
    size_t size;
    size_t offset;
    bool failed;
} WeftCursor;

static inline WeftCursor weft_cursor(const void *data, size_t size)
{
    return (WeftCursor){.data = data ? data : (const void *)"", .size = size};
}

static inline size_t weft_cursor_left(const WeftCursor *cursor)
{
    return cursor->failed ? 0 : cursor->size - cursor->offset;
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *weft_cursor_take(WeftCursor *cursor, uint64_t size)
{
    if (G_UNLIKELY(cursor->failed || size > cursor->size - cursor->offset)) {
        cursor->failed = true;
        return NULL;
    }
    const uint8_t *bytes = cursor->data + cursor->offset;
    cursor->offset += size;
    return bytes;
}

static inline bool weft_cursor_skip(WeftCursor *cursor, uint64_t size)
{
    weft_cursor_take(cursor, size);
    return !cursor->failed;
}

static inline bool weft_cursor_seek(WeftCursor *cursor, uint64_t offset)
{
    if (offset > cursor->size)
        cursor->failed = true;
    if (!cursor->failed)
        cursor->offset = offset;
    return !cursor->failed;
}

/* A cursor of its own over the next `size` bytes; a failed one if they are not there. */
static inline WeftCursor weft_cursor_part(WeftCursor *cursor, uint64_t size)
{
    const uint8_t *bytes = weft_cursor_take(cursor, size);
    WeftCursor part = weft_cursor(bytes, bytes ? size : 0);
    part.failed = !bytes;
    return part;
}

static inline uint8_t weft_cursor_u8(WeftCursor *cursor)
{
    const uint8_t *bytes = weft_cursor_take(cursor, 1);
    return bytes ? *bytes : 0;
}

static inline uint16_t weft_cursor_u16(WeftCursor *cursor)
{
    const uint8_t *bytes = weft_cursor_take(cursor, 2);
    return bytes ? weft_load_u16(bytes) : 0;
}

static inline uint32_t weft_cursor_u32(WeftCursor *cursor)
{
    const uint8_t *bytes = weft_cursor_take(cursor, 4);
    return bytes ? weft_load_u32(bytes) : 0;
}

static inline uint64_t weft_cursor_u64(WeftCursor *cursor)
{
    const uint8_t *bytes = weft_cursor_take(cursor, 8);
    return bytes ? weft_load_u64(bytes) : 0;
}

/* An unsigned word of `size` bytes, which is 4 or 8. */
static inline uint64_t weft_cursor_word(WeftCursor *cursor, size_t size)
{
    return size == 4 ? weft_cursor_u32(cursor) : weft_cursor_u64(cursor);
}

/* Unsigned LEB128. */
static inline uint64_t weft_cursor_varint(WeftCursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = weft_cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return cursor->failed ? 0 : value;
    }
    cursor->failed = true;
    return 0;
}

/* A NUL-terminated string inside the input; "" if it has no end. */
static inline const char *weft_cursor_string(WeftCursor *cursor)
{
    const uint8_t *start = cursor->data + cursor->offset;
    const uint8_t *end = memchr(start, 0, weft_cursor_left(cursor));
    if (!end) {
        cursor->failed = true;
        return "";
    }
    cursor->offset += (size_t)(end - start) + 1;
    return (const char *)start;
}

/* Steps over `expected` if it comes next. A mismatch does not fail the cursor. */
static inline bool weft_cursor_accept(WeftCursor *cursor, const void *expected, size_t size)
{
    return weft_cursor_left(cursor) >= size &&
           memcmp(cursor->data + cursor->offset, expected, size) == 0 &&
           weft_cursor_skip(cursor, size);
}
