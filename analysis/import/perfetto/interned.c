#include "analysis/import/perfetto/interned.h"

typedef struct {
    uint64_t id;
    uint32_t scope;
    uint32_t table;
    WeftProto message;
} Entry;

void weft_interned_init(WeftRowSet *interned)
{
    weft_row_set_init(interned, sizeof(Entry), offsetof(Entry, message));
}

void weft_interned_add(WeftRowSet *interned, uint32_t scope, WeftProto data)
{
    for (WeftProtoField field; weft_proto_next(&data, &field);) {
        WEFT_PROTO_FIELDS(fields, field.bytes, ENTRY_ID);
        const Entry entry = {fields[ENTRY_ID].value, scope, field.number, field.bytes};
        *(Entry *)weft_row_set_get(interned, &entry) = entry;
    }
}

uint32_t weft_interned_find(const WeftRowSet *interned, uint32_t scope, uint32_t table, uint64_t id)
{
    return weft_row_set_find(interned, &(Entry){.id = id, .scope = scope, .table = table});
}

WeftProto weft_interned_message(const WeftRowSet *interned, uint32_t scope, uint32_t table,
                                uint64_t id)
{
    const uint32_t row = weft_interned_find(interned, scope, table, id);
    return row == UINT32_MAX ? weft_proto(NULL, 0)
                             : g_array_index(interned->rows, Entry, row).message;
}

WeftProto weft_interned_string(const WeftRowSet *interned, uint32_t scope, uint32_t table,
                               uint64_t id)
{
    WEFT_PROTO_FIELDS(fields, weft_interned_message(interned, scope, table, id), ENTRY_STRING);
    return fields[ENTRY_STRING].bytes;
}
