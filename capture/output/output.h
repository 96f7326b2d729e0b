/* The recording that is being written, and the count of what is in it.
 *
 * Any thread may add records, and one at a time the pages of each CPU. The other functions, and the
 * records of progress and of the end, belong to the thread that records. */
#pragma once

#include "capture/options.h"
#include "format/records.h"

#include <glib.h>

typedef struct WeftOutput WeftOutput;

/* It has no file yet, and takes only warnings until it has begun. `listener` must outlive it. */
WeftOutput *weft_output_create(const WeftRecordListener *listener);
void weft_output_destroy(WeftOutput *output);

/* With `is_windowed`, it only checks the path, and keeps what it is given in a WeftWindow. */
bool weft_output_open(WeftOutput *output, const char *path, bool is_windowed, GError **error);
/* Writes the first record, and puts the file in its place. */
bool weft_output_begin(WeftOutput *output, const WeftSessionRecord *session, GError **error);

void weft_output_add(WeftOutput *output, const WeftRecord *record);
void weft_output_add_page(WeftOutput *output, uint32_t cpu, const void *page, size_t size);
/* Writes a CPU's pages now, which the next record of progress would otherwise have to. */
void weft_output_pack_pages(WeftOutput *output, uint32_t cpu);
/* Until this, it puts off packing as long as it can: see page_packer.h. */
void weft_output_stop_holding_pages(WeftOutput *output);
/* Counts events whose loss the pages announce themselves. */
void weft_output_count_lost(WeftOutput *output, uint64_t count);

/* Shows a sentence, and keeps it in the file. It must hold no path or process name. */
void weft_output_warn(WeftOutput *output, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* These are for a windowed output, and do what the window's own functions do. */
bool weft_output_is_segment_full(WeftOutput *output);
bool weft_output_advance_window(WeftOutput *output, int64_t now, int64_t oldest);
bool weft_output_save_window(WeftOutput *output, const char *path, const WeftEndRecord *end,
                             GError **error);

bool weft_output_flush(WeftOutput *output, GError **error);
WeftRecordStatus weft_output_status(WeftOutput *output, int64_t now);
