/* Turns records into the bytes of a chunk, and back. */
#pragma once

#include "format/cursor.h"
#include "format/records.h"

/* Longer strings are cut when written, so that any record fits in a chunk. */
#define WEFT_MAX_STRING_SIZE (1 << 20)

/* Returns false for a type of record that has no time. */
bool weft_record_time(const WeftRecord *record, int64_t *time);

/* Times are stored as differences: `clock` is 0 at the start of a chunk, and these advance it. */
void weft_record_encode(const WeftRecord *record, int64_t *clock, GByteArray *bytes);

/* Reads the next record of a known type; its strings point into the input. Returns false at the
 * end, and with a failed cursor at a malformed record. */
bool weft_record_decode(WeftCursor *cursor, int64_t *clock, WeftRecord *record);
