#include "analysis/query/profile/source_text.h"

#include <glib/gstdio.h>
#include <string.h>

/* A trace names the file, and anything larger than this is not source text. */
#define LARGEST_SOURCE_BYTES (16 << 20)

static GStrv read_lines(const char *path)
{
    GStatBuf status;
    g_autofree char *text = NULL;
    if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > LARGEST_SOURCE_BYTES || !g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    return g_strsplit(text, "\n", -1);
}

GStrv weft_source_text_find(const char *file, const char *const *folders)
{
    for (const char *end = file; folders && end; end = strchr(end + 1, '/')) {
        for (const char *const *folder = folders; *folder; folder++) {
            g_autofree char *path = g_build_filename(*folder, end, NULL);
            GStrv lines = read_lines(path);
            if (lines)
                return lines;
        }
    }
    return read_lines(file);
}
