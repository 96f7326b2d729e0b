#include "capture/stacks/files.h"

#include "capture/kernel/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Never waits, should the path turn out to name a pipe. */
#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

static int open_in_root(WeftHelper *helper, int32_t pid, const char *path)
{
    const int root = weft_helper_open(helper, WEFT_HELPER_ROOT, pid);
    if (root < 0)
        return -1;
    /* Absolute symbolic links must stay inside that root, which needs Linux 5.6. */
    const struct open_how how = {.flags = READ_FLAGS, .resolve = RESOLVE_IN_ROOT};
    int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    if (fd < 0 && errno == ENOSYS)
        fd = openat(root, g_path_skip_root(path), READ_FLAGS);
    close(root);
    return fd;
}

/* Without privileges, this is the one deleted file that can still be reached. */
static int open_deleted_program(const WeftFileRequest *request)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", request->pid);
    g_autofree char *program = g_file_read_link(link, NULL);
    g_autofree char *deleted = g_strconcat(request->path, " (deleted)", NULL);
    return g_strcmp0(program, deleted) == 0 ? open(link, READ_FLAGS) : -1;
}

int weft_files_open(WeftHelper *helper, const WeftFileRequest *request)
{
    int fd = -1;
    if (request->end > request->start) {
        fd = weft_helper_open_mapped(helper, request->pid, request->start, request->end);
        if (fd < 0)
            fd = open_deleted_program(request);
    }
    if (fd < 0 && g_path_is_absolute(request->path))
        fd = open_in_root(helper, request->pid, request->path);
    return fd;
}

WeftJitFolder weft_files_find_jit_folder(WeftHelper *helper, int32_t pid)
{
    g_autofree char *status = weft_proc_text("/proc/%d/status", pid);
    WeftJitFolder place = {
        .folder = open_in_root(helper, pid, "/tmp"),
        .own_pid = (int32_t)weft_proc_field(status, "NSpid:", pid),
        .map = -1,
    };
    if (place.folder < 0 && place.own_pid == pid)
        place.folder = open("/tmp", READ_FLAGS);
    return place;
}

void weft_files_close_jit_folder(WeftJitFolder *place)
{
    if (place->folder >= 0)
        close(g_steal_fd(&place->folder));
    if (place->map >= 0)
        close(g_steal_fd(&place->map));
}

int weft_files_open_jit_map(const WeftJitFolder *place)
{
    g_autofree char *name = g_strdup_printf("perf-%d.map", place->own_pid);
    const int fd = place->folder < 0 ? -1 : openat(place->folder, name, READ_FLAGS);
    return fd < 0 && place->map >= 0 ? fcntl(place->map, F_DUPFD_CLOEXEC, 0) : fd;
}

int weft_files_open_agent_map(const WeftJitFolder *place, const char *folder)
{
    g_autofree char *path = g_strdup_printf("%s/perf-%d.map", folder, place->own_pid);
    return open(path, READ_FLAGS | O_NOFOLLOW);
}
