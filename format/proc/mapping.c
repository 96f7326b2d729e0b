#include "format/proc/mapping.h"

#include <glib.h>
#include <string.h>
#include <sys/sysmacros.h>

/* Reads a number, and the character after it, which must be `separator` or the end. */
static bool take_number(const char **text, unsigned base, char separator, uint64_t *value)
{
    char *end;
    *value = g_ascii_strtoull(*text, &end, base);
    if (end == *text || (*end != separator && *end != '\0'))
        return false;
    *text = *end ? end + 1 : end;
    return true;
}

bool weft_mapping_parse(const char *line, WeftMapping *mapping)
{
    *mapping = (WeftMapping){0};
    if (!take_number(&line, 16, '-', &mapping->start) ||
        !take_number(&line, 16, ' ', &mapping->end) || strspn(line, "rwxps-") != 4)
        return false;
    mapping->is_executable = line[2] == 'x';
    mapping->is_shared = line[3] == 's';
    line += 4;

    uint64_t major;
    uint64_t minor;
    if (!take_number(&line, 16, ' ', &mapping->file_offset) ||
        !take_number(&line, 16, ':', &major) || !take_number(&line, 16, ' ', &minor) ||
        !take_number(&line, 10, ' ', &mapping->inode))
        return false;
    mapping->device = makedev((unsigned)major, (unsigned)minor);
    mapping->path = line + strspn(line, " ");
    return mapping->start < mapping->end;
}
