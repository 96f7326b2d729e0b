/* Sends modules, frames and stacks to a sink, each once. */
#pragma once

#include "symbols/process/code_site.h"
#include "symbols/sink.h"

typedef struct {
    WeftUnwindSink sink;
    GHashTable *stacks;
    GArray *source_frames;
    GHashTable *script_modules; /* ids by path */
    GHashTable *script_frames;
} WeftEmitter;

void weft_emitter_init(WeftEmitter *emitter, const WeftUnwindSink *sink);
void weft_emitter_deinit(WeftEmitter *emitter);

uint32_t weft_emitter_module(WeftEmitter *emitter, WeftBinary *binary);

/* The stack that has the frames of `site` under `caller`. */
uint32_t weft_emitter_push(WeftEmitter *emitter, uint32_t caller, WeftCodeSite *site,
                           bool is_tail_call);

/* A place in a source file that an interpreter runs. */
typedef struct {
    const char *file;
    const char *function;
    uint32_t first_line; /* of the function */
    uint32_t line;       /* 0 if not known */
} WeftScriptLine;

uint32_t weft_emitter_push_script(WeftEmitter *emitter, uint32_t caller,
                                  const WeftScriptLine *place);
