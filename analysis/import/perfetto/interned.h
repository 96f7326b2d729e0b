/* What packets define once and then refer to by id.
 *
 * An id holds for one writer until that clears its state. Each such stretch has a number of its own
 * here, its scope, so that an id can still be looked up when the whole file has been read. */
#pragma once

#include "analysis/model/index/row_set.h"
#include "format/protobuf/perfetto.h"

void weft_interned_init(WeftRowSet *interned);

/* Adds the entries of an InternedData message. */
void weft_interned_add(WeftRowSet *interned, uint32_t scope, WeftProto data);

/* The number of an entry, or UINT32_MAX. `table` is a field of InternedData. */
uint32_t weft_interned_find(const WeftRowSet *interned, uint32_t scope, uint32_t table,
                            uint64_t id);

/* An entry's message, and the string in it. Both are empty if there is no such entry. */
WeftProto weft_interned_message(const WeftRowSet *interned, uint32_t scope, uint32_t table,
                                uint64_t id);
WeftProto weft_interned_string(const WeftRowSet *interned, uint32_t scope, uint32_t table,
                               uint64_t id);
