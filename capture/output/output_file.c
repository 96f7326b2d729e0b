#include "capture/output/output_file.h"

#include "format/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A recording names other people's processes, so it is private. */
#define FILE_MODE 0600

static bool fail(GError **error, const char *path)
{
    const bool is_full = errno == ENOSPC || errno == EDQUOT;
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                "Cannot write %s: %s. %s another place with -o FILE.", path, g_strerror(errno),
                is_full ? "Free some space, or choose" : "Choose");
    return false;
}

static bool has_room(int fd)
{
    static const char block[4096];
    return pwrite(fd, block, sizeof block, 0) > 0 && ftruncate(fd, 0) == 0;
}

static bool open_file(WeftOutputFile *file)
{
    struct stat status;
    if (stat(file->path, &status) == 0) {
        if (!S_ISREG(status.st_mode)) {
            file->fd = open(file->path, O_WRONLY | O_CLOEXEC);
            return file->fd >= 0;
        }
        if (access(file->path, W_OK) != 0)
            return false;
    } else if (errno != ENOENT || !*file->path) {
        return false;
    }
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autofree char *name = g_build_filename(folder, ".weft-XXXXXX", NULL);
    file->fd = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, FILE_MODE);
    if (file->fd < 0)
        return false;
    file->temporary_path = g_steal_pointer(&name);
    return has_room(file->fd);
}

WeftOutputFile *weft_output_file_create(const char *path, GError **error)
{
    WeftOutputFile *file = g_new(WeftOutputFile, 1);
    g_autofree char *resolved = realpath(path, NULL);
    *file = (WeftOutputFile){.fd = -1, .path = g_strdup(resolved ? resolved : path)};
    if (!open_file(file)) {
        fail(error, path);
        g_clear_pointer(&file, weft_output_file_destroy);
    }
    return file;
}

bool weft_output_file_commit(WeftOutputFile *file, GError **error)
{
    if (!file->temporary_path)
        return true;
    g_autofree char *backup = g_strconcat(file->path, ".old", NULL);
    struct stat earlier;
    if (stat(file->path, &earlier) == 0 && earlier.st_size > 0 && rename(file->path, backup) != 0)
        return fail(error, backup);
    if (rename(file->temporary_path, file->path) != 0)
        return fail(error, file->path);
    g_clear_pointer(&file->temporary_path, g_free);
    return true;
}

void weft_output_file_destroy(WeftOutputFile *file)
{
    if (file->temporary_path)
        unlink(file->temporary_path);
    if (file->fd >= 0)
        close(file->fd);
    g_free(file->temporary_path);
    g_free(file->path);
    g_free(file);
}
