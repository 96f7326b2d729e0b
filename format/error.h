/* The error domain of the file format and of everything built on it. */
#pragma once

#include <glib.h>

#define WEFT_ERROR (weft_error_quark())
GQuark weft_error_quark(void);

/* Every message names the cause and the remedy, and is fit to show as it is. */
typedef enum {
    WEFT_ERROR_FAILED,
    WEFT_ERROR_NOT_A_TRACE,
    WEFT_ERROR_DAMAGED,
    WEFT_ERROR_UNSUPPORTED, /* recognised, but not something that Weft reads */
    WEFT_ERROR_TOO_LARGE,   /* past a documented limit */
    WEFT_ERROR_NOT_PERMITTED,
    WEFT_ERROR_NO_MATCH, /* a time range, process or thread that the trace does not have */
} WeftError;
