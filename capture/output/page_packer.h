/* Gathers each CPU's pages into chunks and compresses them, outside any lock. Threads may work on
 * different CPUs at once.
 *
 * At first it holds full chunks back until it is told to pack them, since compressing is half of
 * what a storm costs the recorder, and a short run is over by then. */
#pragma once

#include "format/records.h"

#include <glib.h>

/* Bytes: about 300,000 events, which a storm on two CPUs takes half a second for. */
#define WEFT_MAX_HELD_PAGES ((size_t)32 << 20)

typedef struct WeftPagePacker WeftPagePacker;

/* Receives what weft_split_pages_pack() made of `size` bytes, in each CPU's order. */
typedef void (*WeftPackedSink)(void *data, uint32_t cpu, const GByteArray *packed, uint32_t size);

WeftPagePacker *weft_page_packer_create(const WeftSessionRecord *session, WeftPackedSink sink,
                                        void *data);
/* Drops what is not packed. */
void weft_page_packer_destroy(WeftPagePacker *packer);

void weft_page_packer_add(WeftPagePacker *packer, uint32_t cpu, const void *page);
void weft_page_packer_pack(WeftPagePacker *packer, uint32_t cpu);

/* No other thread may be using it during these. */
void weft_page_packer_pack_all(WeftPagePacker *packer);
void weft_page_packer_stop_holding(WeftPagePacker *packer);
