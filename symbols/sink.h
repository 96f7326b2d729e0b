/* Where an unwinder sends the modules, frames and stacks that it finds.
 *
 * Each is sent once, before whatever uses it. Its record has no id: the sink gives it one. Strings
 * are never NULL, and last only for the call. */
#pragma once

#include "format/records.h"

typedef struct {
    uint32_t (*add_module)(void *data, const WeftModuleRecord *module);
    uint32_t (*add_frame)(void *data, const WeftFrameRecord *frame);
    uint32_t (*add_stack)(void *data, uint32_t caller, uint32_t frame);
    void *data;
} WeftUnwindSink;
