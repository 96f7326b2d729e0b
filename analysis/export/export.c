#include "analysis/export/formats.h"

#include "analysis/model/text.h"
#include "format/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const WeftExportFormat formats[] = {
    {"weft",
     "*.weft",
     "Weft's own: a crop, or a scrubbed copy to share",
     weft_export_weft,
     WEFT_FORMAT_BINARY | WEFT_FORMAT_SCRUBS,
     {NULL}},
    {"html",
     "*.html *.htm",
     "one page with the findings and pictures",
     weft_export_html,
     0,
     {NULL}},
    {"svg",
     "*.svg",
     "a picture",
     weft_export_svg,
     0,
     {[WEFT_SVG_TIMELINE] = "timeline", [WEFT_SVG_FLAME] = "flame"}},
    {"pftrace",
     "*.pftrace *.perfetto-trace",
     "a trace for the Perfetto UI, with locks and findings",
     weft_export_pftrace,
     WEFT_FORMAT_BINARY,
     {NULL}},
    {"perfetto", "*.json", "JSON for the Perfetto UI", weft_export_perfetto, 0, {NULL}},
    {"trace-dat",
     "*.dat",
     "events for KernelShark and trace-cmd",
     weft_export_trace_dat,
     WEFT_FORMAT_BINARY | WEFT_FORMAT_SCRUBS,
     {NULL}},
    {"pprof",
     "*.pprof *.pb.gz",
     "a profile for go tool pprof",
     weft_export_pprof,
     WEFT_FORMAT_BINARY,
     {NULL}},
    {"callgrind", "*.callgrind", "a profile for KCachegrind", weft_export_callgrind, 0, {NULL}},
    {"folded",
     "*.folded",
     "one line for each stack, for flame-graph tools",
     weft_export_folded,
     0,
     {NULL}},
    {"dot",
     "*.dot *.gv",
     "a graph for Graphviz",
     weft_export_dot,
     0,
     {[WEFT_DOT_CALLS] = "calls", [WEFT_DOT_WAKEUPS] = "wakeups"}},
    {"csv",
     "*.csv",
     "a table",
     weft_export_csv,
     0,
     {[WEFT_CSV_THREADS] = "threads",
      [WEFT_CSV_INTERVALS] = "intervals",
      [WEFT_CSV_FUNCTIONS] = "functions",
      [WEFT_CSV_LOCKS] = "locks",
      [WEFT_CSV_TRACKS] = "tracks"}},
    {0},
};

const WeftExportFormat *weft_export_formats(void)
{
    return formats;
}

const WeftExportFormat *weft_export_find_format(const char *name)
{
    for (const WeftExportFormat *format = formats; format->name; format++)
        if (strcmp(format->name, name) == 0)
            return format;
    return NULL;
}

const WeftExportFormat *weft_export_find_format_of_file(const char *path)
{
    g_autofree char *name = g_ascii_strdown(path, -1);
    for (const WeftExportFormat *format = formats; format->name; format++)
        if (weft_text_matches(format->endings, name))
            return format;
    return NULL;
}

WeftProfile *weft_export_create_profile(const WeftExport *request, GError **error)
{
    g_autoptr(WeftProfile) profile = weft_profile_create(request->scope, request->profile);
    if (profile->total.time > 0)
        return g_steal_pointer(&profile);
    g_set_error_literal(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                        request->profile == WEFT_PROFILE_CPU
                            ? "These threads have no CPU samples in this range. Choose others, or "
                              "export their waits with --profile waiting."
                            : "These threads have no such time in this range. Choose others, or "
                              "export their samples with --profile cpu.");
    return NULL;
}

bool weft_export_require_switches(const WeftExport *request, GError **error)
{
    if (request->scope->trace->contents & WEFT_HAS_SWITCHES)
        return true;
    g_set_error_literal(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                        "This trace has no scheduler events. Export its profile instead, such as "
                        "with --format pprof, or --format svg --view flame.");
    return false;
}

static bool fail_to_write(const char *name, GError **error)
{
    const int cause = errno;
    g_autofree char *shown = g_filename_display_name(name);
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                "Cannot write %s: %s. Name another file with -o.", shown, g_strerror(cause));
    return false;
}

bool weft_export_to_stream(const WeftExportFormat *format, const WeftExport *request, FILE *out,
                           const char *name, GError **error)
{
    if (!format->write(request, out, error))
        return false;
    return (fflush(out) == 0 && !ferror(out)) || fail_to_write(name, error);
}

/* Takes `fd`, which is negative if it could not be opened. */
static bool export_to_fd(const WeftExportFormat *format, const WeftExport *request, int fd,
                         const char *name, GError **error)
{
    FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
    if (!out)
        return fail_to_write(name, error);
    const bool is_written = weft_export_to_stream(format, request, out, name, error);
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

bool weft_export_to_file(const WeftExportFormat *format, const WeftExport *request,
                         const char *path, GError **error)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return export_to_fd(format, request, open(path, O_WRONLY | O_CLOEXEC), path, error);
    if (exists && access(path, W_OK) != 0)
        return fail_to_write(path, error);

    /* A symbolic link is followed, so that it still leads to the result. */
    g_autofree char *resolved = realpath(path, NULL);
    const char *destination = resolved ? resolved : path;
    g_autofree char *folder = g_path_get_dirname(destination);
    g_autofree char *draft = g_build_filename(folder, "weft-export.XXXXXX", NULL);
    const mode_t mode = (exists ? old.st_mode & 0777 : 0666) & (request->is_private ? 0700 : 0777);
    /* A draft without a name goes with the process, however that ends. NFS and FAT have none. */
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    bool is_named = fd < 0;
    if (is_named && (fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, (int)mode)) < 0)
        return fail_to_write(path, error);
    bool is_done = export_to_fd(format, request, fcntl(fd, F_DUPFD_CLOEXEC, 0), path, error);
    if (is_done) {
        is_named = is_named || name_draft(fd, draft);
        is_done = (is_named && rename(draft, destination) == 0) || fail_to_write(path, error);
    }
    if (!is_done && is_named)
        g_unlink(draft);
    close(fd);
    return is_done;
}
