#include "format/file/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static bool fail_to_write(const char *name, GError **error)
{
    const int cause = errno;
    g_autofree char *shown = g_filename_display_name(name);
    g_set_error(error, G_FILE_ERROR, (int)g_file_error_from_errno(cause), "Cannot write %s: %s.",
                shown, g_strerror(cause));
    return false;
}

bool weft_file_output_to_stream(WeftFileOutput output, FILE *out, const char *name, GError **error)
{
    if (!output.write(output.data, out, error))
        return false;
    return (fflush(out) == 0 && !ferror(out)) || fail_to_write(name, error);
}

/* Takes `fd`, which is negative if it could not be opened. */
static bool write_to_fd(WeftFileOutput output, int fd, const char *name, GError **error)
{
    FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
    if (!out)
        return fail_to_write(name, error);
    const bool is_written = weft_file_output_to_stream(output, out, name, error);
    if (fclose(out) != 0 && is_written)
        return fail_to_write(name, error);
    return is_written;
}

/* Gives a draft that has no name the one in `draft`, whose last letters it chooses. */
static bool name_draft(int fd, char *draft)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    snprintf(draft + strlen(draft) - strlen("XXXXXX"), sizeof "XXXXXX", "%06x",
             g_random_int() >> 8);
    return linkat(AT_FDCWD, link, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) == 0;
}

/* A draft that must have a name is removed by the signals that interrupt a program. */
static atomic_flag is_guarding = ATOMIC_FLAG_INIT;
static char guarded_draft[PATH_MAX];

static void remove_draft_and_die(int number)
{
    unlink(guarded_draft);
    signal(number, SIG_DFL);
    raise(number);
}

/* A signal that the program ignores or handles itself is left alone. */
static void replace_handlers(sighandler_t from, sighandler_t to)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler == from)
            signal(numbers[i], to);
    }
}

/* Returns false if another thread's draft is being guarded. */
static bool guard_draft(const char *draft)
{
    if (atomic_flag_test_and_set(&is_guarding))
        return false;
    g_strlcpy(guarded_draft, draft, sizeof guarded_draft);
    replace_handlers(SIG_DFL, remove_draft_and_die);
    return true;
}

static void stop_guarding(void)
{
    replace_handlers(remove_draft_and_die, SIG_DFL);
    atomic_flag_clear(&is_guarding);
}

bool weft_file_output_to_path(WeftFileOutput output, const char *path, GError **error)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return write_to_fd(output, open(path, O_WRONLY | O_CLOEXEC), path, error);
    if (exists && access(path, W_OK) != 0)
        return fail_to_write(path, error);

    /* A symbolic link is followed, so that it still leads to the result. */
    g_autofree char *resolved = realpath(path, NULL);
    const char *destination = resolved ? resolved : path;
    g_autofree char *folder = g_path_get_dirname(destination);
    g_autofree char *draft = g_build_filename(folder, "weft-export.XXXXXX", NULL);
    const mode_t mode = (exists ? old.st_mode & 0777 : 0666) & (output.is_private ? 0700 : 0777);
    /* A draft without a name goes with the process, however that ends. NFS and FAT have none. */
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    bool is_named = fd < 0;
    if (is_named && (fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, (int)mode)) < 0)
        return fail_to_write(path, error);
    const bool is_guarded = is_named && guard_draft(draft);
    bool is_done = write_to_fd(output, fcntl(fd, F_DUPFD_CLOEXEC, 0), path, error);
    if (is_done) {
        is_named = is_named || name_draft(fd, draft);
        is_done = (is_named && rename(draft, destination) == 0) || fail_to_write(path, error);
    }
    if (!is_done && is_named)
        g_unlink(draft);
    if (is_guarded)
        stop_guarding();
    close(fd);
    return is_done;
}

static bool write_bytes(const void *data, FILE *out, G_GNUC_UNUSED GError **error)
{
    const struct iovec *bytes = data;
    fwrite(bytes->iov_base, 1, bytes->iov_len, out);
    if (fflush(out) == 0)
        fsync(fileno(out));
    return true;
}

bool weft_file_save(const char *path, const void *bytes, size_t size, bool is_private,
                    GError **error)
{
    const struct iovec data = {(void *)bytes, size};
    return weft_file_output_to_path((WeftFileOutput){write_bytes, &data, is_private}, path, error);
}

static bool stat_file(const char *path, int standard_fd, struct stat *status)
{
    return (strcmp(path, "-") == 0 ? fstat(standard_fd, status) : stat(path, status)) == 0;
}

bool weft_file_is_same(const char *input, const char *output)
{
    struct stat a, b;
    return stat_file(input, STDIN_FILENO, &a) && stat_file(output, STDOUT_FILENO, &b) &&
           S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool is_private_file(const char *path)
{
    struct stat status;
    return stat_file(path, STDIN_FILENO, &status) && !(status.st_mode & S_IROTH);
}

bool weft_file_is_private(const char *path)
{
    bool is_private = is_private_file(path);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && !is_private && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        is_private = is_private_file(file);
    }
    return is_private;
}
