/* Creates a recording's file without ever harming an earlier one.
 *
 * The file starts under a temporary name, and takes its real one only when the recording is under
 * way. A file that had that name is kept with ".old" added. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int fd;
    char *path;           /* with symbolic links resolved */
    char *temporary_path; /* NULL once committed, and for a device or a pipe */
} WeftOutputFile;

/* Fails unless `path` can be written and its disk has room. */
WeftOutputFile *weft_output_file_create(const char *path, GError **error);
bool weft_output_file_commit(WeftOutputFile *file, GError **error);
/* Removes a file that was not committed. */
void weft_output_file_destroy(WeftOutputFile *file);
