/* What `weft record` shows on standard error. */
#pragma once

#include "capture/options.h"

/* The caller sets the first two, and leaves the rest zero. */
typedef struct {
    bool is_quiet;
    bool is_for_program; /* the status comes as lines to parse */
    bool is_terminal;
    bool has_status; /* the terminal's last line is the status */
} WeftRecordDisplay;

/* `display` must outlive it. */
WeftRecordListener weft_record_display_listener(WeftRecordDisplay *display);

/* Takes the status off the terminal. */
void weft_record_display_clear(WeftRecordDisplay *display);

/* Says that the file at `path` has been written. */
void weft_record_display_summarise(WeftRecordDisplay *display, const char *path,
                                   const WeftRecordStatus *status);
