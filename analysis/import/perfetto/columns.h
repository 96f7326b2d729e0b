/* The packed arrays of compact events, read many numbers at a time. */
#pragma once

#include "format/protobuf/wire.h"

/* Takes up to `most` numbers, and returns how many there were. The other values are set to 0. */
uint32_t weft_column_read(WeftProto *column, uint64_t *values, uint32_t most);

/* The same without looking at them. */
uint32_t weft_column_skip(WeftProto *column, uint32_t most);
