#include "capture/kernel/uprobes.h"

#include "capture/kernel/procfs.h"
#include "capture/kernel/tracepoint.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

char *weft_uprobes_group(const char *instance_name)
{
    return g_strdelimit(g_strdup(instance_name), "-", '_');
}

static bool send_command(const char *command)
{
    g_autofree char *path = g_build_filename(weft_tracefs_find(NULL), "uprobe_events", NULL);
    /* Truncating the file would remove everybody's probes. */
    const int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_done = write(fd, command, strlen(command)) > 0;
    const int cause = errno;
    close(fd);
    errno = cause;
    return is_done;
}

bool weft_uprobes_add(const char *group, const char *event, int fd, uint64_t offset,
                      const char *arguments)
{
    /* The kernel cannot parse a path with spaces in it, and this one has none. */
    g_autofree char *command = g_strdup_printf("p:%s/%s /proc/self/fd/%d:0x%" PRIx64 " %s\n", group,
                                               event, fd, offset, arguments);
    return send_command(command);
}

bool weft_uprobes_remove(const char *instance_name)
{
    g_autofree char *group = weft_uprobes_group(instance_name);
    g_autofree char *folder = g_build_filename(weft_tracefs_find(NULL), "events", group, NULL);
    if (access(folder, F_OK) != 0)
        return true;
    g_autofree char *listing = weft_proc_text("%s/uprobe_events", weft_tracefs_find(NULL));
    g_autofree char *prefix = g_strdup_printf("p:%s/", group);
    g_auto(GStrv) lines = g_strsplit(listing ? listing : "", "\n", -1);
    bool is_removed = true;
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, prefix))
            continue;
        /* This takes all of the event's probes, so its other lines find nothing. */
        (*line)[0] = '-';
        (*line)[strcspn(*line, " ")] = '\0';
        is_removed &= send_command(*line) || errno == ENOENT;
    }
    return is_removed;
}
