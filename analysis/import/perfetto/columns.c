#include "analysis/import/perfetto/columns.h"

/* Of eight bytes, the bits that say that a number goes on. */
#define HIGH_BITS UINT64_C(0x8080808080808080)

uint32_t weft_column_read(WeftProto *column, uint64_t *values, uint32_t most)
{
    WeftProto rest = *column;
    uint32_t count = 0;
    while (count + 8 <= most && weft_proto_left(rest) >= 8) {
        const uint64_t word = weft_load_u64(rest.next);
        if (!(word & HIGH_BITS)) {
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++)
                values[count++] = word >> 8 * i & 0xff;
            rest.next += 8;
            continue;
        }
        const size_t size = weft_proto_word_varint(word, &values[count]);
        rest.next += size;
        if (size == 0 && !weft_proto_varint(&rest, &values[count]))
            break;
        count++;
    }
    while (count < most && weft_proto_varint(&rest, &values[count]))
        count++;
    memset(values + count, 0, (most - count) * sizeof *values);
    *column = rest;
    return count;
}

uint32_t weft_column_skip(WeftProto *column, uint32_t most)
{
    const uint8_t *next = column->next;
    uint32_t count = 0;
    for (; count + 8 < most && column->end - next >= 8; next += 8)
        count += (uint32_t)(((~weft_load_u64(next) & HIGH_BITS) >> 7) * (HIGH_BITS >> 7) >> 56);
    while (count < most && next < column->end)
        count += *next++ < 0x80;
    /* A number that never ends is left. */
    while (next > column->next && next[-1] >= 0x80)
        next--;
    column->next = next;
    return count;
}
