/* The command-line options that say how to load a trace, for `weft` and the viewer alike. */
#pragma once

#include "analysis/import/load.h"

typedef struct {
    double from; /* seconds from the start of the trace */
    double to;   /* infinite for its end */
    GStrv symbols;
    GStrv own;
    char *primitives;
    WeftDownloadPolicy downloads;
} WeftLoadArguments;

typedef enum {
    WEFT_ARGUMENTS_RANGE = 1 << 0,
    WEFT_ARGUMENTS_SYMBOLS = 1 << 1,
    WEFT_ARGUMENTS_DOWNLOADS = 1 << 2,
    WEFT_ARGUMENTS_BLAME = 1 << 3,
    WEFT_ARGUMENTS_ALL = (1 << 4) - 1,
} WeftArgumentKinds;

/* Gives `context` its main group, with the options of these kinds. Callbacks of entries that are
 * added later get `arguments`, so it may be the first member of a larger struct. */
void weft_load_arguments_init(WeftLoadArguments *arguments, WeftArgumentKinds kinds,
                              GOptionContext *context);
void weft_load_arguments_deinit(WeftLoadArguments *arguments);

/* Whether they choose less than the whole trace. */
bool weft_load_arguments_have_range(const WeftLoadArguments *arguments);

/* The result borrows from `arguments`. */
WeftLoadOptions weft_load_arguments_options(const WeftLoadArguments *arguments);

/* Reads the value of an option that is a time: seconds, or a number with s, ms, us or ns. */
bool weft_arguments_parse_seconds(const char *option, const char *value, double *seconds,
                                  GError **error);
