#include "format/proc/cpu_list.h"

#include <glib.h>

bool weft_cpu_list_next(const char **text, uint64_t *first, uint64_t *last)
{
    if (!g_ascii_isdigit(**text))
        return false;
    char *end;
    *first = *last = g_ascii_strtoull(*text, &end, 10);
    if (end[0] == '-' && g_ascii_isdigit(end[1]))
        *last = g_ascii_strtoull(end + 1, &end, 10);
    *text = end + (end[0] == ',' && g_ascii_isdigit(end[1]));
    return true;
}
