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

/* The next number of a packed array. */
static inline bool weft_proto_varint(WeftProto *packed, uint64_t *value)
{
    const uint8_t *next = packed->next;
    uint64_t sum = 0;
    for (unsigned shift = 0; shift < 64 && next != packed->end; shift += 7) {
        const uint8_t byte = *next++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            packed->next = next;
            *value = sum;
            return true;
        }
    }
    return false;
}

__attribute__((always_inline)) static inline bool weft_proto_next(WeftProto *message,
                                                                  WeftProtoField *field)
{
    WeftProto rest = *message;
    uint64_t key, value = 0, size = 0;
    if (!weft_proto_varint(&rest, &key) || key < 8 || key > UINT32_MAX)
        return false;
    const WeftWireType type = key & 7;
    if (type == WEFT_WIRE_FIXED64 || type == WEFT_WIRE_FIXED32)
        size = type == WEFT_WIRE_FIXED64 ? 8 : 4;
    else if (!(type == WEFT_WIRE_VARINT
                   ? weft_proto_varint(&rest, &value)
                   : type == WEFT_WIRE_BYTES && weft_proto_varint(&rest, &size)))
        return false;
    if (size > weft_proto_left(rest))
        return false;
    if (type == WEFT_WIRE_FIXED64 || type == WEFT_WIRE_FIXED32)
        value = size == 8 ? weft_load_u64(rest.next) : weft_load_u32(rest.next);
    message->next = rest.next + size;
    *field = (WeftProtoField){(uint32_t)(key >> 3),
                              type,
                              value,
                              {rest.next, type == WEFT_WIRE_BYTES ? message->next : rest.next}};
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
