#include "format/protobuf/wire.h"

#define MAX_VARINT_SIZE 10

size_t weft_proto_long_varint(WeftProto bytes, uint64_t *value)
{
    const size_t most = MIN(weft_proto_left(bytes), MAX_VARINT_SIZE);
    uint64_t sum = 0;
    for (size_t i = 0; i < most; i++) {
        sum |= (uint64_t)(bytes.next[i] & 0x7f) << 7 * i;
        if (bytes.next[i] < 0x80) {
            *value = sum;
            return i + 1;
        }
    }
    return 0;
}

bool weft_proto_gather(WeftProto message, WeftProtoField *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fields[i] = (WeftProtoField){.bytes = weft_proto(NULL, 0)};
    for (WeftProtoField field; weft_proto_next(&message, &field);)
        if (field.number < count)
            fields[field.number] = field;
    return weft_proto_left(message) == 0;
}

void weft_proto_numbers(WeftProto message, uint32_t number, GArray *values)
{
    g_array_set_size(values, 0);
    for (WeftProtoField field; weft_proto_next(&message, &field);) {
        if (field.number != number)
            continue;
        if (field.type != WEFT_WIRE_BYTES)
            g_array_append_val(values, field.value);
        while (weft_proto_varint(&field.bytes, &field.value))
            g_array_append_val(values, field.value);
    }
}

char *weft_proto_string(WeftProto bytes)
{
    return g_strndup(bytes.next ? (const char *)bytes.next : "", weft_proto_left(bytes));
}

bool weft_proto_is(WeftProto bytes, const char *text)
{
    const size_t size = strlen(text);
    return weft_proto_left(bytes) == size && (size == 0 || memcmp(bytes.next, text, size) == 0);
}

static guint encode_varint(uint8_t *bytes, uint64_t value)
{
    guint size = 0;
    for (; value > 0x7f; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size] = (uint8_t)value;
    return size + 1;
}

void weft_proto_put_varint(GByteArray *out, uint64_t value)
{
    uint8_t bytes[MAX_VARINT_SIZE];
    g_byte_array_append(out, bytes, encode_varint(bytes, value));
}

static void put_head(GByteArray *out, uint32_t field, WeftWireType type, uint64_t value)
{
    uint8_t bytes[2 * MAX_VARINT_SIZE];
    const guint key_size = encode_varint(bytes, (uint64_t)field << 3 | type);
    g_byte_array_append(out, bytes, key_size + encode_varint(bytes + key_size, value));
}

void weft_proto_put_number(GByteArray *out, uint32_t field, uint64_t value)
{
    put_head(out, field, WEFT_WIRE_VARINT, value);
}

void weft_proto_put_bytes(GByteArray *out, uint32_t field, const void *bytes, size_t size)
{
    put_head(out, field, WEFT_WIRE_BYTES, size);
    g_byte_array_append(out, bytes, (guint)size);
}

void weft_proto_put_string(GByteArray *out, uint32_t field, const char *text)
{
    weft_proto_put_bytes(out, field, text, strlen(text));
}

guint weft_proto_open(GByteArray *out, uint32_t field)
{
    put_head(out, field, WEFT_WIRE_BYTES, 0);
    return out->len;
}

/* One byte was left for the size, so a longer message has to move. */
void weft_proto_close(GByteArray *out, guint start)
{
    const guint size = out->len - start;
    uint8_t bytes[MAX_VARINT_SIZE];
    const guint extra = encode_varint(bytes, size) - 1;
    if (extra > 0) {
        g_byte_array_set_size(out, out->len + extra);
        memmove(out->data + start + extra, out->data + start, size);
    }
    memcpy(out->data + start - 1, bytes, extra + 1);
}
