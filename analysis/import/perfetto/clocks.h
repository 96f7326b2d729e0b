/* Converts the times of packets to one clock: the boot clock, which ftrace's events are on. */
#pragma once

#include "analysis/model/index/row_set.h"
#include "format/protobuf/perfetto.h"

typedef struct {
    WeftRowSet clocks;
    uint32_t primary; /* the clock of a packet that names none */
} Clocks;

void weft_clocks_init(Clocks *clocks);
void weft_clocks_deinit(Clocks *clocks);

void weft_clocks_add_snapshot(Clocks *clocks, uint32_t sequence, WeftProto snapshot);

/* Call it once for each timestamp, since some clocks count from the one before. `clock` is 0 for
 * the primary one. Returns false for a writer's own clock that no snapshot has defined. */
bool weft_clocks_convert(Clocks *clocks, uint32_t sequence, uint32_t clock, uint64_t stamp,
                         int64_t *time);
