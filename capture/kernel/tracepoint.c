#include "capture/kernel/tracepoint.h"

#include "capture/kernel/procfs.h"

#include <errno.h>
#include <fnmatch.h>
#include <gio/gio.h>
#include <stdlib.h>
#include <tracefs.h>
#include <unistd.h>

const char *weft_tracefs_find(GError **error)
{
    errno = 0;
    const char *folder = tracefs_tracing_dir();
    if (folder && access(folder, R_OK | X_OK) == 0)
        return folder;
    const int cause = errno ? errno : ENODEV;
    g_set_error(error, G_IO_ERROR, (int)g_io_error_from_errno(cause), "tracefs cannot be %s (%s)",
                folder ? "read" : "mounted", g_strerror(cause));
    return NULL;
}

WeftTracefsEvent *weft_tracefs_event_load(const char *system, const char *name)
{
    char *format = tracefs_event_file_read(NULL, system, name, "format", NULL);
    if (!format)
        return NULL;
    WeftTracefsEvent *tracepoint = g_new(WeftTracefsEvent, 1);
    *tracepoint = (WeftTracefsEvent){
        .system = g_strdup(system),
        .name = g_strdup(name),
        .format = format,
        .id = (uint16_t)weft_proc_field(format, "ID:", 0),
    };
    return tracepoint;
}

void weft_tracefs_event_destroy(WeftTracefsEvent *tracepoint)
{
    if (!tracepoint)
        return;
    g_free(tracepoint->system);
    g_free(tracepoint->name);
    free(tracepoint->format);
    g_free(tracepoint);
}

GPtrArray *weft_tracefs_event_match(const char *pattern)
{
    GPtrArray *matches = g_ptr_array_new_with_free_func((GDestroyNotify)weft_tracefs_event_destroy);
    g_autofree char *full = g_strconcat(strchr(pattern, ':') ? "" : "*:", pattern, NULL);
    g_autofree char *all = weft_proc_text("%s/available_events", tracefs_tracing_dir());
    g_auto(GStrv) lines = g_strsplit(all ? all : "", "\n", 0);
    for (char **line = lines; *line; line++) {
        char *colon = strchr(*line, ':');
        if (!colon || fnmatch(full, *line, 0) != 0)
            continue;
        *colon = '\0';
        WeftTracefsEvent *tracepoint = weft_tracefs_event_load(*line, colon + 1);
        if (tracepoint)
            g_ptr_array_add(matches, tracepoint);
    }
    return matches;
}

/* The type before the name is left alone: libtraceevent trips over clang's attributes in it. */
WeftEventField weft_tracefs_event_field(const WeftTracefsEvent *tracepoint, const char *name)
{
    g_autofree char *key = g_strdup_printf(" %s;\toffset:", name);
    const char *found = tracepoint ? strstr(tracepoint->format, key) : NULL;
    const char *size = found ? strstr(found, "\tsize:") : NULL;
    if (!size)
        return (WeftEventField){0};
    return (WeftEventField){(uint32_t)g_ascii_strtoull(found + strlen(key), NULL, 10),
                            (uint32_t)g_ascii_strtoull(size + strlen("\tsize:"), NULL, 10)};
}
