/* The last seconds of a recording, held in memory in segments that are dropped whole. Records that
 * others refer to, such as stacks, are kept throughout. One thread may use it at a time. */
#pragma once

#include "format/records.h"

#include <glib.h>
#include <stdbool.h>

/* Bytes. Past this the oldest segments go early, which only a storm of switches brings about. */
#define WEFT_MAX_WINDOW_SIZE ((size_t)256 << 20)

typedef struct WeftWindow WeftWindow;

WeftWindow *weft_window_create(void);
void weft_window_destroy(WeftWindow *window);

/* The first record must be the session's. */
void weft_window_add(WeftWindow *window, const WeftRecord *record);
void weft_window_add_page(WeftWindow *window, uint32_t cpu, const void *page, size_t size);

/* Whether the newest segment has its share of the window's size. */
bool weft_window_is_segment_full(const WeftWindow *window);

/* Starts a segment, and drops those that are not needed to reach back to `oldest`. Returns false if
 * it had to drop more. */
bool weft_window_advance(WeftWindow *window, int64_t now, int64_t oldest);

/* Writes a whole file, and gives its size. */
bool weft_window_save(const WeftWindow *window, const char *path, const WeftEndRecord *end,
                      uint64_t *size, GError **error);
