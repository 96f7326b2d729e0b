/* Packs one CPU's events into ring-buffer pages, as the kernel would. */
#pragma once

#include "format/page.h"

typedef struct WeftPageBuilder WeftPageBuilder;

/* Receives each finished page, which is valid only during the call. */
typedef void (*WeftPageSink)(uint32_t cpu, const void *page, size_t size, void *data);

WeftPageBuilder *weft_page_builder_create(uint32_t cpu, uint32_t page_size, uint32_t long_size,
                                          WeftPageSink sink, void *data);
/* Does not flush. */
void weft_page_builder_destroy(WeftPageBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftPageBuilder, weft_page_builder_destroy)

/* Adds an event's bytes, padded to a multiple of 4. Returns false if no page could hold them. */
bool weft_page_builder_add(WeftPageBuilder *builder, int64_t time, const void *data, size_t size);

/* Marks that events were lost before the next one. `count` is 0 if not known. */
void weft_page_builder_lose(WeftPageBuilder *builder, uint64_t count);

/* Ends the current page. A loss that no event follows gets an empty page. */
void weft_page_builder_flush(WeftPageBuilder *builder);

/* What tracefs's events/header_page and events/header_event say of such pages. */
char *weft_page_header_text(uint32_t page_size, uint32_t long_size);
const char *weft_page_entry_text(void);
