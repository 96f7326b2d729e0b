/* The tables of a pprof profile, which turn its lists of locations into stacks. */
#pragma once

#include "analysis/import/input.h"
#include "format/protobuf/wire.h"

/* The fields of profile.proto's Profile. */
enum {
    WEFT_PPROF_SAMPLE_TYPE = 1,
    WEFT_PPROF_SAMPLE = 2,
    WEFT_PPROF_MAPPING = 3,
    WEFT_PPROF_LOCATION = 4,
    WEFT_PPROF_FUNCTION = 5,
    WEFT_PPROF_STRING = 6,
    WEFT_PPROF_PERIOD_TYPE = 11,
    WEFT_PPROF_PERIOD = 12,
};

typedef struct WeftPprofStacks WeftPprofStacks;

WeftPprofStacks *weft_pprof_stacks_create(const WeftInput *input);
void weft_pprof_stacks_destroy(WeftPprofStacks *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftPprofStacks, weft_pprof_stacks_destroy)

/* Safe to show; empty if there is none with this index. */
const char *weft_pprof_string(const WeftPprofStacks *tables, uint64_t index);
/* The file name of the first mapping, or NULL. */
const char *weft_pprof_program(const WeftPprofStacks *tables);

/* `locations` has ids (uint64_t), the innermost first. */
uint32_t weft_pprof_add_stack(WeftPprofStacks *tables, const GArray *locations);
/* How often an id or an index led nowhere. */
uint64_t weft_pprof_dangling_count(const WeftPprofStacks *tables);
