/* Numbers the modules, frames and stacks that unwinders find, and writes each to the file. Any
 * thread may use it. */
#pragma once

#include "capture/output/output.h"
#include "symbols/sink.h"

typedef struct WeftStackIds WeftStackIds;

/* With `is_shared`, several unwinders use it, and what more than one of them finds has one id. */
WeftStackIds *weft_stack_ids_create(WeftOutput *output, bool is_shared);
void weft_stack_ids_destroy(WeftStackIds *ids);

WeftUnwindSink weft_stack_ids_sink(WeftStackIds *ids);

/* Every tracepoint's stack ends in frames of the tracing itself, which say nothing of the wait. */
uint32_t weft_stack_ids_without_tracing(WeftStackIds *ids, uint32_t stack);
