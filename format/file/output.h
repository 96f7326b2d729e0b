/* Writing files that tell of a trace: whole or not at all, and as private as the trace. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Need not check its writes. */
typedef bool WeftOutputWriter(const void *data, FILE *out, GError **error);

typedef struct {
    WeftOutputWriter *write;
    const void *data;
    bool is_private; /* the file is for its owner alone */
} WeftFileOutput;

/* A failure to write is a G_FILE_ERROR, whose message has no remedy. `name` is for that message. */
bool weft_file_output_to_stream(WeftFileOutput output, FILE *out, const char *name, GError **error);
/* A regular file is replaced only once its successor is whole, and never becomes more public. */
bool weft_file_output_to_path(WeftFileOutput output, const char *path, GError **error);
/* The same for bytes, which are on the disk before they replace anything. */
bool weft_file_save(const char *path, const void *bytes, size_t size, bool is_private,
                    GError **error);

/* For these two, "-" is a standard stream. */

/* Whether not everybody may read it. A folder is as private as any file in it. */
bool weft_file_is_private(const char *input);
bool weft_file_is_same(const char *input, const char *output);
