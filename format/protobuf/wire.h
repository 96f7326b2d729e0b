/* Protocol Buffers' wire format, read in place and written without a schema.
 *
 *     WeftProto message = weft_proto(bytes, size);
 *     for (WeftProtoField field; weft_proto_next(&message, &field);)
 *         ...
 *
 * docs/internals/performance.md has the measurement that speaks against a library. */
#pragma once

#include "format/cursor.h"

typedef enum {
    WEFT_WIRE_VARINT = 0,
    WEFT_WIRE_FIXED64 = 1,
    WEFT_WIRE_BYTES = 2,
    WEFT_WIRE_FIXED32 = 5,
} WeftWireType;

/* What is left of a message, a string or a packed array. Reading stops before what is malformed,
 * so a message was sound if nothing is left of it afterwards. */
typedef struct {
    const uint8_t *next;
    const uint8_t *end;
} WeftProto;

/* A field of the wrong type reads as 0 or as empty. */
typedef struct {
    uint32_t number;
    WeftWireType type;
    uint64_t value;
    WeftProto bytes;
} WeftProtoField;

static inline WeftProto weft_proto(const void *bytes, size_t size)
{
    const uint8_t *first = bytes ? bytes : (const void *)"";
    return (WeftProto){first, first + size};
}

static inline size_t weft_proto_left(WeftProto message)
{
    return (size_t)((uintptr_t)message.end - (uintptr_t)message.next);
}

/* For weft_proto_varint(): the size of a number of any length, or 0 if it is malformed. */
size_t weft_proto_long_varint(WeftProto bytes, uint64_t *value);

/* The number at the start of eight bytes. Returns its size, or 0 if it is longer than they are.
 * Short ones take branches, so that the processor need not wait to learn where the next begins. */
__attribute__((always_inline)) static inline size_t weft_proto_word_varint(uint64_t word,
                                                                           uint64_t *value)
{
    if (!(word & 0x80)) {
        *value = word & 0x7f;
        return 1;
    }
    if (!(word & 0x8000)) {
        *value = (word & 0x7f) | (word >> 1 & 0x3f80);
        return 2;
    }
    if (!(word & 0x800000)) {
        *value = (word & 0x7f) | (word >> 1 & 0x3f80) | (word >> 2 & 0x1fc000);
        return 3;
    }
    const uint64_t high_bits = UINT64_C(0x8080808080808080);
    const uint64_t ends = ~word & high_bits;
    if (G_UNLIKELY(!ends))
        return 0;
    /* The bytes up to the first that ends the number, with their groups of 7 bits closed up. */
    uint64_t bits = word & (ends ^ (ends - 1)) & ~high_bits;
    bits = (bits & UINT64_C(0x007f007f007f007f)) | (bits & UINT64_C(0x7f007f007f007f00)) >> 1;
    bits = (bits & UINT64_C(0x00003fff00003fff)) | (bits & UINT64_C(0x3fff00003fff0000)) >> 2;
    *value = (bits & UINT64_C(0x0fffffff)) | (bits >> 32) << 28;
    return (size_t)__builtin_ctzll(ends) / 8 + 1;
}

/* The next number of a packed array. */
__attribute__((always_inline)) static inline bool weft_proto_varint(WeftProto *packed,
                                                                    uint64_t *value)
{
    const size_t left = weft_proto_left(*packed);
    if (G_UNLIKELY(left == 0))
        return false;
    if (G_LIKELY(*packed->next < 0x80)) {
        *value = *packed->next++;
        return true;
    }
    if (left >= 2 && packed->next[1] < 0x80) {
        *value = (packed->next[0] & 0x7fU) | (uint64_t)packed->next[1] << 7;
        packed->next += 2;
        return true;
    }
    size_t size = left >= 8 ? weft_proto_word_varint(weft_load_u64(packed->next), value) : 0;
    if (size == 0) {
        uint64_t number = 0;
        size = weft_proto_long_varint(*packed, &number);
        *value = number;
    }
    packed->next += size;
    return size > 0;
}

__attribute__((always_inline)) static inline bool weft_proto_next(WeftProto *message,
                                                                  WeftProtoField *field)
{
    WeftProto rest = *message;
    uint64_t key, value = 0;
    if (!weft_proto_varint(&rest, &key) || key < 8 || key > UINT32_MAX)
        return false;
    const WeftWireType type = key & 7;
    const uint8_t *first;
    if (type == WEFT_WIRE_VARINT) {
        if (!weft_proto_varint(&rest, &value))
            return false;
        first = rest.next;
    } else if (type == WEFT_WIRE_BYTES) {
        uint64_t size;
        if (!weft_proto_varint(&rest, &size) || size > weft_proto_left(rest))
            return false;
        first = rest.next;
        rest.next += size;
    } else if (type == WEFT_WIRE_FIXED64 && weft_proto_left(rest) >= 8) {
        value = weft_load_u64(rest.next);
        first = rest.next += 8;
    } else if (type == WEFT_WIRE_FIXED32 && weft_proto_left(rest) >= 4) {
        value = weft_load_u32(rest.next);
        first = rest.next += 4;
    } else {
        return false;
    }
    message->next = rest.next;
    *field = (WeftProtoField){(uint32_t)(key >> 3), type, value, {first, rest.next}};
    return true;
}

/* Sets `fields[n]` to the last field with the number n, for each n below `count`. One that is
 * absent has the number 0. Returns whether the message is sound. */
bool weft_proto_gather(WeftProto message, WeftProtoField *fields, size_t count);

/* Declares the array `name`, and gathers into it the fields up to the number `last`. */
#define WEFT_PROTO_FIELDS(name, message, last)                                                     \
    WeftProtoField name[(last) + 1];                                                               \
    weft_proto_gather(message, name, (last) + 1)

/* Replaces the contents of `values`, an array of uint64_t, with a repeated field, packed or not. */
void weft_proto_numbers(WeftProto message, uint32_t number, GArray *values);

/* A copy that ends at the first NUL. */
char *weft_proto_string(WeftProto bytes);
bool weft_proto_is(WeftProto bytes, const char *text);

/* Writing. A negative number is cast, as the types int32 and int64 require. */
void weft_proto_put_varint(GByteArray *out, uint64_t value);
void weft_proto_put_number(GByteArray *out, uint32_t field, uint64_t value);
void weft_proto_put_bytes(GByteArray *out, uint32_t field, const void *bytes, size_t size);
void weft_proto_put_string(GByteArray *out, uint32_t field, const char *text);

/* Starts a nested message or a packed array, and returns what to end it with. */
guint weft_proto_open(GByteArray *out, uint32_t field);
void weft_proto_close(GByteArray *out, guint start);
