/* Sends modules, frames and stacks to a sink, each once. */
#pragma once

#include "symbols/place.h"
#include "symbols/sink.h"

typedef struct {
    WeftUnwindSink sink;
    GHashTable *stacks;
    GArray *source_frames;
} WeftEmitter;

void weft_emitter_init(WeftEmitter *emitter, const WeftUnwindSink *sink);
void weft_emitter_deinit(WeftEmitter *emitter);

uint32_t weft_emitter_module(WeftEmitter *emitter, WeftBinary *binary);

/* The stack that has the frames of `place` under `caller`. */
uint32_t weft_emitter_push(WeftEmitter *emitter, uint32_t caller, WeftPlace *place,
                           bool is_tail_call);
